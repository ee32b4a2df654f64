from django.db import models

from weighin.fieldwork.models import Participant


class Decision(models.Model):
    """A researcher's word on paying someone. It has no bearing on the analysis."""

    participant = models.OneToOneField(Participant, models.CASCADE, related_name="pay_decision")
    pay = models.BooleanField()


class Bonus(models.Model):
    class State(models.TextChoices):
        DUE = "due"
        # On the list that a researcher pays by hand, and so on no other.
        LISTED = "listed"
        # Set before the money is sent, and left if no answer comes. Only a researcher moves it on.
        UNSURE = "unsure"
        PAID = "paid"

    participant = models.ForeignKey(Participant, models.CASCADE, "bonuses", db_index=False)
    reason = models.CharField(max_length=100)
    cents = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.DUE)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "reason"], name="one_per_reason")
        ]
