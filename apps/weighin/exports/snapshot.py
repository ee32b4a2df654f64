"""A study's data as of one moment, read a little at a time.

Answers never change and each participant's position only rises. Fixing the positions first
therefore fixes everything, with no long transaction to hold up people who are answering.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby
from sys import intern
from typing import Any, NamedTuple

from django.db.models import Q, TextField
from django.db.models.functions import Cast
from django.utils import timezone
from pydantic_core import from_json

from weighin.errors import InputError
from weighin.fieldwork.exclusion import Stage, funnel, judged
from weighin.fieldwork.models import Answer, Outcome, Participant, Submission
from weighin.steps.base import Column, Json, Recorded, TrialTable
from weighin.studies.definition import Definition
from weighin.studies.exclusions import Exclusions
from weighin.studies.models import Study, definition_of
from weighin.tables.spool import Spool

BATCH = 200
AS_TEXT = ("shown", "given")
EARLIER = " [in another version: "
UNSHARED = (Outcome.WITHDRAWN, Outcome.NO_CONSENT)


@dataclass(frozen=True, slots=True)
class Person:
    id: int
    number: int
    status: str
    exclusion: str
    condition: str
    position: int
    started_at: datetime
    last_seen_at: datetime
    captcha_score: float | None
    source: str
    overruled: str
    identified: bool
    """Whether they came with a platform's id."""
    digest: str
    flags: tuple[tuple[str, str], ...]

    @property
    def included(self) -> bool:
        return not self.exclusion

    @property
    def definition(self) -> Definition:
        return definition_of(self.digest)


class Timing(NamedTuple):
    step: str
    page: int
    seconds: float | None
    answered_at: datetime
    shown: str

    @property
    def order(self) -> Json | None:
        """Of the questions, and of each one's options or rows."""
        questions = from_json(self.shown).get("questions") if '"questions"' in self.shown else None
        return None if questions is None else dict(questions)


def _people(study: Study, rules: Exclusions | None) -> Iterator[Person]:
    """One statement, so that positions, outcomes and flags all belong to the same moment."""
    *fields, _ = (name.replace("digest", "version__digest") for name in Person.__annotations__)
    rows = (
        judged(study, rules)
        .annotate(identified=~Q(external_id="", submission_id=""))
        .order_by("number", "flags__pk")
        .values_list(*fields, "flags__name", "flags__detail")
    )
    for about, joined in groupby(rows.iterator(), key=lambda row: row[:-2]):
        # The same few words recur for everybody, and would otherwise be most of the memory used.
        values: list[Any] = [intern(one) if isinstance(one, str) else one for one in about]
        values.append(tuple((intern(row[-2]), intern(row[-1])) for row in joined if row[-2]))
        yield Person(*values)


def _batches(people: Sequence[Person]) -> Iterator[Sequence[Person]]:
    return (people[start : start + BATCH] for start in range(0, len(people), BATCH))


def _both(newest: str, older: str) -> str:
    """Nobody's answer may go out under wording that they never saw."""
    known = older == newest.partition(EARLIER)[0] or f"{EARLIER}{older}]" in newest
    return newest if known else f"{newest}{EARLIER}{older}]"


def _common_type(newest: Column, older: Column) -> Any:
    """A question may have changed its type, and the column has to hold both kinds of answer."""
    types = {newest.type, older.type}
    if len(types) == 1:
        return newest.type
    return "number" if types == {"integer", "number"} else "text"


