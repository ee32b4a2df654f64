"""A study's data as of one moment, read a little at a time.

Answers never change and each participant's position only rises. Fixing the positions first
therefore fixes everything, with no long transaction to hold up people who are answering.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from weighin.fieldwork.exclusion import Stage, funnel, judged
from weighin.fieldwork.models import Answer, Flag, Outcome, Submission
from weighin.steps.base import Column, Json, Recorded, TrialTable
from weighin.studies.definition import Definition
from weighin.studies.models import Study, definition_of

BATCH = 200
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
    external_id: str
    submission_id: str
    parameters: Json
    digest: str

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
    shown: Json


class Snapshot:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.definition = study.definition
        fields = [name.replace("digest", "version__digest") for name in Person.__annotations__]
        self.people = [
            Person(*row) for row in judged(study).order_by("number").values_list(*fields)
        ]
        self.included = [person for person in self.people if person.included]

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
                    codes={**newest.codes, **column.codes, **newest.codes}
                )
        return merged

    @cached_property
    def trial_tables(self) -> dict[str, TrialTable]:
        steps = [step for definition in self.definitions[::-1] for step in definition.steps]
        return {table.name: table for step in steps for table in step.trial_tables()}

    @cached_property
    def flags(self) -> dict[int, list[tuple[str, str]]]:
        found = defaultdict(list)
        flags = Flag.objects.filter(participant__study=self.study).order_by("pk")
        for person_id, name, detail in flags.values_list("participant", "name", "detail"):
            found[person_id].append((name, detail))
        return found

    def imported(self, people: Sequence[Person]) -> Iterator[Json]:
        """Each person's columns from the platform's table."""
        for start in range(0, len(people), BATCH):
            batch = people[start : start + BATCH]
            kept = [person.id for person in batch if person.status not in UNSHARED]
            rows = Submission.objects.filter(participant__in=kept)
            found = dict(rows.values_list("participant", "attributes"))
            yield from (found.get(person.id, {}) for person in batch)

    def funnel(self) -> list[Stage]:
        return funnel(Counter(person.exclusion for person in self.people))

    def _rows(
        self, people: Sequence[Person], steps: Collection[str] | None, fields: Sequence[str]
    ) -> Iterator[tuple[Person, list[list[Any]]]]:
        for start in range(0, len(people), BATCH):
            batch = people[start : start + BATCH]
            # Someone who withdrew was promised that their answers go nowhere.
            limits = {one.id: one.position for one in batch if one.status != Outcome.WITHDRAWN}
            answers = Answer.objects.filter(participant__in=limits).order_by(
                "participant", "position"
            )
            answers = answers if steps is None else answers.filter(step__in=steps)
            found = defaultdict(list)
            for person_id, position, *row in answers.values_list(
                "participant", "position", *fields
            ):
                if position < limits[person_id]:
                    found[person_id].append(row)
            yield from ((person, found[person.id]) for person in batch)

    def timings(self, people: Sequence[Person]) -> Iterator[tuple[Person, list[Timing]]]:
        for person, rows in self._rows(people, None, Timing._fields):
            yield person, [Timing(*row) for row in rows]

    def known(self, people: Sequence[Person]) -> Iterator[tuple[Person, Json]]:
        """Each person's factor levels and answers to questions."""
        steps = {step for definition in self.definitions for step in definition.question_steps}
        for person, rows in self._rows(people, steps, ["step", "given"]):
            known: Json = dict(person.definition.conditions.get(person.condition, {}))
            for step, values in rows:
                known |= values if step in person.definition.question_steps else {}
            yield person, known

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
            for step in sources[person.digest]:
                answers = [Recorded(*row) for row in rows if row[0] in step.reads()]
                for row in step.trial_rows(table, answers, person.condition):
                    yield (person.number, *row)
