from functools import lru_cache

from django.db import models

from weighin.studies.definition import Definition


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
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

    def __str__(self) -> str:
        return self.slug

    @property
    def definition(self) -> Definition:
        assert self.version is not None
        return self.version.definition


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


@lru_cache(maxsize=128)
def definition_of(digest: str) -> Definition:
    content = Version.objects.filter(digest=digest).values_list("content", flat=True)[0]
    return Definition.model_validate_json(content)
