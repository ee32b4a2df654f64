"""The tables of an export, each with its columns described for the codebook."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from weighin.exports.scoring import Scoring
from weighin.exports.snapshot import Person, Snapshot
from weighin.fieldwork.exclusion import REASONS
from weighin.fieldwork.models import FLAGS, Outcome
from weighin.steps.base import CONDITION, Column, Json
from weighin.studies.materials import material_notes
from weighin.tables.folder import Files
from weighin.tables.writer import csv_chunks

PARTICIPANT = Column("participant", "The participant's number in this study", "integer")
ABOUT_PARTICIPANTS = [
    PARTICIPANT,
    Column(
        "outcome", "How they left the study", "category", {k: str(v) for k, v in Outcome.choices}
    ),
    Column("included", "Whether they are in the analysis", "integer", {"0": "no", "1": "yes"}),
    Column("exclusion", "The first rule that excludes them", "category", REASONS),
    CONDITION,
    Column("version", "The start of the hash of the study version that they began", "text"),
    Column("started_at", "When they answered the consent page", "time"),
    Column("finished_at", "When they reached an end page", "time"),
    Column("seconds", "From started_at to finished_at", "number"),
    Column("flags", "Recorded doubts, each with its detail after a colon", "list", FLAGS),
    Column("failed_checks", "How many checks they failed", "integer"),
    Column("captcha_score", "From 0 (a bot) to 1; empty if not checked", "number"),
    # A question's id cannot have a point, so these can never clash with one.
    Column("recruited.from", "The platform that they came from", "category"),
    Column(
        "exclusion.overruled",
        "A researcher's decision, in the place of the rules",
        "category",
        {"include": "included", "exclude": "excluded"},
    ),
]
PLATFORM_IDS = [
    Column("external_id", "Their id on the crowd platform", "text"),
    Column("submission_id", "The crowd platform's id for this submission", "text"),
    Column("parameters", "The platform's other link parameters, as JSON", "text"),
]
PAGES = [
    PARTICIPANT,
    Column("step", "The step's id in the study file", "text"),
    Column("page", "The page's number within the step, from 1", "integer"),
    Column("seconds", "From sending the page to receiving its answer", "number"),
    Column("answered_at", "When the answer was stored", "time"),
    Column(
        "order", "Questions, each with its options or rows, in the order shown, as JSON", "text"
    ),
]


@dataclass(frozen=True)
class Tidy:
    name: str
    columns: Sequence[Column]
    rows: Iterable[Sequence[object]]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _cell(answer: object) -> object:
    return _json(answer) if isinstance(answer, list) else answer


def participants_table(snapshot: Snapshot, *, with_ids: bool) -> Tidy:
    factors = {
        name: Column(name, "Their level of this factor", "category", dict.fromkeys(levels, ""))
        for definition in snapshot.definitions[::-1]
        for name, levels in definition.factors.items()
    }
    scoring = Scoring(snapshot.definition)
    answers = factors | snapshot.columns | scoring.columns

    def rows() -> Iterator[list[object]]:
        for person, known in snapshot.known(snapshot.people):
            ended = person.status not in (Outcome.IN_PROGRESS, Outcome.ABANDONED)
            flags = snapshot.flags.get(person.id, [])
            ids = [person.external_id, person.submission_id, _json(person.parameters)]
            values = map((known | scoring.scores(person.definition, known)).get, answers)
            yield [
                person.number,
                person.status,
                person.included,
                person.exclusion,
                person.condition,
                person.digest[:12],
                person.started_at,
                person.last_seen_at if ended else None,
                round((person.last_seen_at - person.started_at).total_seconds(), 3)
                if ended
                else None,
                _json([":".join(filter(None, flag)) for flag in flags]) if flags else None,
                sum(name == "failed_check" for name, _ in flags),
                person.captcha_score,
                person.source,
                person.overruled,
                *(ids if with_ids else ()),
                *map(_cell, values),
            ]

    columns = [*ABOUT_PARTICIPANTS, *(PLATFORM_IDS if with_ids else ()), *answers.values()]
    return Tidy("participants", columns, rows())


def groups_table(snapshot: Snapshot, people: Sequence[Person]) -> Tidy:
    groups = snapshot.definition.groups
    columns = [
        Column(
            name,
            f"Recoded from “{grouping.question or grouping.imported}”",
            "category",
            dict.fromkeys(grouping.merge, ""),
        )
        for name, grouping in groups.items()
    ]

    def group(name: str, person: Person, known: Json, imported: Json) -> str | None:
        grouping, own = groups[name], person.definition.groups.get(name)
        column, answer = (
            snapshot.definition.columns.get(grouping.question or ""),
            known.get(grouping.question or ""),
        )
        # The newest version cannot name an option that it no longer offers.
        retired = column and column.type == "category" and answer not in column.codes
        return (own if own and retired else grouping).group_of(known, imported)

    rows = (
        [person.number, *(group(name, person, known, imported) for name in groups)]
        for (person, known), imported in zip(
            snapshot.known(people), snapshot.imported(people), strict=True
        )
    )
    return Tidy("attributes", [PARTICIPANT, *columns], rows)


def scores_table(snapshot: Snapshot, people: Sequence[Person]) -> Tidy:
    scoring = Scoring(snapshot.definition)
    rows = (
        [person.number, person.condition, *scoring.scores(person.definition, known).values()]
        for person, known in snapshot.known(people)
    )
    return Tidy("scores", [PARTICIPANT, CONDITION, *scoring.columns.values()], rows)


def demographics_table(snapshot: Snapshot, people: Sequence[Person]) -> Tidy:
    columns = [
        snapshot.columns[name]
        for name in snapshot.definition.demographics
        if name in snapshot.columns
    ]
    rows = (
        [person.number, *(_cell(known.get(column.name)) for column in columns)]
        for person, known in snapshot.known(people)
    )
    return Tidy("demographics", [PARTICIPANT, *columns], rows)


def imported_table(snapshot: Snapshot, people: Sequence[Person]) -> Tidy:
    names = [name for name in snapshot.study.imported_columns if name != PARTICIPANT.name]
    rows = (
        [person.number, *map(imported.get, names)]
        for person, imported in zip(people, snapshot.imported(people), strict=True)
    )
    columns = [Column(name, "From the platform's table", "text") for name in names]
    return Tidy("platform", [PARTICIPANT, *columns], rows)


def trial_table(snapshot: Snapshot, name: str, people: Sequence[Person]) -> Tidy:
    columns = [PARTICIPANT, *snapshot.trial_tables[name].columns]
    return Tidy(name, columns, snapshot.trial_rows(name, people))


def _page_rows(snapshot: Snapshot, people: Sequence[Person]) -> Iterator[list[Any]]:
    for person, timings in snapshot.timings(people):
        for step, page, seconds, answered_at, shown in timings:
            order = _json(dict(shown["questions"])) if "questions" in shown else None
            yield [person.number, step, page + 1, seconds, answered_at, order]


def export_files(snapshot: Snapshot, *, everyone: bool = False, with_ids: bool = False) -> Files:
    people = snapshot.people if everyone else snapshot.included
    tables = [participants_table(snapshot, with_ids=with_ids)]
    tables += [trial_table(snapshot, name, people) for name in snapshot.trial_tables]
    tables += [groups_table(snapshot, people)] * bool(snapshot.definition.groups)
    tables += [scores_table(snapshot, people)] * bool(snapshot.definition.scales)
    tables += [demographics_table(snapshot, people)] * bool(snapshot.definition.demographics)
    tables += [imported_table(snapshot, people)] * bool(
        with_ids and snapshot.study.imported_columns
    )
    tables.append(Tidy("pages", PAGES, _page_rows(snapshot, people)))
    yield "README.txt", [_readme(snapshot, everyone=everyone, with_ids=with_ids).encode()]
    for table in tables:
        yield f"{table.name}.csv", csv_chunks([column.name for column in table.columns], table.rows)
    codebook = [
        [f"{table.name}.csv", name, wording, kind, _json(dict(codes)) if codes else None]
        for table in tables
        for name, wording, kind, codes in table.columns
    ]
    yield "codebook.csv", csv_chunks(["file", "column", "wording", "type", "codes"], codebook)


def _readme(snapshot: Snapshot, *, everyone: bool, with_ids: bool) -> str:
    study = snapshot.study
    begun = {person.digest: person.definition for person in snapshot.people}
    lines = [
        *["REHEARSAL: every participant in this export is simulated.", ""]
        * bool(study.rehearsal_of_id),
        f"{snapshot.definition.title} ({study.slug})",
        f"Exported by Weigh-in on {timezone.now():%Y-%m-%d at %H:%M} UTC.",
        "",
        f"participants.csv has all {len(snapshot.people)} people who answered the consent page.",
        "The other tables hold everyone."
        if everyone
        else f"The other tables hold the {len(snapshot.included)} who are included in the analysis.",
        "Test runs, and the answers of people who withdrew, are in no table.",
        "Platform ids are included: take care in sharing."
        if with_ids
        else "Platform ids are left out.",
        "",
        *(note.text for note in material_notes(begun.values() or [snapshot.definition])),
        "codebook.csv describes every column. Files are UTF-8, times are UTC, and lists are JSON.",
        "Text that a spreadsheet would run as a formula has an apostrophe put before it.",
    ]
    return "\n".join(lines) + "\n"
