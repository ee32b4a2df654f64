"""Turns a participant's behaviour into flags. None of them excludes anyone unless a rule says so."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from weighin.steps.base import Doubt, Form, Json, posted
from weighin.studies.definition import Definition

AWAY_SECONDS = 10
SHARE_OF_EXPECTED_TIME = 1 / 3
SECONDS_A_PAGE = 2


def on_page(definition: Definition, step: str, form: Form) -> Iterator[Doubt]:
    """From what the page's script adds to the form."""
    if "_pasted" in form and "pasting" in definition.signals:
        yield Doubt("pasting", step)
    away = posted(form, "_away")[:6]
    if away.isdecimal() and int(away) >= AWAY_SECONDS and "focus_loss" in definition.signals:
        yield Doubt("focus_loss", f"{step}, {int(away)} s")


def on_completing(
    definition: Definition, answers: Sequence[tuple[str, Json, datetime]]
) -> Iterator[Doubt]:
    """From each answer's step, values and time, in order."""
    given = defaultdict(list)
    for step, values, _ in answers:
        given[step].append(values)
    taken = (answers[-1][2] - answers[0][2]).total_seconds()
    expected = (definition.minutes or 0) * 60 * SHARE_OF_EXPECTED_TIME
    if "speeding" in definition.signals and taken < (
        expected or SECONDS_A_PAGE * (len(answers) - 1)
    ):
        yield Doubt("speeding", f"{taken:.0f} s")
    if "straight_lining" in definition.signals:
        for one in definition.steps:
            if one.straight_lined(given[one.id]):
                yield Doubt("straight_lining", one.id)
