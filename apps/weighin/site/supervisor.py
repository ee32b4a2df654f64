"""Starts the web server and workers, restarts any that die, and stops them together."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import parent_process
from pathlib import Path
from threading import Thread

import weighin
from weighin.errors import InputError

WEB_THREADS = 3
CONNECTIONS = 8192
GRACE_SECONDS = 5
FAILED_START_SECONDS = 10
WORKER = [sys.executable, "-m", "weighin.site.worker"]
SUPERVISOR = "WEIGHIN_SUPERVISOR"
EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def web_command(host: str, port: int, processes: int) -> list[str]:
    options = {
        "interface": "wsgi",
        "host": host,
        "port": port,
        "workers": processes,
        "blocking-threads": WEB_THREADS,
        "backpressure": CONNECTIONS,
        "log-level": "error",
        "workers-kill-timeout": GRACE_SECONDS - 2,
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    return [
        sys.executable,
        "-m",
        "granian",
        *flags,
        "--respawn-failed-workers",
        "weighin.site.wsgi:application",
    ]


def check_port(host: str, port: int) -> None:
    """The web server shares ports, so it would start beside a running one without complaint."""
    try:
        family = socket.getaddrinfo(host, port)[0][0]
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error


def is_serving(host: str, port: int) -> bool:
    with (
        suppress(OSError),
        socket.create_connection((EVERY_ADDRESS.get(host, host), port), timeout=1),
    ):
        return True
    return False


def supervise(commands: Sequence[Sequence[str]], announce: Callable[[], bool]) -> None:
    """Runs until interrupted. `announce` is called until it returns true."""
    # `manage.py` finds the package through the path, which children have to inherit.
    paths = [str(Path(weighin.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), SUPERVISOR: str(os.getpid())}

    def start(command: Sequence[str]) -> tuple[subprocess.Popen[bytes], float]:
        return subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL
        ), time.monotonic()

    _allow_many_connections()
    # Not an exception: `make` passes on a signal that the whole group got, and the second one
    # would cut the stopping short.
    stop_signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stop_signals.append(number))
    children = [start(command) for command in commands]
    announced = False
    try:
        while not stop_signals:
            announced = announced or announce()
            for place, (child, started) in enumerate(children):
                if (code := child.poll()) is None:
                    continue
                if code > 0 and not announced and time.monotonic() - started < FAILED_START_SECONDS:
                    raise InputError("The server could not start. Its error is above.")
                children[place] = start(commands[place])
            time.sleep(0.2 if announced else 0.05)
    finally:
        _stop([child for child, _ in children])


def _allow_many_connections() -> None:
    """Every browser keeps one open, and the usual limit is 1,024."""
    with suppress(ImportError, ValueError):
        import resource  # noqa: PLC0415 - not on Windows

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(2 * CONNECTIONS, hard)), hard))


def give_way() -> None:
    """People who are answering come before analyses and exports."""
    if hasattr(os, "nice"):
        os.nice(15)
    # On Linux a niced process still finishes its turn, while a request that holds a lock waits.
    # With `nice` alone, a launch-day crowd queues for seconds.
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def leave_when_orphaned() -> None:
    """For a child. A killed parent cannot stop it, and it would hold the port and run old code."""
    parent, supervisor = os.getppid(), int(os.environ.get(SUPERVISOR, "0"))

    # The web server's own master stands between its workers and the supervisor.
    master = parent_process()

    def watch() -> None:
        while os.getppid() == parent and _exists(supervisor):
            time.sleep(1)
        if master and master.pid and master.is_alive():
            # If asked to stop it can hang, and nobody is left to insist.
            with suppress(ProcessLookupError):
                os.kill(master.pid, signal.SIGKILL)
        os._exit(1)

    if supervisor and os.name == "posix":
        Thread(target=watch, daemon=True).start()


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def _stop(children: Sequence[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        try:
            child.wait(max(deadline - time.monotonic(), 0.1))
        except subprocess.TimeoutExpired:
            # A job cut short here is queued again from its row.
            child.kill()
