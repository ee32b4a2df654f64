from functools import lru_cache

from django.contrib.auth.models import User
from django.db import models

from weighin.studies.definition import Definition


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(max_length=80, unique=True)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    # Empty only inside the transaction that creates the study.
    version = models.ForeignKey("Version", models.RESTRICT, null=True, related_name="+")
    rehearsal_of = models.OneToOneField("self", models.CASCADE, null=True, related_name="rehearsal")
    # Rises whenever an analysis would come out differently, which marks earlier ones as stale.
    revision = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    closes_at = models.DateTimeField(null=True)
    closes_at_target = models.BooleanField(default=False)
    # The places held by people who have left. Null when they have to be counted again.
    tally = models.JSONField(null=True)
    imported_columns = models.JSONField(default=list)
    ids_stripped = models.BooleanField(default=False)
    # Keyed hashes, to keep erased people out of later imports; and the highest number erased.
    erased_ids = models.JSONField(default=list)
    last_erased = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.slug

    @property
    def digest(self) -> str:
        assert self.version is not None
        return self.version.digest

    @property
    def definition(self) -> Definition:
        return definition_of(self.digest)


class VersionManager(models.Manager["Version"]):
    def get_queryset(self) -> models.QuerySet["Version"]:
        return super().get_queryset().defer("content")


class Version(models.Model):
    """One loading of a study file. Never changed."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="versions")
    digest = models.CharField(max_length=64)
    # JSON with every default and table filled in. As text, since jsonb would reorder keys.
    content = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    objects = VersionManager()

    class Meta:
        base_manager_name = "objects"
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="one_per_digest")]

    @property
    def definition(self) -> Definition:
        return definition_of(self.digest)


class VersionFile(models.Model):
    """The study file or one of its tables, as the researcher saved it."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="files")
    name = models.CharField(max_length=255)
    content = models.BinaryField()
    # Set for images, which participants fetch by it.
    fingerprint = models.CharField(max_length=64, blank=True, default="", db_index=True)


class CandidateModels(models.Model):
    """The metrics of the models that the study's analyses rank. The cases are not kept."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    content = models.TextField()


class Event(models.Model):
    """A line of the log. It outlives its study and its author's account."""

    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="events")
    slug = models.CharField(max_length=80)
    actor = models.CharField(max_length=150, blank=True)
    action = models.CharField(max_length=60)
    detail = models.TextField(blank=True)
    participant = models.PositiveIntegerField(null=True)
    at = models.DateTimeField(auto_now_add=True)


class Role(models.IntegerChoices):
    """Each can do all that those below it can."""

    VIEWER = 1
    EDITOR = 2
    OWNER = 3


class Member(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role_each")]


class Invitation(models.Model):
    """A link that works once. Only its hash is kept."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


@lru_cache(maxsize=128)
def definition_of(digest: str) -> Definition:
    content = Version.objects.filter(digest=digest).values_list("content", flat=True)[0]
    return Definition.model_validate_json(content)
