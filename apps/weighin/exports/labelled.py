"""Tidy tables as SPSS expects them: categories as labelled numbers, and a variable per option."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from weighin.exports.table import CODEBOOK, CODEBOOK_HEADER, Tidy, as_json
from weighin.steps.base import Column
from weighin.tables.folder import Files
from weighin.tables.sav import MAX_TEXT_BYTES, Variable, legal_names, sav_chunks
from weighin.tables.spool import Spool
from weighin.tables.writer import csv_chunks

PART_LENGTH = MAX_TEXT_BYTES // 4
"""Characters that fit one variable, however many bytes each takes."""
MOST_CATEGORIES = 10_000


class Recoded(NamedTuple):
    variable: Variable
    convert: Callable[[Any], object] | None = None


def as_spss(tables: Sequence[Tidy]) -> Files:
    entries = []
    for table in tables:
        # The file begins with its number of rows and the width of each text.
        rows = Spool(table.rows)
        sources = [
            (place, recoded)
            for place, column in enumerate(table.columns)
            for recoded in _recoded(column, partial(_values, rows, place))
        ]
        names = legal_names(recoded.variable.name for _, recoded in sources)
        variables = [
            recoded.variable._replace(name=name)
            for name, (_, recoded) in zip(names, sources, strict=True)
        ]
        file = f"{table.name}.sav"
        entries += [
            [file, name, label, kind, as_json(labels) if labels else None, table.name]
            for name, label, kind, labels, _ in variables
        ]
        yield file, sav_chunks(table.name, variables, _converted(rows, sources), rows.count)
    yield CODEBOOK, csv_chunks(CODEBOOK_HEADER, entries)


def _values(rows: Spool[Sequence[Any]], place: int) -> Iterator[str]:
    return (str(row[place]) for row in rows.items() if row[place] not in (None, ""))


def _converted(
    rows: Spool[Sequence[Any]], sources: Sequence[tuple[int, Recoded]]
) -> Iterator[Sequence[object]]:
    for batch in range(len(rows)):
        columns = list(zip(*rows[batch], strict=True))
        converted = (
            map(convert, columns[place]) if convert else columns[place]
            for place, (_, convert) in sources
        )
        yield from zip(*converted, strict=True)


def _recoded(column: Column, values: Callable[[], Iterator[str]]) -> Iterator[Recoded]:
    name, wording, kind, codes = column
    if kind == "time":
        yield Recoded(Variable(name, wording, kind))
    elif (kind == "integer" or kind == "number") and all(code.isdecimal() for code in codes):
        labels = {int(code): label for code, label in codes.items()}
        yield Recoded(Variable(name, wording, kind, labels))
    elif kind == "category" and len(found := set(values())) <= MOST_CATEGORIES:
        ordered = [*codes, *sorted(found - codes.keys())]
        numbers = {code: number for number, code in enumerate(ordered, start=1)}
        labels = {number: codes.get(code) or code for code, number in numbers.items()}
        yield Recoded(
            Variable(name, wording, "integer", labels), lambda one: numbers.get(_text(one))
        )
    else:
        yield from _texts(column, values)
    if kind == "list":
        for number, (code, label) in enumerate(codes.items(), start=1):
            option = Variable(
                f"{name}.{number}", f"{label} ({wording})", "integer", {0: "no", 1: "yes"}
            )
            yield Recoded(option, partial(_flagged if name == "flags" else _ticked, code))


def _texts(column: Column, values: Callable[[], Iterator[str]]) -> Iterator[Recoded]:
    """A text too long for one variable runs on into more."""
    width = max((len(value.encode()) for value in values()), default=1)
    if width <= MAX_TEXT_BYTES:
        yield Recoded(Variable(column.name, column.wording, "text", width=width), _text)
        return
    for part, start in enumerate(range(0, max(map(len, values())), PART_LENGTH), start=1):
        name, label = f"{column.name}.part{part}", f"Part {part} of: {column.wording}"
        yield Recoded(Variable(name, label, "text", width=4 * PART_LENGTH), partial(_part, start))


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _part(start: int, value: object) -> str:
    return _text(value)[start : start + PART_LENGTH]


def _ticked(code: str, listed: str | None) -> bool | None:
    return None if listed is None else code in json.loads(listed)


def _flagged(name: str, listed: str | None) -> bool:
    return any(flag.partition(":")[0] == name for flag in json.loads(listed or "[]"))
