"""Runs a job exactly once at a time, however often its id is delivered."""

import logging
import pickle
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any, TypeVar

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from weighin.errors import InputError
from weighin.jobs.models import Job, JobFile
from weighin.jobs.queue import enqueue, release_dead

Result = TypeVar("Result")
HEARTBEAT_SECONDS = 5
PART = "part"
logger = logging.getLogger(__name__)


class SupersededError(Exception):
    """The job was deleted, or given to another worker."""


class Run:
    """One attempt at a job, as its handler sees it."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def row(self) -> QuerySet[Job]:
        """Empty once the job has been taken from this attempt."""
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempt=self.job.attempt)

    def progress(self, share: float, message: str) -> None:
        if not self.row().update(progress=share, message=message, touched_at=timezone.now()):
            raise SupersededError

    def start(self, part: Callable[[], Result], /) -> Callable[[], Result]:
        """Offer a part to the other workers. Waiting for it does any part that none has taken."""
        child = enqueue(PART, {}, parent=self.job, inputs={"call": pickle.dumps(part)})

        def finish() -> Result:
            run_job(child.pk, PART_HANDLERS)
            while (current := Job.objects.get(pk=child.pk)).unfinished:
                release_dead()
                waiting = self.job.parts.filter(state=Job.State.QUEUED).order_by("pk").first()
                if waiting:
                    run_job(waiting.pk, PART_HANDLERS)
                else:
                    time.sleep(0.05)
            pickled = current.output("result")
            if pickled is None:
                raise InputError(current.message)
            result: Result = pickle.loads(pickled)
            return result

        return finish


Handler = Callable[[Run], Mapping[str, bytes]]
"""Does the work and returns the job's output files."""


def _run_part(run: Run) -> Mapping[str, bytes]:
    # Only `Run.start` writes these rows; no upload can become one.
    return {"result": pickle.dumps(pickle.loads(run.job.inputs()["call"])())}


PART_HANDLERS: dict[str, Handler] = {PART: _run_part}


def run_job(job_id: int, handlers: Mapping[str, Handler]) -> None:
    job = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).select_related("study").first()
    if job is None:
        return
    unclaimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, attempt=job.attempt)
    job.attempt += 1
    revision = job.study.revision if job.study else None
    if not unclaimed.update(
        state=Job.State.RUNNING, attempt=job.attempt, revision=revision, touched_at=timezone.now()
    ):
        return
    run = Run(job)
    with _heartbeat(run):
        try:
            _finish(run, handlers[job.kind](run), state=Job.State.DONE, progress=1, message="")
        except SupersededError:
            pass
        except (OperationalError, InterfaceError):
            # Not the job's fault. Once its heartbeat stops, it is queued again.
            logger.exception("Job %s lost the database", job_id)
        except InputError as error:
            _finish(run, {}, state=Job.State.FAILED, message=str(error))
        except Exception as error:
            logger.exception("Job %s failed", job_id)
            message = f"An unexpected {type(error).__name__}. The worker's log has the details."
            _finish(run, {}, state=Job.State.FAILED, message=message)


@transaction.atomic
def _finish(run: Run, outputs: Mapping[str, bytes], **fields: Any) -> None:
    if run.row().update(touched_at=timezone.now(), **fields):
        run.job.parts.all().delete()
        for name, content in outputs.items():
            JobFile.objects.create(job=run.job, name=name, content=content)


@contextmanager
def _heartbeat(run: Run) -> Iterator[None]:
    stop = Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            try:
                run.row().update(touched_at=timezone.now())
            except DatabaseError:
                logger.exception("Job %s missed a heartbeat", run.job.pk)
            finally:
                connection.close()

    Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
