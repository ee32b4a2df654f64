"""How fieldwork is going, at a cost that stays low in the largest studies."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from statistics import median
from typing import Any

from django.db.models import Count, Max, Q, QuerySet

from weighin.fieldwork.exclusion import flagged, judged
from weighin.fieldwork.models import FLAGS, Answer, Flag, Outcome
from weighin.studies.models import Study, definition_of

CURVE_PEOPLE = 2000
TIMED_PEOPLE = 200


@dataclass(frozen=True)
class Curves:
    """Running totals. In a large study they are drawn from every `stride`-th person."""

    arrivals: list[tuple[datetime, int]]
    completions: list[tuple[datetime, int]]
    stride: int


def curves(study: Study) -> Curves:
    last = study.participants.aggregate(last=Max("number"))["last"] or 0
    stride = last // CURVE_PEOPLE + 1
    people = study.participants.filter(is_test=False)
    people = people if stride == 1 else people.filter(number__in=range(1, last + 1, stride))
    rows = list(people.values_list("started_at", "last_seen_at", "outcome"))

    def running(times: list[datetime]) -> list[tuple[datetime, int]]:
        return list(zip(sorted(times), accumulate([stride] * len(times)), strict=True))

    ended = [end for _, end, outcome in rows if outcome == Outcome.COMPLETE]
    return Curves(running([start for start, _, _ in rows]), running(ended), stride)


@dataclass(frozen=True)
class PageRow:
    title: str
    page: int | None
    """From 1, in a step of several pages."""
    left: int
    """People who went no further, apart from those still under way."""
    seconds: float | None
    """The median of the latest participants."""


def page_rows(study: Study) -> list[PageRow]:
    left: Counter[tuple[str, int]] = Counter()
    gone = judged(study).exclude(outcome=Outcome.COMPLETE).exclude(status=Outcome.IN_PROGRESS)
    places = gone.values_list("version__digest", "position", "outcome").annotate(Count("pk"))
    for digest, position, outcome, count in places:
        # An exit follows an answer, whereas the silent and the withdrawn never gave theirs.
        answered = outcome not in (Outcome.IN_PROGRESS, Outcome.WITHDRAWN)
        pages = definition_of(digest).pages
        step, page = pages[min(position - answered, len(pages) - 1)]
        left[step.id, page] += count
    latest = (
        study.participants.filter(is_test=False).order_by("-number").values_list("pk", flat=True)
    )
    answers = Answer.objects.filter(participant__in=list(latest[:TIMED_PEOPLE])).exclude(
        seconds=None
    )
    times = defaultdict(list)
    for name, page, seconds in answers.values_list("step", "page", "seconds"):
        times[name, page].append(seconds or 0.0)
    titles = {(step.id, page): step for step, page in study.definition.pages}
    return [
        PageRow(
            titles[key].title if key in titles else f"{key[0]} (since removed)",
            key[1] + 1 if key not in titles or titles[key].page_count() > 1 else None,
            left[key],
            median(times[key]) if times[key] else None,
        )
        for key in dict.fromkeys([*titles, *left])
    ]


def flag_counts(study: Study) -> list[tuple[str, str, int]]:
    """Each flag's name and label, and how many people have it."""
    flags = Flag.objects.filter(participant__study=study, participant__is_test=False)
    counts = dict(flags.values_list("name").annotate(Count("participant", distinct=True)))
    return [(name, label, counts[name]) for name, label in FLAGS.items() if name in counts]


def find_people(
    study: Study, *, text: str = "", kind: str = "", by_id: bool = False
) -> QuerySet[Any]:
    """`text` is a number, or with `by_id` the start of a platform id. `kind` is an outcome, a flag,
    `included` or `excluded`."""
    people = judged(study)
    if text := text.strip().replace("\0", ""):
        wanted = Q(number=int(text)) if text.isdecimal() and len(text) < 10 else Q(pk=None)
        if by_id:
            wanted |= Q(external_id__istartswith=text) | Q(submission_id__iexact=text)
        people = people.filter(wanted)
    if kind.removeprefix("flag:") in FLAGS and kind.startswith("flag:"):
        return people.filter(flagged(kind.removeprefix("flag:")))
    if kind in Outcome.values:
        return people.filter(status=kind)
    tests = {"included": Q(exclusion=""), "excluded": ~Q(exclusion="")}
    return people.filter(tests.get(kind, Q()))
