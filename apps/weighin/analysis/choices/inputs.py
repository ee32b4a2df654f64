"""Reads `choices.csv`."""

from array import array
from collections.abc import Sequence
from itertools import islice

import numpy as np

from weighin.errors import InputError
from weighin.science.arrays import Floats, Integers, natural_order
from weighin.science.choices.analysis import MAX_ATTRIBUTES
from weighin.science.choices.data import Choices
from weighin.tables.numbers import NumberReader
from weighin.tables.reader import Table, clean_id, id_problem, open_table

KEYS = ("participant", "task", "alternative")
CHUNK_ROWS = 500
MAX_PROBLEMS = 10


class _Labels:
    """A column of ids, held as numbers so that millions of rows stay small."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = {}
        self._rows = array("i")

    def extend(self, cells: Sequence[str]) -> None:
        for cell in set(cells).difference(self._codes):
            self._codes[cell] = len(self._codes)
        self._rows.extend(map(self._codes.__getitem__, cells))

    def ranked(self) -> tuple[list[str], Integers]:
        """The labels in order, and each row's index into them."""
        cleaned = [clean_id(cell) for cell in self._codes]
        ranks = {label: rank for rank, label in enumerate(natural_order(cleaned))}
        return list(ranks), np.array([ranks[label] for label in cleaned], np.int32)[
            np.asarray(self._rows)
        ]


def read_choices(name: str, data: bytes) -> Choices:
    table = open_table(name, data, [*KEYS, "chosen"])
    attributes = [column for column in table.columns if column not in (*KEYS, "chosen")]
    _check_attributes(table, attributes)
    numeric = ["chosen", *attributes]
    reader, labels = NumberReader(table, numeric), {key: _Labels() for key in KEYS}
    # One growing buffer each: thousands of small arrays would never be given back to the system.
    remaining, row_numbers, buffer = table.rows(), array("i"), bytearray()
    while chunk := list(islice(remaining, CHUNK_ROWS)):
        numbers, cells = zip(*chunk, strict=True)
        columns = dict(zip(table.columns, zip(*cells, strict=True), strict=True))
        for key in KEYS:
            labels[key].extend(columns[key])
        row_numbers.extend(numbers)
        buffer += np.column_stack(
            [reader.column(key, numbers, columns[key]) for key in numeric]
        ).tobytes()
    if not row_numbers:
        raise InputError(f"{name}: there are no rows under the header. Add two for each task.")
    rows, values = np.asarray(row_numbers), np.frombuffer(buffer).reshape(-1, len(numeric))
    names, codes = zip(*(labels[key].ranked() for key in KEYS), strict=True)
    for key, known, code in zip(KEYS, names, codes, strict=True):
        for rank, label in enumerate(known):
            if problem := id_problem(key, label):
                raise table.problem(rows[code == rank][0], problem)
    if len(odd := np.flatnonzero((values[:, 0] != 0) & (values[:, 0] != 1))):
        raise table.problem(rows[odd[0]], f"“chosen” is {values[odd[0], 0]:g}. Use 1 or 0.")
    order = np.lexsort(codes[::-1])
    _check_pairs(table, rows[order], values[order, 0], names, [code[order] for code in codes])
    first, second = order[::2], order[1::2]
    people = np.array(names[0], dtype=object)[codes[0][first]].tolist()
    return Choices.from_pairs(
        people, values[first, 1:], values[second, 1:], values[first, 0], attributes
    )


def _check_attributes(table: Table, attributes: list[str]) -> None:
    header = table.header[0]
    if not 1 <= len(attributes) <= MAX_ATTRIBUTES:
        raise table.problem(
            header,
            f"there are {len(attributes)} attribute columns. After “chosen”, give between 1 and "
            f"{MAX_ATTRIBUTES} numeric columns that describe the alternatives.",
        )
    taken = {
        "segment",
        "random_responder",
        "cluster",
        "finite",
        *(f"{name}_sd" for name in attributes),
    }
    if clash := next((name for name in attributes if name in taken), None):
        raise table.problem(header, f"the results need “{clash}” as a column name. Rename yours.")


def _check_pairs(
    table: Table, rows: Integers, chosen: Floats, names: Sequence[list[str]], codes: list[Integers]
) -> None:
    """Every array is sorted by participant, task and alternative."""
    person, task, alternative = codes
    starts = np.flatnonzero(np.r_[True, (np.diff(person) != 0) | (np.diff(task) != 0)])
    sizes, picks = np.diff(np.r_[starts, len(rows)]), np.add.reduceat(chosen, starts)
    twins = alternative[starts] == alternative[starts + sizes - 1]
    bad = np.flatnonzero((sizes != 2) | (picks != 1) | twins)
    messages = []
    for index in bad[np.argsort(rows[starts[bad]])][:MAX_PROBLEMS]:
        start, size = starts[index], sizes[index]
        if size == 1:
            cause = "has only one row. Add the other alternative, or remove this row"
        elif len(set(alternative[start : start + size])) < size:
            cause = "lists an alternative twice. Remove the duplicate, or renumber the task"
        elif size > 2:
            cause = f"has {size} alternatives. Only choices between two can be analysed"
        else:
            cause = f"has {'both' if picks[index] else 'neither of its'} alternatives chosen. Mark exactly one with 1"
        where = ", ".join(map(str, sorted(rows[start : start + size])[:5]))
        messages.append(
            f"{table.name}, row{'s' * int(size > 1)} {where}: task {names[1][task[start]]} of "
            f"participant {names[0][person[start]]} {cause}."
        )
    if len(bad) > MAX_PROBLEMS:
        messages.append(f"{len(bad) - MAX_PROBLEMS} more tasks have such problems.")
    if messages:
        raise InputError("\n".join(messages))
