"""How an uploaded table was read: its counts and first rows, for a preview."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from math import inf
from typing import NamedTuple

from weighin.analysis.attributes import read_attributes
from weighin.analysis.choices.inputs import read_choices
from weighin.analysis.conditions.inputs import RELIANCE_COLUMNS, read_scores, read_trials
from weighin.analysis.of_files import File
from weighin.analysis.stimuli.corpus import Corpus
from weighin.analysis.wording import counted, people
from weighin.platforms.submissions import STATUS_LABELS, Reported
from weighin.steps.labelling import Labelling
from weighin.studies.definition import Definition
from weighin.tables.reader import open_table

SHOWN_ROWS = 5
SHOWN_COLUMNS = 40
SHOWN_CHARACTERS = 300


class Reading(NamedTuple):
    summary: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def _reading(
    summary: str, header: Sequence[str], rows: Iterable[Sequence[object]], most: int = SHOWN_ROWS
) -> Reading:
    shown = [[_shown(cell) for cell in row[:SHOWN_COLUMNS]] for row in islice(rows, most)]
    return Reading(summary, header[:SHOWN_COLUMNS], shown)


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:z.7g}"
    text = "missing" if cell is None else str(cell)
    return text[:SHOWN_CHARACTERS] + "…" * (len(text) > SHOWN_CHARACTERS)


def _tally(values: Iterable[str]) -> str:
    counts = Counter(values).most_common()
    listed = ", ".join(f"{count:,} “{_shown(value)}”" for value, count in counts[:SHOWN_COLUMNS])
    return listed + ", …" * (len(counts) > SHOWN_COLUMNS)


def _by_person(
    name: str, participants: Sequence[str], columns: Mapping[str, Sequence[object]]
) -> Reading:
    known = [
        row
        for row in zip(participants, *columns.values(), strict=True)
        if any(cell is not None for cell in row[1:])
    ]
    summary = (
        f"{name}: {counted(len(columns), 'column')}, with values for {len(known):,} of "
        f"{people(len(participants))}."
    )
    return _reading(summary, ["participant", *columns], known)


def of_choice_files(files: Mapping[str, File]) -> list[Reading]:
    choices = read_choices(*files["choices"])
    tasks = zip(choices.person, choices.chose_first, choices.differences, strict=True)
    summary = (
        f"{files['choices'][0]}: {counted(len(choices.person), 'task')} by "
        f"{people(len(choices.participants))}, with {counted(len(choices.attributes), 'attribute')}. "
        "Each number is the chosen alternative's minus the other's."
    )
    rows = (
        [choices.participants[person], "first" if first else "second", *gaps]
        for person, first, gaps in tasks
    )
    readings = [_reading(summary, ["participant", "chosen", *choices.attributes], rows)]
    if file := files.get("attributes"):
        attributes = read_attributes(*file, choices.participants)
        readings.append(_by_person(file[0], choices.participants, attributes))
    return readings


def of_reliance_files(files: Mapping[str, File]) -> list[Reading]:
    conditions = read_trials(*files["reliance"]).conditions
    table, participants = open_table(*files["reliance"], RELIANCE_COLUMNS), list(conditions)
    groups = f": {_tally(conditions.values())}" if any(conditions.values()) else ""
    summary = (
        f"{table.name}: {counted(sum(1 for _ in table.rows()), 'trial')} by "
        f"{people(len(participants))}{groups}."
    )
    rows = ([record[column] for column in RELIANCE_COLUMNS] for _, record in table.records())
    readings = [_reading(summary, RELIANCE_COLUMNS, rows)]
    if file := files.get("scores"):
        scores = read_scores(*file).values
        columns = {name: [*map(given.get, participants)] for name, given in scores.items()}
        readings.append(_by_person(file[0], participants, columns))
    if file := files.get("demographics"):
        attributes = read_attributes(*file, participants, inf)
        readings.append(_by_person(file[0], participants, attributes))
    return readings


def of_platform_table(name: str, reports: Sequence[Reported]) -> Reading:
    statuses = [STATUS_LABELS[report.status] for report in reports]
    columns = list(dict.fromkeys(key for one in reports[:SHOWN_ROWS] for key in one.attributes))
    rows = (
        [one.external_id, one.submission_id, status, one.code, *map(one.attributes.get, columns)]
        for one, status in zip(reports, statuses, strict=True)
    )
    summary = f"{name}: {counted(len(reports), 'submission')}: {_tally(statuses)}."
    return _reading(summary, ["id", "submission", "status", "code", *columns], rows)


def of_corpus(name: str, corpus: Corpus) -> Reading:
    labels = [corpus.names[label] for label in corpus.labels]
    summary = f"{name}: {counted(len(labels), 'text')}: {_tally(labels)}."
    return _reading(summary, ["text", "label"], zip(corpus.texts, labels, strict=True))


def of_study_table(definition: Definition, role: str) -> Reading:
    """`role` is `stimuli` or a scale's name."""
    if role == "stimuli" and (step := definition.step_of_type(Labelling)):
        return _of_stimuli(step)
    scale = definition.scales[role]
    rows = (
        [place, definition.columns[item].wording, "yes" if item in scale.reversed else "no"]
        for place, item in enumerate(scale.items, start=1)
    )
    # All of them: an item under the wrong number would be scored the wrong way round.
    count = len(scale.items)
    return _reading(f"{counted(count, 'item')}.", ["item", "text", "reversed"], rows, count)


def _of_stimuli(step: Labelling) -> Reading:
    stimuli = step.stimuli
    items = [(subset, item) for subset, own in stimuli.subsets.items() for item in own]
    summary = (
        f"{counted(len(items), 'text')} in {counted(len(stimuli.subsets), 'subset')}, with verdicts "
        f"of {counted(len(stimuli.systems), 'system')}: {_tally(item.truth for _, item in items)}."
    )
    rows = (
        [
            *(subset, item.text, item.truth, system, verdict.prediction),
            " ".join(item.text[start:end] for start, end in verdict.faithful),
        ]
        for subset, item in items
        for system, verdict in item.verdicts.items()
    )
    header = ["subset", "text", "truth", "system", "prediction", "highlights"]
    return _reading(summary, header, rows)
