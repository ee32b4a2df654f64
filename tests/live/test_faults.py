"""Things break while a crowd is answering. Nothing that was acknowledged may be lost or doubled."""

import os
import resource
import signal
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPException
from io import BytesIO
from pathlib import Path
from subprocess import Popen, run
from threading import Event
from urllib.error import HTTPError
from urllib.request import Request, urlopen
from zipfile import BadZipFile, ZipFile

import psycopg2
import pytest

from tests.support.servers import Postgres, Redis, descendants, running
from tests.support.site import ROOT, Site, free_port, wait_for
from tests.support.studies import COLOUR, INFORMATION, LOANS, questionnaire, rows_of, study_text
from tests.support.visitor import RemoteVisitor
from weighin.dashboard.export import QUICK_EXPORT
from weighin.site.supervisor import SUPERVISOR, WORKER, is_serving

SHARED = bool(os.environ.get("DATABASE_URL"))
needs_servers = pytest.mark.skipif(not SHARED, reason="only with PostgreSQL and Redis")
TASKS = 6


@pytest.fixture
def site(tmp_path, monkeypatch):
    with ExitStack() as stack:
        servers = [stack.enter_context(kind()) for kind in (Postgres, Redis) if SHARED]
        for name, server in zip(("DATABASE_URL", "REDIS_URL"), servers, strict=False):
            monkeypatch.setenv(name, server.url)
        site = stack.enter_context(Site(tmp_path))
        site.servers = servers
        yield site


def query(site, statement):
    url = site.environment.get("DATABASE_URL")
    path = site.folder / "data/weighin.sqlite3"
    with closing(psycopg2.connect(url) if url else sqlite3.connect(path, 30)) as database, database:
        cursor = database.cursor()
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Crowd:
    """People who do as they are told: press "Try again", or reload a page that did not come."""

    def __init__(self, urls):
        self.urls, self.chosen, self.seen, self.stop = urls, {}, Counter(), Event()

    def insist(self, act):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            try:
                return act()
            except (OSError, HTTPException):
                self.seen["no answer"] += 1
                time.sleep(0.1)
        raise TimeoutError

    def settle(self, visitor):
        while visitor.page.status == 503:
            self.seen["try again"] += 1
            time.sleep(0.1)
            self.insist(
                visitor.submit if visitor.page.action else lambda: visitor.open(visitor.page.url)
            )
        assert visitor.page.status == 200, visitor.page.text

    def take_part(self, pid, url):
        visitor = self.insist(lambda: RemoteVisitor(f"{url}/s/demo/?PROLIFIC_PID={pid}"))
        self.settle(visitor)
        choices = ["12"[hash((pid, task)) % 2] for task in range(TASKS)]
        for answer in [{"consent": "yes"}, *({"choice": choice} for choice in choices)]:
            self.insist(lambda page=visitor.page, answer=answer: visitor.submit(page, **answer))
            self.settle(visitor)
            self.seen["answers"] += 1
            time.sleep(0.01)
        assert "DONE" in visitor.page.text
        self.chosen[pid] = choices

    def keep_coming(self, seat):
        turn = 0
        while not self.stop.is_set():
            self.take_part(f"p{seat}-{(turn := turn + 1)}", self.urls[seat % len(self.urls)])

    def gets_on(self):
        target = self.seen["answers"] + 40
        wait_for(lambda: self.seen["answers"] > target)


@contextmanager
def under_load(site):
    site.load(study_text(LOANS | {"tasks": TASKS}, factors={"arm": ["a", "b"]}))
    site.serve()
    crowd = Crowd([site.url])
    with ThreadPoolExecutor(8) as pool:
        seats = [pool.submit(crowd.keep_coming, seat) for seat in range(8)]
        try:
            crowd.gets_on()
            yield crowd
            crowd.gets_on()
        finally:
            crowd.stop.set()
        for seat in seats:
            seat.result()
    people = {row["participant"]: row for row in site.exported("demo", "participants")}
    stored = {row["external_id"]: [] for row in people.values()}
    for row in site.exported("demo", "choices"):
        stored[people[row["participant"]]["external_id"]] += [row["alternative"]] * int(
            row["chosen"]
        )
    assert (stored, len(people)) == (crowd.chosen, len(stored))
    timed = Counter(row["participant"] for row in site.exported("demo", "pages") if row["seconds"])
    assert timed == dict.fromkeys(people, TASKS + 1)
    arms = Counter(row["condition"] for row in people.values())
    assert abs(arms["a"] - arms["b"]) <= 1