class Snapshot:
    def __init__(
        self, study: Study, rules: Exclusions | None = None, versions: Collection[str] | None = None
    ) -> None:
        """By the study's own rules and from every version, unless others are given."""
        self.study = study
        self.definition = study.definition
        self.taken_at = timezone.now()
        self._everybody = list(_people(study, rules))
        self.people = [one for one in self._everybody if not versions or one.digest in versions]
        self.included = [person for person in self.people if person.included]
        self.began = Counter(person.digest for person in self._everybody)
        """By version, including those that were not asked for."""
        self._known = Spool[Json]()

    def confirm_whole(self) -> None:
        """Call after reading. Only erasure can take away what the snapshot fixed."""
        last = self._everybody[-1].number if self._everybody else 0
        left = judged(self.study).filter(number__lte=last).count()
        if left < len(self._everybody):
            raise InputError("A participant was erased while the data was being read. Try again.")

    @cached_property
    def definitions(self) -> list[Definition]:
        """The current version first, then the others that anybody began, newest first."""
        assert self.study.version is not None
        begun = (person.digest for person in reversed(self.people))
        return list(map(definition_of, dict.fromkeys([self.study.version.digest, *begun])))

    @cached_property
    def columns(self) -> dict[str, Column]:
        """Every question of every version, so that an edit never drops anyone's answers."""
        merged: dict[str, Column] = {}
        for definition in self.definitions:
            for name, column in definition.columns.items():
                newest = merged.setdefault(name, column)
                merged[name] = newest._replace(
                    wording=_both(newest.wording, column.wording),
                    type=_common_type(newest, column),
                    codes={
                        code: _both(label, column.codes.get(code, label))
                        for code, label in {**newest.codes, **column.codes, **newest.codes}.items()
                    },
                )
        return merged

    @cached_property
    def trial_tables(self) -> dict[str, TrialTable]:
        steps = [step for definition in self.definitions[::-1] for step in definition.steps]
        return {table.name: table for step in steps for table in step.trial_tables()}

    def platform_ids(self, people: Sequence[Person]) -> Iterator[tuple[str, str, Json]]:
        for batch in _batches(people):
            rows = Participant.objects.filter(pk__in=[person.id for person in batch]).values_list(
                "pk", "external_id", "submission_id", "parameters"
            )
            found = {row[0]: row[1:] for row in rows}
            yield from (found.get(person.id, ("", "", {})) for person in batch)

    def imported(self, people: Sequence[Person]) -> Iterator[Json]:
        """Each person's columns from the platform's table."""
        for batch in _batches(people):
            kept = [person.id for person in batch if person.status not in UNSHARED]
            rows = Submission.objects.filter(participant__in=kept)
            found = dict(rows.values_list("participant", "attributes"))
            yield from (found.get(person.id, {}) for person in batch)

    def funnel(self) -> list[Stage]:
        return funnel(Counter(person.exclusion for person in self.people))

    def _rows(
        self, people: Sequence[Person], steps: Collection[str] | None, fields: Sequence[str]
    ) -> Iterator[tuple[Person, list[list[Any]]]]:
        """JSON comes as text. Parsing a whole batch at once keeps the garbage collector busy."""
        columns = [Cast(name, TextField()) if name in AS_TEXT else name for name in fields]
        for batch in _batches(people):
            # Someone who withdrew was promised that their answers go nowhere.
            limits = {one.id: one.position for one in batch if one.status != Outcome.WITHDRAWN}
            answers = Answer.objects.filter(participant__in=limits).order_by(
                "participant", "position"
            )
            answers = answers if steps is None else answers.filter(step__in=steps)
            found = defaultdict(list)
            for person_id, position, *row in answers.values_list(
                "participant", "position", *columns
            ):
                if position < limits[person_id]:
                    found[person_id].append(row)
            yield from ((person, found[person.id]) for person in batch)

    def timings(self, people: Sequence[Person]) -> Iterator[tuple[Person, list[Timing]]]:
        for person, rows in self._rows(people, None, Timing._fields):
            yield person, [Timing(*row) for row in rows]

    def known(self, people: Sequence[Person]) -> Iterator[tuple[Person, Json]]:
        """Each person's factor levels and answers to questions. The database is asked once."""
        wanted = {person.id for person in people}
        for place, batch in enumerate(_batches(self.people)):
            if place == len(self._known):
                self._known.append(list(self._read_known(batch)))
            pairs = zip(batch, self._known[place], strict=True)
            yield from (pair for pair in pairs if pair[0].id in wanted)

    def _read_known(self, people: Sequence[Person]) -> Iterator[Json]:
        steps = {step for definition in self.definitions for step in definition.question_steps}
        for person, rows in self._rows(people, steps, ["step", "given"]):
            known: Json = dict(person.definition.conditions.get(person.condition, {}))
            for step, values in rows:
                known |= from_json(values) if step in person.definition.question_steps else {}
            yield known

    def trial_rows(self, table: str, people: Sequence[Person]) -> Iterator[tuple[Any, ...]]:
        """Each person's rows come from the step as their own version had it."""
        sources = {
            digest: [
                step
                for step in definition_of(digest).steps
                if any(own.name == table for own in step.trial_tables())
            ]
            for digest in {person.digest for person in people}
        }
        needed = {name for steps in sources.values() for step in steps for name in step.reads()}
        for person, rows in self._rows(people, needed, ["step", "page", "shown", "given"]):
            recorded = [
                Recorded(step, page, from_json(shown), from_json(given))
                for step, page, shown, given in rows
            ]
            for step in sources[person.digest]:
                reads = step.reads()
                answers = [one for one in recorded if one.step in reads]
                for row in step.trial_rows(table, answers, person.condition):
                    yield (person.number, *row)
