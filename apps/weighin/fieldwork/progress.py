"""Loads and stores where a participant stands. Every answer passes through here twice."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import connections, transaction
from django.utils import timezone

from weighin.fieldwork import signals
from weighin.fieldwork.assignment import full_quotas
from weighin.fieldwork.journey import Journey, Move
from weighin.fieldwork.models import Flag, Outcome, Participant
from weighin.fieldwork.sql import rows_of
from weighin.steps.base import Doubt, Json, Recorded
from weighin.studies.definition import Definition
from weighin.studies.lifecycle import lock, mark_changed
from weighin.studies.models import Study, definition_of

_FIND = """
    SELECT id, study_id, seed, condition, block, position, outcome, is_test, external_id,
           submission_id, source, quotas, last_seen_at,
           (SELECT digest FROM studies_version v WHERE v.id = version_id)
    FROM fieldwork_participant WHERE token = %s
"""
_ADVANCE = """
    UPDATE fieldwork_participant SET position = %s, outcome = %s, last_seen_at = %s, tallied = FALSE
    WHERE id = %s AND position = %s AND outcome = 'in_progress'
"""
_INTO = """
    INSERT INTO fieldwork_answer
        (participant_id, position, step, page, shown, given, seconds, answered_at)
"""
_VALUES = "%s, %s, %s, %s, %s, %s, %s, %s"
_INSERT = f"{_INTO} VALUES ({_VALUES})"
_ADVANCE_AND_INSERT = f"WITH moved AS ({_ADVANCE} RETURNING id) {_INTO} SELECT {_VALUES} FROM moved"
_ANSWERS = """
    SELECT page, CAST(shown AS TEXT), CAST(given AS TEXT) FROM fieldwork_answer
    WHERE participant_id = %s AND position < %s AND step = %s ORDER BY position
"""
_GIVEN = """
    SELECT step, CAST(given AS TEXT), answered_at FROM fieldwork_answer
    WHERE participant_id = %s AND position < %s ORDER BY position
"""
_NEWEST = """
    SELECT digest FROM studies_version v JOIN studies_study s ON s.version_id = v.id WHERE s.id = %s
"""
_encode = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True)
class Standing:
    id: int
    study_id: int
    seed: int
    condition: str
    block: int
    position: int
    outcome: str
    is_test: bool
    external_id: str
    submission_id: str
    source: str
    quotas: str
    last_seen_at: datetime
    digest: str

    @classmethod
    def of(cls, person: Participant) -> "Standing":
        values: Json = vars(person) | {"digest": person.version.digest}
        return cls(**{name: values[name] for name in cls.__annotations__})

    @property
    def definition(self) -> Definition:
        return definition_of(self.digest)

    def newest(self) -> Definition:
        return definition_of(rows_of(_NEWEST, [self.study_id])[0][0])

    def _answers_to(self, step: str) -> list[Recorded]:
        rows = rows_of(_ANSWERS, [self.id, self.position, step])
        return [
            Recorded(step, page, json.loads(shown), json.loads(given))
            for page, shown, given in rows
        ]

    def _earlier_values(self) -> list[Json]:
        asked = self.definition.question_steps
        return [
            json.loads(given)
            for step, given, _ in rows_of(_GIVEN, [self.id, self.position])
            if step in asked
        ]

    def journey(self) -> Journey:
        about = self.definition, self.seed, self.condition, self.block
        return Journey(*about, self._earlier_values, self.newest, self._answers_to)


def find_standing(token: str) -> Standing | None:
    return next((Standing(*row) for row in rows_of(_FIND, [token])), None)


def _answer(standing: Standing, move: Move, stamp: object) -> list[Any]:
    step, page, shown, values = move.recorded
    texts = _encode(shown), _encode(values)
    return [standing.id, move.position, step, page, *texts, move.seconds, stamp]


def store(standing: Standing, moves: Sequence[Move]) -> bool:
    """Commit consecutive moves. False means that another request answered that page first."""
    moments = [timezone.now()]
    for move in moves[:0:-1]:
        moments.insert(0, moments[0] - timedelta(seconds=move.seconds or 0))
    database = connections["default"]
    stamps = [database.ops.adapt_datetimefield_value(moment) for moment in moments]
    doubts = [doubt for move in moves for doubt in move.doubts]
    away = moments[0] - standing.last_seen_at.replace(tzinfo=standing.last_seen_at.tzinfo or UTC)
    if away > timedelta(minutes=standing.definition.timeout_minutes):
        doubts.append(Doubt("returned_late"))
    last = moves[-1]
    outcome, quotas = last.ending or "in_progress", max((move.quotas for move in moves), key=len)
    advance = [last.next_position, outcome, stamps[-1], standing.id, moves[0].position]
    answers = [_answer(standing, *pair) for pair in zip(moves, stamps, strict=True)]
    if database.vendor == "postgresql" and not (moves[1:] or last.ending or quotas or doubts):
        # Most answers change nothing else. One statement then saves three of four round trips.
        with database.cursor() as cursor:
            cursor.execute(_ADVANCE_AND_INSERT, advance + answers[0])
            return bool(cursor.rowcount)
    with transaction.atomic(savepoint=bool(last.ending)), database.cursor() as cursor:
        # The study's row before the participant's, as on arrival, or the two could deadlock.
        if last.ending and not standing.is_test:
            mark_changed(standing.study_id)
        cursor.execute(_ADVANCE, advance)
        if not cursor.rowcount:
            transaction.set_rollback(bool(last.ending))
            return False
        cursor.executemany(_INSERT, answers)
        if quotas:
            Participant.objects.filter(pk=standing.id).update(quotas=" ".join(quotas))
        if last.ending == "complete":
            given = [
                (step, json.loads(values), at)
                for step, values, at in rows_of(_GIVEN, [standing.id, last.next_position])
            ]
            doubts += signals.on_completing(standing.definition, given)
        if doubts:
            Flag.objects.bulk_create(
                Flag(participant_id=standing.id, name=name, detail=detail)
                for name, detail in doubts
            )
    return True


def store_within_quotas(standing: Standing, move: Move) -> bool:
    joining = [name for name in move.quotas if name not in standing.quotas.split()]
    if not joining or standing.is_test or move.ending not in (None, "complete"):
        return store(standing, [move])
    with transaction.atomic():
        if full := full_quotas(lock(Study(pk=standing.study_id)), joining):
            doubts = [*move.doubts, *(Doubt("over_quota", name) for name in full)]
            move = replace(move, ending="over_quota", doubts=doubts)
        return store(standing, [move])


@transaction.atomic
def withdraw(standing: Standing) -> None:
    if not standing.is_test:
        mark_changed(standing.study_id)
    unfinished = Participant.objects.filter(pk=standing.id, outcome=Outcome.IN_PROGRESS)
    withdrew = unfinished.update(outcome=Outcome.WITHDRAWN, last_seen_at=timezone.now())
    transaction.set_rollback(not withdrew)
