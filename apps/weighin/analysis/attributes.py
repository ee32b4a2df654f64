"""Reads a table with one row per participant."""

from collections.abc import Sequence

from weighin.errors import InputError
from weighin.tables.reader import (
    FORMULA_ERRORS,
    MISSING,
    Table,
    clean_id,
    open_table,
    usual_spellings,
)

MAX_VALUES = 300


def rows_by_participant(table: Table) -> dict[str, tuple[int, dict[str, str]]]:
    rows: dict[str, tuple[int, dict[str, str]]] = {}
    for row, record in table.records():
        person = table.id_in(row, "participant", record.pop("participant"))
        for error in FORMULA_ERRORS.intersection(record.values()):
            raise table.problem(row, f"a formula gave “{error}”. Correct it, or empty the cell.")
        if rows.setdefault(person, (row, record))[1] != record:
            raise table.problem(row, f"participant “{person}” has an earlier row. Keep one.")
    return rows


def read_attributes(
    name: str, data: bytes, participants: Sequence[str], most_values: float = MAX_VALUES
) -> dict[str, list[str | None]]:
    """Each attribute's value for each of `participants`. Rows about other people are passed over."""
    table = open_table(name, data, ["participant"])
    rows = rows_by_participant(table)
    if rows.keys().isdisjoint(participants):
        raise InputError(
            f"{name}: none of its participants is in the other file, where one is called "
            f"“{participants[0]}”. Use the same ids in both."
        )
    attributes: dict[str, list[str | None]] = {}
    for column in table.columns:
        if column != "participant":
            cells = usual_spellings(
                [
                    clean_id(rows[person][1][column]) if person in rows else ""
                    for person in participants
                ]
            )
            attributes[column] = [None if cell.casefold() in MISSING else cell for cell in cells]
            if (count := len(set(attributes[column]) - {None})) > most_values:
                raise table.problem(
                    table.header[0],
                    f"“{column}” has {count} different values. Merge them into a few groups.",
                )
    return attributes