def kill(pids):
    assert pids
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def queue_analysis(site):
    site.python(
        "from weighin.analysis.scheduling import *; request_analysis(Study.objects.get(slug='demo'))"
    )


def test_killing_the_web_server(site):
    with under_load(site) as crowd:
        for _ in range(2):
            kill(running(site.processes[0].pid, "granian"))
            crowd.gets_on()
    assert crowd.seen["no answer"]


def test_killing_the_worker_in_mid_analysis(site):
    with under_load(site):
        site.run("simulate", "demo", "--participants", "400")
        wait_for(
            lambda: query(site, "SELECT 1 FROM jobs_job WHERE state = 'running' AND progress > 0"),
            60,
            0.005,
        )
        kill(running(site.processes[0].pid, "weighin.site.worker"))
        # As if its half minute of silence had passed.
        query(
            site, "UPDATE jobs_job SET touched_at = '2020-01-01 00:00:00' WHERE state = 'running'"
        )
        wait_for(lambda: query(site, "SELECT state, attempt FROM jobs_job") == [("done", 2)])
    assert query(site, "SELECT COUNT(*) FROM jobs_jobfile WHERE name = 'report.html'") == [(1,)]


@needs_servers
def test_killing_redis(site):
    with under_load(site) as crowd:
        site.servers[1].kill()
        queue_analysis(site)
        crowd.gets_on()
        site.servers[1].start()
        query(site, "UPDATE jobs_job SET touched_at = NULL")
        wait_for(lambda: query(site, "SELECT state, attempt FROM jobs_job") == [("done", 1)])
    assert set(crowd.seen) == {"answers"}


@needs_servers
def test_killing_postgresql(site):
    with under_load(site) as crowd:
        site.servers[0].kill()
        wait_for(lambda: crowd.seen["try again"] > 16)
        site.servers[0].start()
        queue_analysis(site)
        wait_for(lambda: query(site, "SELECT state FROM jobs_job") == [("done",)])


@needs_servers
def test_a_researcher_meets_no_error_after_the_database_has_restarted(site):
    site.serve("serve", "--workers", "0", "--web-processes", "1")

    def status():
        request = Request(f"{site.url}/api/studies/", headers={"Authorization": "Bearer unknown"})
        with pytest.raises(HTTPError) as refused:
            urlopen(request)
        return refused.value.code

    assert {status() for _ in range(6)} == {401}
    site.servers[0].kill()
    site.servers[0].start()
    assert {status() for _ in range(6)} == {401}


@contextmanager
def full_disk(site):
    if SHARED:
        query(
            site,
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS"
            " $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$;"
            "CREATE TRIGGER refuse BEFORE INSERT ON fieldwork_answer EXECUTE FUNCTION refuse()",
        )
        yield
        query(site, "DROP FUNCTION refuse CASCADE")
        return
    pids, unlimited = descendants(site.processes[0].pid), resource.RLIM_INFINITY
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, unlimited))
    yield
    for pid in pids:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))


def test_a_full_disk(site):
    with under_load(site) as crowd:
        with full_disk(site):
            wait_for(lambda: crowd.seen["try again"] > 16)
        queue_analysis(site)
        wait_for(lambda: query(site, "SELECT state FROM jobs_job") == [("done",)])


