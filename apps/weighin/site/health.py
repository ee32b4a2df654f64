"""Whether the site can take answers, and whether its jobs get done."""

from datetime import timedelta

from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from weighin.jobs.broker import celery_app
from weighin.jobs.models import Job
from weighin.jobs.queue import SILENT_FOR_DEAD
from weighin.studies.models import Study

LONGEST_WAIT = timedelta(minutes=2)
NO_DATABASE = "The database does not answer."


def database_answers() -> bool:
    try:
        Study.objects.exists()
    except Error:
        return False
    return True


@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """The broker is left out: people can answer without it."""
    text, status = ("ok", 200) if database_answers() else (NO_DATABASE, 503)
    return HttpResponse(text, content_type="text/plain", status=status)


def worker_problem() -> str | None:
    if not database_answers():
        return f"{NO_DATABASE} Check DATABASE_URL and the data folder."
    try:
        with celery_app().connection_for_read() as broker:
            broker.ensure_connection(max_retries=0)
    except Exception:
        # Each broker fails in its own way.
        return "The broker does not answer. Check REDIS_URL."
    now = timezone.now()
    waiting = Job.objects.filter(state__in=Job.UNFINISHED, created_at__lt=now - LONGEST_WAIT)
    active = Job.objects.exclude(state=Job.State.QUEUED).filter(
        touched_at__gt=now - SILENT_FOR_DEAD
    )
    if waiting.exists() and not active.exists():
        return "Jobs are waiting, and no worker takes them. Start `weighin worker`."
    return None
