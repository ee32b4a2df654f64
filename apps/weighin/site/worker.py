"""One Celery worker process, which also looks for lost jobs and stale analyses."""

import logging
import os
import time
import warnings
from threading import Thread

import django
from celery.exceptions import SecurityWarning

from weighin.site.entry import prepare_environment
from weighin.site.supervisor import give_way, leave_when_orphaned

prepare_environment()
django.setup()

from django.db import close_old_connections  # noqa: E402 - models need Django set up

from weighin.analysis.handlers import HANDLERS  # noqa: E402
from weighin.analysis.scheduling import close_when_due, refresh_stale_analyses  # noqa: E402
from weighin.dashboard.staging import discard_old_uploads  # noqa: E402
from weighin.jobs.broker import RUN_JOB, celery_app  # noqa: E402
from weighin.jobs.queue import recover  # noqa: E402
from weighin.jobs.runner import run_job  # noqa: E402
from weighin.payments.remote import fetch_when_due  # noqa: E402

SWEEP_SECONDS = 2
app = celery_app()


@app.task(name=RUN_JOB)
def run(*, job_id: int) -> None:
    try:
        run_job(job_id, HANDLERS)
    finally:
        close_old_connections()


def sweep() -> None:
    while True:
        try:
            recover()
            close_when_due()
            fetch_when_due()
            refresh_stale_analyses()
            discard_old_uploads()
        except Exception:
            logging.getLogger(__name__).exception("The sweep failed, and will be tried again")
        close_old_connections()
        time.sleep(SWEEP_SECONDS)


if __name__ == "__main__":
    give_way()
    # The warning is about running untrusted messages as root, and ours hold only a number.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    leave_when_orphaned()
    Thread(target=sweep, daemon=True).start()
    options = [
        "--pool=solo",
        "--concurrency=1",
        "--without-gossip",
        "--without-mingle",
        "--without-heartbeat",
    ]
    app.worker_main(["--quiet", "worker", *options, f"--hostname={os.getpid()}@%h"])