def test_two_servers_and_two_workers_keep_quotas_exact_and_run_each_job_once(site):
    quotas = {"red": {"who": {"colour": "Red"}, "places": 5}}
    site.load(study_text(questionnaire(COLOUR), INFORMATION, quotas=quotas))
    site.serve()
    site.start("serve", "--port", str(other := free_port()))
    wait_for(lambda: is_serving("127.0.0.1", other))
    urls = [site.url, f"http://127.0.0.1:{other}"]
    crowd = [RemoteVisitor(f"{urls[n % 2]}/s/demo/?PROLIFIC_PID=p{n}") for n in range(30)]
    with ThreadPoolExecutor(len(crowd)) as pool:
        assert {page.status for page in pool.map(lambda one: one.advance(), crowd)} == {200}
    outcomes = Counter(row["outcome"] for row in site.exported("demo", "participants"))
    assert outcomes == {"complete": 5, "over_quota": 25}
    site.python(
        "from weighin.analysis.scheduling import *; from weighin.jobs.queue import _send;"
        "jobs = [request_analysis(Study.objects.get(), {'seed': n}) for n in range(6)];"
        "[_send(job.pk) for job in jobs * 2]"
    )
    wait_for(lambda: query(site, "SELECT state, attempt FROM jobs_job") == [("done", 1)] * 6)


@pytest.mark.parametrize("victim", ["supervisor", "granian"])
def test_a_killed_parent_leaves_no_orphans(site, victim):
    site.serve()
    supervisor = site.processes[0].pid
    family = (
        [supervisor, *descendants(supervisor)]
        if victim == "supervisor"
        else running(supervisor, victim)
    )
    wait_for(lambda: RemoteVisitor(f"{site.url}/login/").page.status == 200)
    kill(family[:1])
    if victim == "supervisor":
        site.processes[0].wait()
    wait_for(lambda: not any(map(_alive, family)), 30)


def test_a_web_server_that_hangs_does_not_outlive_a_killed_supervisor(site):
    site.serve("serve", "--workers", "0", "--web-processes", "1")
    supervisor = site.processes[0]
    master = running(supervisor.pid, "granian")[0]
    os.kill(master, signal.SIGSTOP)
    supervisor.kill()
    supervisor.wait()
    wait_for(lambda: not _alive(master), 60)


def test_a_worker_that_is_orphaned_while_it_starts_leaves_too(site):
    site.run("study", "list")
    with Popen(["true"]) as gone:
        pass
    environment = site.environment | {SUPERVISOR: str(gone.pid), "PYTHONPATH": str(ROOT / "apps")}
    assert run(WORKER, env=environment, timeout=120, check=False).returncode == 1


def test_a_second_signal_does_not_spare_a_child_that_hangs(site):
    site.serve()
    supervisor = site.processes[0]
    (worker,) = running(supervisor.pid, "weighin.site.worker")
    web = running(supervisor.pid, "granian")[0]
    os.kill(worker, signal.SIGSTOP)
    supervisor.terminate()
    wait_for(lambda: not _alive(web), 30)
    supervisor.terminate()
    assert supervisor.wait(30) == 0
    wait_for(lambda: not _alive(worker), 30)


def _alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def test_a_large_export_is_one_moment_while_people_answer_and_fails_visibly(site):
    with under_load(site) as crowd:
        wait_for(lambda: len(crowd.chosen) > QUICK_EXPORT)
        token = site.python(
            "from weighin.api.models import *; print(Token.issue(User.objects.get(), 'test'))"
        )
        request = Request(
            f"{site.url}/api/studies/demo/export/", headers={"Authorization": f"Bearer {token}"}
        )
        archive = ZipFile(BytesIO(urlopen(request).read()))
        people = rows_of(archive.read("participants.csv"))
        included = sum(row["included"] == "1" for row in people)
        assert len(rows_of(archive.read("choices.csv"))) == 2 * TASKS * included > 0

        with ThreadPoolExecutor(1) as pool:
            download = pool.submit(lambda: ZipFile(BytesIO(urlopen(request).read())))
            kill(wait_for(lambda: running(site.processes[0].pid, "export_process"), pause=0.005))
            assert isinstance(download.exception(), HTTPException | OSError | BadZipFile)
    assert query(site, "SELECT COUNT(*) FROM studies_event WHERE action = 'export failed'") == [
        (1,)
    ]
