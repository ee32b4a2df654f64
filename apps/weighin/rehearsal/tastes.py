"""Reads the true utilities that a rehearsal's participants are to have."""

from collections.abc import Sequence

from weighin.errors import InputError
from weighin.platforms.submissions import MAX_ID_LENGTH
from weighin.tables.numbers import NumberReader
from weighin.tables.reader import open_table


def read_tastes(name: str, data: bytes, metrics: Sequence[str]) -> dict[str, dict[str, float]]:
    table = open_table(name, data, ["participant", *metrics])
    numbers = NumberReader(table, metrics)
    tastes: dict[str, dict[str, float]] = {}
    for row, record in table.records():
        person = table.id_in(row, "participant", record["participant"])
        if not 0 < len(person) <= MAX_ID_LENGTH or not person.isprintable() or person in tastes:
            raise table.problem(
                row, f"give each row its own “participant”, of up to {MAX_ID_LENGTH} characters."
            )
        tastes[person] = {metric: numbers.cell(metric, row, record[metric]) for metric in metrics}
    if not tastes:
        raise InputError(f"{name}: there are no rows under the header. Add one per participant.")
    return tastes
