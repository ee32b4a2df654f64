from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.site import ROOT, wait_for
from tests.support.studies import LOANS, study_text
from tests.support.visitor import RemoteVisitor


def at_once(action, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(action, items))


def test_simultaneous_arrivals_and_posts(site):
    site.load(
        study_text(LOANS, places=13, factors={"size": ["small", "large"], "tone": ["warm", "cold"]})
    )
    site.serve()
    twins = [RemoteVisitor(f"{site.url}/s/demo/?PROLIFIC_PID=twin") for _ in range(8)]
    assert len({page.url for page in at_once(lambda twin: twin.submit(consent="yes"), twins)}) == 1
    pages = at_once(lambda twin: twin.submit(choice="1"), twins)
    assert all("Task 2 of 3" in page.text for page in pages)
    assert len(site.exported("demo", "choices")) == 2

    crowd = [RemoteVisitor(f"{site.url}/s/demo/?PROLIFIC_PID=p{n}") for n in range(50)]
    assert {page.status for page in at_once(lambda visitor: visitor.advance(), crowd)} == {200}
    people = site.exported("demo", "participants")
    assert Counter(row["outcome"] for row in people) == {
        "in_progress": 1,
        "complete": 12,
        "full": 38,
    }
    assert sorted(Counter(row["condition"] for row in people if row["condition"]).values()) == [
        3,
        3,
        3,
        4,
    ]
    assert [int(row["participant"]) for row in people] == list(range(1, 52))


def test_a_power_cut_loses_no_answer_and_no_job(site):
    site.load(study_text(LOANS))
    site.serve()
    visitor = RemoteVisitor(f"{site.url}/s/demo/?PROLIFIC_PID=p1")
    visitor.advance(3)
    site.python(
        "from weighin.analysis.scheduling import *;"
        "request_rehearsal(Study.objects.get(slug='demo'), 1500)"
    )
    wait_for(lambda: site.job_states() == ["running"])
    site.kill()
    assert site.job_states() == ["running"]
    # Stand in for the half minute of silence after which a worker counts as dead.
    site.python(
        "from weighin.jobs.models import Job; Job.objects.update(touched_at='2000-01-01T00:00Z')"
    )
    site.serve()
    assert "Task 3 of 3" in visitor.open(visitor.page.url).text
    assert all(row["seconds"] for row in site.exported("demo", "pages"))
    wait_for(lambda: site.job_states() == ["done", "done"])
    assert len(site.exported("demo-rehearsal", "participants")) == 1500


def test_parts_of_one_job_run_on_both_workers(site):
    site.environment["PYTHONPATH"] = str(ROOT)
    site.run("study", "list")
    site.start("worker", "--workers", "2")
    # This process starts the parts and never runs one, so only the workers can have.
    code = """
import time
from functools import partial
from weighin.jobs.models import Job
from weighin.jobs.runner import Run
from tests.support.parts import meet_another_worker
run = Run(Job.objects.create(kind="test", state="done"))
parts = [run.start(partial(meet_another_worker, "meeting")) for _ in range(2)]
while run.job.parts.filter(state__in=Job.UNFINISHED).exists():
    time.sleep(0.1)
print(len({finish() for finish in parts}))
"""
    assert site.python(code) == "2"


def test_stopping_the_server_stops_its_children(site):
    site.serve()
    assert "Choose another --port" in site.run("serve", "--port", site.port, fails=True)
    server = site.processes[0]
    server.terminate()
    assert server.wait(20) == 0
    site.serve()
