"""Numbers in table cells, with either decimal mark."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from weighin.tables.reader import Table, clean_cell

LARGEST = 1e100
SAMPLED_ROWS = 2000
# Excel saves TRUE and FALSE in its own language.
WORDS = {
    **dict.fromkeys(
        ("true", "yes", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"), 1.0
    ),
    **dict.fromkeys(("false", "no", "falsch", "faux", "falso", "onwaar"), 0.0),
}
_SPELLINGS = {
    ".": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d*)?(?:e[+-]?\d+)?", re.ASCII),
    ",": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e[+-]?\d+)?", re.ASCII),
}
_TIDY = str.maketrans("−－．，０１２３４５６７８９", "--.,0123456789", "\u00a0\u202f'’$€£")


def _readings(cell: str) -> dict[str, float]:
    """What the cell means under each decimal mark that fits it."""
    text = re.sub(r"(?<=\d) (?=\d{3}\b)", "", cell.strip().casefold().translate(_TIDY))
    if text in WORDS:
        return dict.fromkeys(_SPELLINGS, WORDS[text])
    divisor, text = (100, text[:-1].strip()) if text.endswith("%") else (1, text)
    return {
        mark: float(text.replace("." if mark == "," else ",", "").replace(",", ".")) / divisor
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text) and re.match(r"[^e]*\d", text)
    }


class NumberReader:
    """Reads a table's numeric columns. The clear cases among them settle what `1,234` means."""

    def __init__(self, table: Table, columns: Sequence[str]) -> None:
        self.table = table
        places = [table.columns.index(column) for column in columns]
        rows = [cells for _, cells in islice(table.rows(), SAMPLED_ROWS)]
        sample = {cells[at].strip() for cells in rows for at in places}
        # Where the comma is not the separator it may be the decimal mark, and 1.250 may be 1250.
        self.suspects_points = table.separator in (";", "\t", "|")
        self.mark = ""
        if any("," in cell or (self.suspects_points and "." in cell) for cell in sample):
            marks = {mark for cell in sample if len(fits := _readings(cell)) == 1 for mark in fits}
            self.mark = marks.pop() if len(marks) == 1 else ""
        self.plain = self.mark == "." or not (self.mark or self.suspects_points)

    def column(self, name: str, rows: Sequence[int], cells: Sequence[str]) -> NDArray[np.float64]:
        joined = "".join(cells)
        if (self.plain or "." not in joined) and "_" not in joined:
            try:
                values = np.fromiter(map(float, cells), float, len(cells))
                if (np.abs(values) < LARGEST).all():
                    return values
            except ValueError:
                pass
        return np.array([self.cell(name, row, cell) for row, cell in zip(rows, cells, strict=True)])

    def _unsettled(self, cell: str) -> bool:
        if self.mark == "," and not self.table.separator:
            # A sheet's real numbers come with a point and no last zero, whatever its text cells use.
            return "." in cell and not cell.endswith("0")
        return not self.mark and ("," in cell or self.suspects_points)

    def cell(self, name: str, row: int, cell: str) -> float:
        readings = _readings(cell)
        shown = clean_cell(cell)[:40]
        if not shown:
            raise self.table.problem(row, f"“{name}” is empty. Enter a number.")
        if len(set(readings.values())) > 1 and self._unsettled(shown):
            small, large = sorted(readings.values(), key=abs)
            raise self.table.problem(
                row,
                f"“{shown}” in “{name}” could be {small:g} or {large:g}. "
                "Save the file with commas between cells, a decimal point and no thousands separators.",
            )
        value = readings.get(self.mark, next(iter(readings.values()), np.nan))
        if not abs(value) < LARGEST:
            raise self.table.problem(
                row,
                f"“{shown}” in “{name}” is not a number. Correct it, or remove the column if it holds text.",
            )
        return value
