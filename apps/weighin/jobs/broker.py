"""The Celery app. It only ever carries job ids, so losing its messages loses nothing."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from celery import Celery

RUN_JOB = "weighin.run_job"


@cache
def celery_app() -> "Celery":
    from celery import Celery  # noqa: PLC0415 - slow to import, and most commands never queue

    app = Celery("weighin", broker=settings.BROKER_URL, fixups=[])
    app.conf.update(
        broker_transport_options=settings.BROKER_OPTIONS,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        # Named for the database, so that two installations can share a Redis server.
        task_default_queue=f"weighin-{Path(str(settings.DATABASES['default']['NAME'])).stem}",
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        # A busy worker must not sit on a message that an idle one could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
    )
    return app
