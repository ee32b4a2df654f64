"""Writes CSV that R, pandas and spreadsheets all read as it was meant."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice

_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?!\d+(?:\.\d+)?\Z))")
_PLAIN = {int, type(None)}


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if value != value else repr(float(value))
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, bool):
        return int(value)
    return value.isoformat(timespec="milliseconds") if isinstance(value, datetime) else value


def _column(values: Sequence[object]) -> Iterable[object]:
    kinds = set(map(type, values))
    if kinds <= _PLAIN:
        return values
    # Texts and metrics repeat. Zero is left out, since 0.0 and -0.0 would be one key.
    if kinds in ({str}, {float}):
        cells = {value: _cell(value) for value in set(values) if value}
        return map(cells.get, values, values)
    return map(_cell, values)


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """UTF-8, a few thousand rows at a time. None and NaN become empty cells."""
    remaining = iter(rows)
    batch: Sequence[Sequence[object]] = [header]
    while batch:
        text = io.StringIO()
        # The longest tables hold only whole numbers, which need no care.
        if not set(map(type, chain.from_iterable(batch))) <= _PLAIN:
            batch = list(zip(*map(_column, zip(*batch, strict=True)), strict=True))
        csv.writer(text).writerows(batch)
        yield text.getvalue().encode()
        batch = list(islice(remaining, 2000))


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    return b"".join(csv_chunks(header, rows))
