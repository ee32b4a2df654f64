from django.db import models

from weighin.studies.models import Study, Version


class Outcome(models.TextChoices):
    """`IN_PROGRESS` is stored; it reads as `ABANDONED` after the study's time-out."""

    COMPLETE = "complete", "Complete"
    IN_PROGRESS = "in_progress", "In progress"
    ABANDONED = "abandoned", "Abandoned"
    NO_CONSENT = "no_consent", "No consent"
    SCREENED_OUT = "screened_out", "Screened out"
    OVER_QUOTA = "over_quota", "Over quota"
    BARRED = "barred", "Took an earlier study"
    FAILED_CHECK = "failed_check", "Failed check"
    FULL = "full", "Study was full"
    WITHDRAWN = "withdrawn", "Withdrawn"


RELEASING = ("returned", "timed_out", "rejected")
"""After these, the platform offers the place to someone else."""
FLAGS = {
    "failed_check": "Failed a check",
    "contradiction": "Gave contradictory answers",
    "speeding": "Finished unusually fast",
    "straight_lining": "Gave the same answer throughout",
    "pasting": "Pasted text",
    "focus_loss": "Left the page",
    "returned_late": "Carried on after the time-out",
    "over_quota": "Fell under a full quota",
    "unfilled_id": "Arrived by a link whose id was not filled in",
    "captcha_unchecked": "Not checked by the captcha",
    "link_unchecked": "The link's signature could not be checked",
}


class Participant(models.Model):
    class Overruled(models.TextChoices):
        INCLUDE = "include"
        EXCLUDE = "exclude"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants", db_index=False)
    version = models.ForeignKey(Version, models.RESTRICT, related_name="participants")
    # The token opens a person's pages, so exports show this number in its place.
    number = models.PositiveIntegerField()
    token = models.CharField(max_length=40, unique=True)
    # The key of the platform that they came from.
    source = models.CharField(max_length=60, default="none")
    external_id = models.CharField(max_length=200, blank=True)
    submission_id = models.CharField(max_length=200, blank=True)
    parameters = models.JSONField(default=dict)
    is_test = models.BooleanField(default=False)
    seed = models.BigIntegerField()
    condition = models.TextField(blank=True)
    block = models.PositiveIntegerField(default=0)
    # The names of the quotas that they fall under, separated by spaces.
    quotas = models.TextField(blank=True, default="")
    # Whether they are accounted for in the study's tally of places.
    tallied = models.BooleanField(default=False)
    overruled = models.CharField(max_length=10, choices=Overruled, blank=True, default="")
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
                fields=["study", "source", "external_id", "submission_id"],
                condition=models.Q(is_test=False) & ~models.Q(external_id=""),
                name="one_per_submission",
            ),
        ]
        indexes = [
            models.Index(fields=["study", "external_id"], name="participant_by_id"),
            models.Index(fields=["study"], condition=models.Q(tallied=False), name="untallied"),
        ]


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

    participant = models.ForeignKey(Participant, models.CASCADE, "flags", db_index=False)
    name = models.CharField(max_length=40)
    detail = models.CharField(max_length=200, blank=True)

    class Meta:
        indexes = [models.Index(fields=["participant", "name"], name="flag_by_name")]


class SpentProof(models.Model):
    """A solved ALTCHA puzzle, which must not admit a second person."""

    nonce = models.CharField(max_length=64, primary_key=True)


class Erasure(models.Model):
    """The token of someone who was erased, so that an older backup does not bring them back."""

    token = models.CharField(max_length=40, primary_key=True)


class Submission(models.Model):
    """The platform's record of someone, which may have no counterpart among ours."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="submissions", db_index=False)
    source = models.CharField(max_length=60)
    participant = models.OneToOneField(
        Participant, models.CASCADE, null=True, related_name="submission"
    )
    external_id = models.CharField(max_length=200)
    submission_id = models.CharField(max_length=200, blank=True)
    remote_study = models.CharField(max_length=200, blank=True)
    status = models.CharField(max_length=20, blank=True)
    code = models.CharField(max_length=200, blank=True)
    # The outcome that the code stands for, or `none` or `wrong`. Empty if we cannot tell.
    entered = models.CharField(max_length=20, blank=True)
    seconds = models.FloatField(null=True)
    revoked = models.BooleanField(default=False)
    attributes = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["study", "external_id"], name="submission_by_id")]


class Connection(models.Model):
    """Access to the platform's API."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="connections")
    source = models.CharField(max_length=60)
    sealed_token = models.TextField()
    remote_studies = models.JSONField()
    tried_at = models.DateTimeField(null=True)
    fetched_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "source"], name="one_per_source")]
