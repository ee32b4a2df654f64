"""Reads a study into the files of a replication bundle, which is all that its analysis sees."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from weighin.analysis.attributes import MAX_VALUES
from weighin.analysis.bundle import MANIFEST, Manifest, readme
from weighin.analysis.document import versions
from weighin.analysis.pooling import pooled_versions
from weighin.analysis.questions import Asked
from weighin.analysis.ranking.shortlist import SHORTLIST
from weighin.analysis.settings import DEPARTURES, SHORT_DIGEST, rules_of
from weighin.exports import tidy
from weighin.exports.scoring import Scoring
from weighin.exports.shareable import shareable_files
from weighin.exports.snapshot import Person, Snapshot
from weighin.exports.table import CODEBOOK, CODEBOOK_HEADER, Tidy
from weighin.fieldwork.counts import attrition
from weighin.science.work import Progress
from weighin.steps.base import Column, Json
from weighin.steps.model_choice import ModelChoice
from weighin.studies.definition import Definition
from weighin.studies.materials import material_notes
from weighin.studies.models import CandidateModels, Study
from weighin.tables.folder import Files
from weighin.tables.reader import MISSING
from weighin.tables.writer import csv_chunks

NOT_ADMITTED = ("no_consent", "not_admitted", "withdrawn")
WITHOUT_EXCLUSIONS = "_without_exclusions"
TYPED = "answered"
TOSS_UPS = (
    "The held-out tasks were adaptive, so near toss-ups, which lowers every prediction score."
)


def bundle_files(study: Study, settings: Json, progress: Progress) -> Files:
    progress(0, "Applying the exclusion rules")
    rules = rules_of(study, settings)
    snapshot = Snapshot(study, rules, settings.get("versions"))
    groups, cautions = _groups(snapshot)
    adaptive = _adaptive_steps(snapshot)
    cautions += [TOSS_UPS] * any(step.random_tasks < 2 for step in adaptive)
    tables, filled = [*_tables(snapshot), *groups], []
    for place, table in enumerate(tables):
        rows = tidy.watched(snapshot, table, progress, place, len(tables))
        if (first := next(rows, None)) is not None:
            filled.append(table)
            yield f"data/{table.name}.csv", csv_chunks(table.header, chain([first], rows))
    entries = (row for table in filled for row in table.described(f"{table.name}.csv"))
    yield f"data/{CODEBOOK}", csv_chunks(CODEBOOK_HEADER, entries)

    assert study.version is not None
    digests = {study.version.digest, *(person.digest for person in snapshot.people)}
    for version in study.versions.filter(digest__in=digests).order_by("pk"):
        for name, content in shareable_files(version).items():
            yield f"study/{version.digest[:SHORT_DIGEST]}/{name}", [content]

    definition, pooled = snapshot.definition, pooled_versions(snapshot)
    begun = {person.digest: person.definition for person in snapshot.included}
    fates = Counter((one.status, one.exclusion, one.condition) for one in snapshot.people)
    ranked = CandidateModels.objects.filter(study=study).first()
    if ranked:
        yield SHORTLIST, [ranked.content.encode()]
    manifest = Manifest(
        title=definition.title,
        rehearsal=bool(study.rehearsal_of_id),
        taken_at=f"{snapshot.taken_at:%Y-%m-%d %H:%M} UTC",
        segments=settings["segments"],
        seed=settings["seed"],
        departures={key: settings[key] for key in DEPARTURES if key in settings},
        exclusions=rules.model_dump(mode="json"),
        libraries=versions(),
        newest_version=study.version.digest,
        study_versions=pooled,
        tables=[table.name for table in filled],
        funnel=snapshot.funnel(),
        attrition=attrition(definition.conditions, fates),
        factors=definition.factors,
        scores={one.name: (one.title, one.featured) for _, one in Scoring(definition).parts},
        questions=_questions(snapshot, [begun[one.digest] for one in pooled if one.included]),
        materials=material_notes(begun.values()),
        cautions=cautions,
        ranks_models=bool(ranked),
        adaptive=bool(adaptive),
    )
    yield MANIFEST, [manifest.model_dump_json(indent=2).encode()]
    yield "README.txt", [readme(manifest).encode()]


def _tables(snapshot: Snapshot) -> Iterator[Tidy]:
    included, definition = snapshot.included, snapshot.definition
    yield _without_typed_answers(snapshot, tidy.participants_table(snapshot, with_ids=False))
    if "choices" in snapshot.trial_tables:
        yield tidy.trial_table(snapshot, "choices", included)
    if compared := list(_compared(snapshot, included)):
        yield from compared
        yield _demographics(snapshot)
    admitted = [person for person in snapshot.people if person.exclusion not in NOT_ADMITTED]
    if len(admitted) > len(included):
        for table in _compared(snapshot, admitted):
            yield table._replace(name=table.name + WITHOUT_EXCLUSIONS)
    if definition.scales:
        yield _ratings(snapshot)


def _compared(snapshot: Snapshot, people: Sequence[Person]) -> Iterator[Tidy]:
    if "reliance" in snapshot.trial_tables:
        yield tidy.trial_table(snapshot, "reliance", people)
    if snapshot.definition.scales:
        yield tidy.scores_table(snapshot, people)


def _without_typed_answers(snapshot: Snapshot, table: Tidy) -> Tidy:
    """People type names and platform ids into any box."""
    typed = [one.type == "text" and one.name in snapshot.columns for one in table.columns]
    columns = [
        column._replace(codes={TYPED: "They typed something"}) if hidden else column
        for column, hidden in zip(table.columns, typed, strict=True)
    ]
    rows = (
        [
            TYPED if hidden and cell is not None else cell
            for cell, hidden in zip(row, typed, strict=True)
        ]
        for row in table.rows
    )
    return Tidy(table.name, columns, rows)


def _demographics(snapshot: Snapshot) -> Tidy:
    table = _without_typed_answers(snapshot, tidy.demographics_table(snapshot, snapshot.included))
    sources = snapshot.definition.sources
    if len(sources) == 1 and not any(source.id_name for source in sources.values()):
        return table
    name = "arrived.by" if "arrived" in table.header else "arrived"
    rows = ([*row, _arrival(one)] for row, one in zip(table.rows, snapshot.included, strict=True))
    return Tidy(table.name, [*table.columns, Column(name, "How they came", "category")], rows)


def _arrival(person: Person) -> str:
    source = person.definition.sources[person.source]
    plain = source.name == "none" or (source.id_name and not person.identified)
    return "by a plain link" if plain else f"from {source.title}"


def _ratings(snapshot: Snapshot) -> Tidy:
    parts = Scoring(snapshot.definition).parts
    columns = [
        Column(f"{score.name}.{item}", f"{item}, as it counts towards {score.name}", "number")
        for _, score in parts
        for item in score.items
    ]
    rows = (
        [
            person.number,
            *chain(*(Scoring.ratings(*part, person.definition, known) for part in parts)),
        ]
        for person, known in snapshot.known(snapshot.included)
    )
    return Tidy("ratings", [tidy.PARTICIPANT, *columns], rows)


def _adaptive_steps(snapshot: Snapshot) -> list[ModelChoice]:
    begun = {person.digest: person.definition for person in snapshot.included}
    return [step for one in begun.values() if (step := one.step_of_type(ModelChoice)) and step.plan]


def _groups(snapshot: Snapshot) -> tuple[list[Tidy], list[str]]:
    """The lift table's attributes, and a caution for each that has too many values for it."""
    if not (snapshot.definition.groups and "choices" in snapshot.trial_tables):
        return [], []
    table = tidy.groups_table(snapshot, snapshot.included)
    rows = list(table.rows)
    kept, cautions = [0], []
    for place, name in enumerate(table.header[1:], start=1):
        count = len({" ".join((row[place] or "").casefold().split()) for row in rows} - MISSING)
        if count <= MAX_VALUES:
            kept.append(place)
        else:
            cautions.append(
                f"“{name}” has {count:,} different values, so it is left out of the lifts. "
                "Merge them into a few groups, under “groups” in the study."
            )
    columns = [table.columns[place] for place in kept]
    return [Tidy(table.name, columns, ([row[at] for at in kept] for row in rows))], cautions


def _questions(snapshot: Snapshot, oldest_first: Sequence[Definition]) -> list[Asked]:
    """In the words of the newest version that an included person saw."""
    asked: dict[str, Asked] = {}
    for definition in oldest_first[::-1]:
        for step in definition.steps:
            for own in step.columns():
                earlier = asked.setdefault(own.name, Asked(step.title, own))
                column = earlier.column._replace(
                    type=snapshot.columns[own.name].type,
                    codes={**earlier.column.codes, **own.codes, **earlier.column.codes},
                )
                asked[own.name] = earlier._replace(column=column)
    return list(asked.values())
