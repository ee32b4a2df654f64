"""Plans as background jobs."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from weighin.analysis.document import Origin
from weighin.analysis.planning.outline import outline_plan
from weighin.analysis.planning.plan import make_plan
from weighin.analysis.planning.report import plan_report
from weighin.jobs.models import Job
from weighin.jobs.queue import enqueue
from weighin.jobs.runner import Handler, Run
from weighin.studies import lifecycle
from weighin.studies.models import Study

PLAN = "plan"


def plan_origin(study: Study) -> Origin:
    return Origin(f"A plan for {study.slug}")


def latest_plan(study: Study, **filters: object) -> Job | None:
    return study.jobs.filter(kind=PLAN, **filters).order_by("-pk").first()


@transaction.atomic
def request_plan(study: Study, given: Mapping[str, Any], user: User | None = None) -> Job:
    """An unfinished plan gives way to one with other options, which is how to stop a long one."""
    study = lifecycle.lock(study)
    outline_plan(study.definition, given)
    arguments = {"title": plan_origin(study).title, "options": dict(given), "digest": study.digest}
    if underway := latest_plan(study, state__in=Job.UNFINISHED):
        if underway.arguments == arguments:
            return underway
        message = "A newer plan took its place."
        study.jobs.filter(pk=underway.pk).update(state=Job.State.FAILED, message=message)
        underway.parts.all().delete()
    return enqueue(PLAN, arguments, study=study, user=user)


def _plan(run: Run) -> Mapping[str, bytes]:
    study = run.job.study
    assert study is not None
    outline = outline_plan(study.definition, run.job.arguments["options"])
    plan = make_plan(outline, start=run.start, progress=run.progress)
    return plan_report(plan).files(plan_origin(study))


HANDLERS: dict[str, Handler] = {PLAN: _plan}
