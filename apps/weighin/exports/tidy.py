"""The tables of an export, each with its columns described for the codebook."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from weighin.errors import InputError, suggest
from weighin.exports.formats import as_csv, as_workbook
from weighin.exports.labelled import as_spss
from weighin.exports.scoring import Scoring
from weighin.exports.snapshot import Person, Snapshot
from weighin.exports.table import Tidy, as_json
from weighin.fieldwork.exclusion import REASONS
from weighin.fieldwork.models import FLAGS, Outcome
from weighin.science.work import Progress, ignore_progress
from weighin.steps.base import CONDITION, Column, Json
from weighin.studies.materials import material_notes
from weighin.tables.folder import Files

FORMATS = {"csv": "CSV", "xlsx": "Excel", "spss": "SPSS"}
"""Each format's key and name."""
_FORMAT_NOTES = {
    "csv": "Text that a spreadsheet would run as a formula has an apostrophe put before it.",
    "xlsx": "data.xlsx has a sheet for each table. One that Excel cannot hold is a CSV file beside it.",
    "spss": "Categories are numbers with labels, and each option of a list also has a 0/1 variable.\n"
    "SPSS limits the length of labels: one that ends in … is whole in the codebook.",
}
SIGNATURE = "Exported by Weigh-in"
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


def _cell(answer: object) -> object:
    return as_json(answer) if isinstance(answer, list) else answer


def participants_table(snapshot: Snapshot, *, with_ids: bool) -> Tidy:
    factors = {
        name: Column(name, "Their level of this factor", "category", dict.fromkeys(levels, ""))
        for definition in snapshot.definitions[::-1]
        for name, levels in definition.factors.items()
    }
    scoring = Scoring(snapshot.definition)
    answers = factors | snapshot.columns | scoring.columns

    def rows() -> Iterator[list[object]]:
        platform_ids = snapshot.platform_ids(snapshot.people)
        for person, known in snapshot.known(snapshot.people):
            ended = person.status not in (Outcome.IN_PROGRESS, Outcome.ABANDONED)
            flags = person.flags
            ids = next(platform_ids) if with_ids else None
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
                as_json([":".join(filter(None, flag)) for flag in flags]) if flags else None,
                sum(name == "failed_check" for name, _ in flags),
                person.captcha_score,
                person.source,
                person.overruled,
                *((*ids[:2], as_json(ids[2])) if ids else ()),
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
        for one in timings:
            order = None if (shown := one.order) is None else as_json(shown)
            yield [person.number, one.step, one.page + 1, one.seconds, one.answered_at, order]


def _tables(snapshot: Snapshot, *, everyone: bool, with_ids: bool) -> list[Tidy]:
    people = snapshot.people if everyone else snapshot.included
    tables = [participants_table(snapshot, with_ids=with_ids)]
    tables += [trial_table(snapshot, name, people) for name in snapshot.trial_tables]
    tables += [groups_table(snapshot, people)] * bool(snapshot.definition.groups)
    tables += [scores_table(snapshot, people)] * bool(snapshot.definition.scales)
    tables += [demographics_table(snapshot, people)] * bool(snapshot.definition.demographics)
    tables += [imported_table(snapshot, people)] * bool(
        with_ids and snapshot.study.imported_columns
    )
    return [*tables, Tidy("pages", PAGES, _page_rows(snapshot, people))]


def watched(
    snapshot: Snapshot, table: Tidy, progress: Progress, place: int, total: int
) -> Iterator[Sequence[Any]]:
    """The rows of one of `total` tables, with progress, and an error if any have gone missing."""
    rows, reported = iter(table.rows), -1.0
    while batch := list(islice(rows, 1000)):
        share = round(batch[0][0] / snapshot.people[-1].number, 2)
        # A job's progress is a write to the database, which participants would queue behind.
        if share > reported:
            progress((place + share) / total, f"Reading {table.name}")
            reported = share
        yield from batch
    snapshot.confirm_whole()


def export_files(
    snapshot: Snapshot,
    *,
    everyone: bool = False,
    with_ids: bool = False,
    format: str = "csv",
    progress: Progress = ignore_progress,
) -> Files:
    """Nothing is read until the files are."""
    if format not in FORMATS:
        raise InputError(f"“{format}” is not a format. {suggest(format, FORMATS)}")
    tables = _tables(snapshot, everyone=everyone, with_ids=with_ids)

    readme = _readme(snapshot, everyone=everyone, with_ids=with_ids, format=format)
    write: dict[str, Callable[[Sequence[Tidy]], Files]] = {
        "csv": as_csv,
        "xlsx": lambda tables: as_workbook(tables, readme),
        "spss": as_spss,
    }
    files = write[format](
        [
            one._replace(rows=watched(snapshot, one, progress, at, len(tables)))
            for at, one in enumerate(tables)
        ]
    )
    return chain([("README.txt", [readme.encode()])], files)


def export_in_words(*, everyone: bool, with_ids: bool, format: str) -> str:
    """For the study's log."""
    extras = [f" as {FORMATS[format]}" * (format != "csv"), ", with excluded people" * everyone]
    return "".join(["data", *extras, ", with platform ids" * with_ids])


def _readme(snapshot: Snapshot, *, everyone: bool, with_ids: bool, format: str) -> str:
    study = snapshot.study
    begun = {person.digest: person.definition for person in snapshot.people}
    lines = [
        *["REHEARSAL: every participant in this export is simulated.", ""]
        * bool(study.rehearsal_of_id),
        f"{snapshot.definition.title} ({study.slug})",
        f"{SIGNATURE} on {snapshot.taken_at:%Y-%m-%d at %H:%M} UTC.",
        "",
        f"The participants table has all {len(snapshot.people)} people who answered the consent page.",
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
        _FORMAT_NOTES[format],
    ]
    return "\n".join(lines) + "\n"
