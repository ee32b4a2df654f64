from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.studies import LOANS, open_study, rows_of, work
from tests.support.visitor import arrive
from weighin.analysis import scheduling
from weighin.analysis.handlers import HANDLERS
from weighin.jobs import broker
from weighin.jobs.models import Job
from weighin.jobs.queue import MAX_ATTEMPTS, enqueue, recover
from weighin.jobs.runner import run_job

pytestmark = pytest.mark.django_db


def age(job, **fields):
    Job.objects.filter(pk=job.pk).update(touched_at=timezone.now() - timedelta(minutes=5), **fields)


def test_a_job_delivered_twice_runs_once():
    job, runs = enqueue("count", {}), []
    for _ in range(2):
        run_job(job.pk, {"count": lambda run: runs.append(1) or {"out": b"x"}})
    assert (len(runs), job.output("out")) == (1, b"x")


def test_a_dead_workers_job_is_queued_again_but_not_for_ever():
    jobs = [enqueue("any", {}) for _ in range(3)]
    age(jobs[0], state="running", attempt=1)
    age(jobs[1], state="running", attempt=MAX_ATTEMPTS)
    Job.objects.filter(pk=jobs[2].pk).update(state="running")
    recover()
    assert list(Job.objects.order_by("pk").values_list("state", flat=True)) == [
        "queued",
        "failed",
        "running",
    ]


def test_a_worker_given_up_for_dead_cannot_overwrite_its_successor():
    job = enqueue("slow", {})

    def slow(run):
        age(job)
        recover()
        run_job(job.pk, {"slow": lambda run: {"out": b"second"}})
        return {"out": b"first"}

    run_job(job.pk, {"slow": slow})
    assert [bytes(file.content) for file in job.files.all()] == [b"second"]


def test_a_crash_fails_the_job_with_a_message():
    job = enqueue("crash", {})
    run_job(job.pk, {"crash": lambda run: 1 / 0})
    job.refresh_from_db()
    assert job.state == "failed"
    assert "ZeroDivisionError" in job.message


def test_closing_survives_a_broker_that_is_down(
    settings, django_capture_on_commit_callbacks, caplog, request
):
    settings.BROKER_URL, settings.BROKER_OPTIONS = "sqla+sqlite:////no/such/folder/broker", {}
    broker.celery_app.cache_clear()
    request.addfinalizer(broker.celery_app.cache_clear)
    with django_capture_on_commit_callbacks(execute=True):
        job = scheduling.close_study(open_study(LOANS))
    assert job.state == "queued"
    assert "waits for the broker" in caplog.text


def test_a_late_finisher_brings_exactly_one_fresh_analysis_with_the_same_settings():
    study = open_study(LOANS)
    arrive("early").advance()
    arrive("late").advance(2)
    scheduling.request_analysis(study, {"segments": None, "seed": 7})
    assert scheduling.close_study(study) == scheduling.close_study(study)
    for expected in (1, 2):
        for _ in range(2):
            scheduling.refresh_stale_analyses()
            work()
        latest = scheduling.latest_analysis(study)
        assert (study.jobs.count(), len(rows_of(latest.output("utilities.csv")))) == (
            expected,
            expected,
        )
        assert latest.arguments["seed"] == 7
        arrive("late").advance()


def test_closing_an_empty_study_gives_a_report_that_says_so():
    job = scheduling.close_study(open_study(LOANS))
    work()
    assert b"nothing to fit" in job.output("report.html")


def test_a_failed_job_says_why_and_can_be_tried_again(researcher, monkeypatch):
    study = open_study(LOANS)
    arrive().advance()
    with monkeypatch.context() as broken:
        broken.setitem(HANDLERS, "study_analysis", lambda run: 1 / 0)
        job = scheduling.close_study(study)
        work()
    assert "An unexpected ZeroDivisionError" in researcher.get("/studies/demo/results/").text
    page = researcher.post(f"/analyses/{job.pk}/again/")["Location"]
    work()
    assert "too little data" in researcher.get(page).text
