"""People who took their data back after a backup was made. Restoring it must not undo that."""

from typing import NamedTuple

from weighin.analysis.erasure import erase
from weighin.fieldwork.models import Erasure, Outcome, Participant
from weighin.fieldwork.progress import Standing, withdraw


class Departures(NamedTuple):
    """Each as their token."""

    erased: list[str]
    withdrawn: list[str]


def known_departures(tables: list[str]) -> Departures:
    """From the site that is about to be replaced, which may be empty or of an earlier release."""
    erased, withdrawn = (
        list(found.values_list("token", flat=True)) if found.model._meta.db_table in tables else []
        for found in (Erasure.objects.all(), Participant.objects.filter(outcome=Outcome.WITHDRAWN))
    )
    return Departures(erased, withdrawn)


def honour(departures: Departures) -> None:
    Erasure.objects.bulk_create(map(Erasure, departures.erased), ignore_conflicts=True)
    for person in Participant.objects.filter(token__in=Erasure.objects.values("token")):
        erase(person, None)
    withdrawn = set(departures.withdrawn)
    for person in Participant.objects.filter(outcome=Outcome.IN_PROGRESS):
        if person.token in withdrawn:
            withdraw(Standing.of(person))
