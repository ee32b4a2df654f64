"""Reads `reliance.csv` and a table of scores."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weighin.analysis.attributes import rows_by_participant
from weighin.errors import InputError
from weighin.science.arrays import Booleans
from weighin.science.reliance import Reliance, count_reliance
from weighin.tables.numbers import NumberReader
from weighin.tables.reader import MISSING, Table, clean_id, id_problem, open_table, usual_spellings

LABELS = ("truth", "advice", "initial", "final")
RELIANCE_COLUMNS = ("participant", "condition", "item", *LABELS)
MAX_SCORES = 30


class Trials(NamedTuple):
    reliance: Reliance
    conditions: dict[str, str]
    """By participant."""


class Scores(NamedTuple):
    values: dict[str, dict[str, float]]
    """By score, then participant."""
    conditions: dict[str, str]
    """By participant. Empty if the table has no such column."""


def read_trials(name: str, data: bytes) -> Trials:
    table = open_table(name, data, RELIANCE_COLUMNS)
    places = [table.columns.index(column) for column in RELIANCE_COLUMNS]
    rows: list[int] = []
    columns: list[list[str]] = [[] for _ in places]
    cleaned: dict[str, str] = {}
    for row, cells in table.rows():
        rows.append(row)
        for column, place in zip(columns, places, strict=True):
            cell = cells[place]
            column.append(cleaned.get(cell) or cleaned.setdefault(cell, clean_id(cell)))
    if not rows:
        raise InputError(f"{name}: there are no rows under the header. Add one for each trial.")
    people, conditions, items, *labels = columns
    for heading, column in zip(RELIANCE_COLUMNS, columns, strict=True):
        # A study without factors has one condition, with no name.
        if "" in column and (heading != "condition" or any(column)):
            raise table.problem(
                rows[column.index("")], f"“{heading}” is empty. Fill it in, or remove the row."
            )
    for heading, column in (("participant", people), ("item", items)):
        for label in dict.fromkeys(column):
            if problem := id_problem(heading, label):
                raise table.problem(rows[column.index(label)], problem)
    condition_of: dict[str, str] = {}
    seen: dict[tuple[str, str], int] = {}
    for row, person, condition, item in zip(
        rows, people, usual_spellings(conditions), items, strict=True
    ):
        if condition_of.setdefault(person, condition) != condition:
            raise table.problem(
                row,
                f"participant “{person}” is in both “{condition_of[person]}” and “{condition}”. "
                "The tests need one condition a person; if these are two people, give them different ids.",
            )
        if (earlier := seen.setdefault((person, item), row)) != row:
            raise table.problem(
                row,
                f"participant “{person}” has item “{item}” in row {earlier} too. Remove one, or number them apart.",
            )
    return Trials(count_reliance(people, *_two_labels(table, rows, labels)), condition_of)


def _two_labels(table: Table, rows: Sequence[int], columns: Sequence[list[str]]) -> list[Booleans]:
    counts = Counter[str]()
    for column in columns:
        counts.update(column)
    folded = {label: label.casefold() for label in counts}
    totals = Counter[str]()
    for label, count in counts.items():
        totals[folded[label]] += count * (folded[label] not in MISSING)
    two = [label for label, count in totals.most_common(2) if count]
    for heading, column in zip(LABELS, columns, strict=True):
        if odd := {label for label in set(column) if folded[label] not in two}:
            place = next(place for place, label in enumerate(column) if label in odd)
            raise table.problem(
                rows[place],
                f"“{column[place][:40]}” in “{heading}” is not one of the two labels ({', '.join(two)}). "
                "Use the same two in truth, advice, initial and final.",
            )
    return [np.array([folded[label] == two[0] for label in column]) for column in columns]


def read_scores(name: str, data: bytes, most: float = MAX_SCORES) -> Scores:
    table = open_table(name, data, ["participant"])
    names = [column for column in table.columns if column not in ("participant", "condition")]
    if not 1 <= len(names) <= most:
        raise table.problem(
            table.header[0], f"give from 1 to {most} columns of scores after “participant”."
        )
    reader, rows = NumberReader(table, names), rows_by_participant(table)
    values = {
        column: {
            person: reader.cell(column, row, record[column])
            for person, (row, record) in rows.items()
            if record[column].casefold() not in MISSING
        }
        for column in names
    }
    if "condition" not in table.columns:
        return Scores(values, {})
    conditions = usual_spellings([clean_id(record["condition"]) for _, record in rows.values()])
    return Scores(values, dict(zip(rows, conditions, strict=True)))
