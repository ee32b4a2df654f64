from django.contrib.auth.models import User
from django.db import models

from weighin.studies.models import Study


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=40)
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="jobs")
    # Who asked for it. A job without a study is theirs alone.
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="jobs")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    arguments = models.JSONField(default=dict)
    # The study's revision when the job last started.
    revision = models.PositiveIntegerField(null=True)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    # Queued: when the broker last got it. Running: the worker's last sign of life. Else: the end.
    touched_at = models.DateTimeField(null=True)

    @property
    def unfinished(self) -> bool:
        return self.state in self.UNFINISHED

    @property
    def title(self) -> str:
        return self.kind.replace("_", " ").capitalize()

    @property
    def can_retry(self) -> bool:
        """Work that sends money has to be confirmed afresh."""
        return self.state == self.State.FAILED and "confirmed" not in self.arguments

    def inputs(self) -> dict[str, bytes]:
        return {file.name: bytes(file.content) for file in self.files.filter(is_input=True)}

    def output(self, name: str) -> bytes | None:
        file = self.files.filter(name=name, is_input=False).first()
        return bytes(file.content) if file else None

    def output_names(self) -> list[str]:
        return list(self.files.filter(is_input=False).order_by("pk").values_list("name", flat=True))


class JobFile(models.Model):
    """In the database, so that web servers and workers need no shared disk."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="files")
    name = models.CharField(max_length=255)
    is_input = models.BooleanField(default=False)
    content = models.BinaryField()
