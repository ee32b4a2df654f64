"""Queues jobs, and queues again those that the broker or a worker lost."""

import logging
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from weighin.errors import InputError
from weighin.jobs.broker import RUN_JOB, celery_app
from weighin.jobs.models import Job, JobFile
from weighin.studies.models import Study
from weighin.studies.team import studies_of

SILENT_FOR_DEAD = timedelta(seconds=30)
RESEND_AFTER = timedelta(seconds=30)
MAX_ATTEMPTS = 3
logger = logging.getLogger(__name__)


@transaction.atomic
def enqueue(
    kind: str,
    arguments: Mapping[str, Any],
    *,
    study: Study | None = None,
    user: User | None = None,
    parent: Job | None = None,
    inputs: Mapping[str, bytes] | None = None,
) -> Job:
    job = Job.objects.create(
        kind=kind,
        arguments=dict(arguments),
        study=study,
        user=user,
        parent=parent,
        touched_at=timezone.now(),
    )
    for name, content in (inputs or {}).items():
        JobFile.objects.create(job=job, name=name, content=content, is_input=True)
    transaction.on_commit(lambda: _send(job.pk))
    return job


def retry(job: Job, user: User) -> Job:
    """As a new job, with the same settings and files."""
    if not job.can_retry:
        raise InputError("Only work that has failed can be tried again, and never a payment.")
    return enqueue(job.kind, job.arguments, study=job.study, user=user, inputs=job.inputs())


def jobs_of(user: User) -> QuerySet[Job]:
    """Those of the user's studies, and their own that have no study."""
    jobs = Job.objects.filter(parent=None)
    own = Q(study__in=studies_of(user).values("pk")) | Q(study=None, user=user)
    return jobs if user.is_superuser else jobs.filter(own)


def _send(job_id: int) -> None:
    try:
        app = celery_app()
        with app.connection_for_write(transport_options={"max_retries": 0}) as broker:
            app.send_task(RUN_JOB, kwargs={"job_id": job_id}, connection=broker)
    except Exception as error:
        # Each broker fails in its own way, and the row is enough for `recover` to send it later.
        logger.warning("Job %s waits for the broker: %s", job_id, error)


def release_dead() -> None:
    """Put back the jobs whose worker has gone silent."""
    dead = Job.objects.filter(
        state=Job.State.RUNNING, touched_at__lt=timezone.now() - SILENT_FOR_DEAD
    )
    if dead.exists():
        message = f"The worker stopped {MAX_ATTEMPTS} times on this job. It may be out of memory or disk space."
        dead.filter(attempt__gte=MAX_ATTEMPTS).update(state=Job.State.FAILED, message=message)
        dead.update(state=Job.State.QUEUED, touched_at=None, message="")


def recover() -> None:
    release_dead()
    now = timezone.now()
    overdue = Job.objects.filter(Q(touched_at=None) | Q(touched_at__lt=now - RESEND_AFTER))
    waiting = overdue.filter(state=Job.State.QUEUED)
    for job_id in list(waiting.order_by("pk").values_list("pk", flat=True)):
        if waiting.filter(pk=job_id).update(touched_at=now):
            _send(job_id)
