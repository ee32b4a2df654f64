from django.db import models

from weighin.studies.models import Study, Version


class Outcome(models.TextChoices):
    """`IN_PROGRESS` is stored; it reads as `ABANDONED` after the study's time-out."""

    COMPLETE = "complete", "Complete"
    IN_PROGRESS = "in_progress", "In progress"
    ABANDONED = "abandoned", "Abandoned"
    NO_CONSENT = "no_consent", "No consent"
    SCREENED_OUT = "screened_out", "Screened out"
    FAILED_CHECK = "failed_check", "Failed check"
    FULL = "full", "Study was full"
    WITHDRAWN = "withdrawn", "Withdrawn"


class Participant(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="participants", db_index=False)
    version = models.ForeignKey(Version, models.RESTRICT, related_name="participants")
    # The token opens a person's pages, so exports show this number in its place.
    number = models.PositiveIntegerField()
    token = models.CharField(max_length=40, unique=True)
    external_id = models.CharField(max_length=200, blank=True)
    submission_id = models.CharField(max_length=200, blank=True)
    parameters = models.JSONField(default=dict)
    is_test = models.BooleanField(default=False)
    seed = models.BigIntegerField()
    condition = models.TextField(blank=True)
    block = models.PositiveIntegerField(default=0)
    captcha_score = models.FloatField(null=True)
    # The next page due, as an index into the version's pages.
    position = models.PositiveIntegerField(default=0)
    outcome = models.CharField(max_length=20, choices=Outcome, default=Outcome.IN_PROGRESS)
    started_at = models.DateTimeField()
    last_seen_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_per_number"),
            models.UniqueConstraint(
                fields=["study", "external_id", "submission_id"],
                condition=models.Q(is_test=False) & ~models.Q(external_id=""),
                name="one_per_submission",
            ),
        ]
        indexes = [models.Index(fields=["study", "external_id"], name="participant_by_id")]


class Answer(models.Model):
    """What one page showed and recorded. Written once."""

    participant = models.ForeignKey(Participant, models.CASCADE, "answers", db_index=False)
    position = models.PositiveIntegerField()
    step = models.CharField(max_length=60)
    page = models.PositiveIntegerField()
    shown = models.JSONField()
    given = models.JSONField()
    # From sending the page to receiving its answer.
    seconds = models.FloatField(null=True)
    answered_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "position"], name="one_per_page")
        ]


class Flag(models.Model):
    """A doubt about quality. Exclusion rules decide what follows from it."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="flags")
    name = models.CharField(max_length=40)
    detail = models.CharField(max_length=200, blank=True)
