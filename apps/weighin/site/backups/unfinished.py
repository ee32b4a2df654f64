"""What was under way at the time of a backup, and may have gone on since."""

from django.db import connection

from weighin.fieldwork.models import Participant
from weighin.jobs.models import Job
from weighin.payments.models import Bonus

Sent = list[tuple[str, str, int, str]]
"""Bonuses, each as its participant's token, its reason, its cents and its state."""


def bonuses_sent() -> Sent:
    """What the site that is about to be replaced knows to be paid, or perhaps paid."""
    if Bonus._meta.db_table not in connection.introspection.table_names():
        return []
    sent = Bonus.objects.exclude(state=Bonus.State.DUE)
    return list(sent.values_list("participant__token", "reason", "cents", "state"))


def hold_bonuses(sent: Sent) -> int:
    """Any that was unpaid may have been paid since. Returns how many need a researcher's word."""
    for token, reason, cents, state in sent:
        if person := Participant.objects.filter(token=token).first():
            bonus, _ = person.bonuses.get_or_create(reason=reason, defaults={"cents": cents})
            if state == Bonus.State.PAID:
                person.bonuses.filter(pk=bonus.pk).update(state=state, cents=cents)
    return Bonus.objects.exclude(state=Bonus.State.PAID).update(state=Bonus.State.UNSURE)


def restart_jobs() -> None:
    # A job that starts again offers its parts again.
    Job.objects.exclude(parent=None).delete()
    unfinished = Job.objects.filter(state__in=Job.UNFINISHED)
    unfinished.filter(arguments__has_key="confirmed").update(
        state=Job.State.FAILED,
        message="The site was restored during this payment. See on the platform what was paid.",
    )
    unfinished.update(state=Job.State.QUEUED, touched_at=None, progress=0, message="")
