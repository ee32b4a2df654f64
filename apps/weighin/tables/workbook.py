"""Writes XLSX in flat memory. Text is always stored as text, so nothing can run as a formula."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter

MAX_ROWS = 1_048_575
"""Under the header."""
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767
Sheet = tuple[str, Sequence[str], Iterable[Sequence[object]]]
"""A name, a header and rows."""


def fits_a_sheet(row: Sequence[object]) -> bool:
    # Excel counts an emoji as two characters.
    return len(row) <= MAX_COLUMNS and all(
        len(cell.encode("utf-16-le")) <= 2 * MAX_CHARACTERS for cell in row if isinstance(cell, str)
    )


def xlsx_chunks(sheets: Iterable[Sheet]) -> Iterator[bytes]:
    """Raises `OverflowError` rather than lose a cell. None and NaN become empty cells."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "book.xlsx")
        options = dict.fromkeys(("constant_memory", "remove_timezone", "use_zip64"), True)
        dates = {"default_date_format": "yyyy-mm-dd hh:mm:ss"}
        with xlsxwriter.Workbook(path, {**options, **dates, "tmpdir": folder}) as book:
            bold = book.add_format({"bold": True})
            for name, header, rows in sheets:
                sheet = book.add_worksheet(name)
                sheet.set_row(0, None, bold)
                sheet.freeze_panes(1, 0)
                for column, heading in enumerate(header):
                    sheet.set_column(column, column, max(len(heading) + 2, 19))
                for number, row in enumerate(chain([header], rows)):
                    for column, value in enumerate(row):
                        if _write(sheet, number, column, value):
                            raise OverflowError(f"Row {number + 1} of {name} does not fit a sheet.")
        with path.open("rb") as file:
            yield from iter(lambda: file.read(1 << 18), b"")


def _write(sheet: Any, row: int, column: int, value: Any) -> Any:
    """Returns XlsxWriter's error code."""
    if value is None or value == "" or value != value:
        return 0
    if isinstance(value, datetime):
        return sheet.write_datetime(row, column, value)
    if not isinstance(value, str):
        return sheet.write_number(row, column, float(value))
    if value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would take this for its own markup and leave it unescaped.
        return sheet.write_rich_string(row, column, value[0], value[1], value[2:])
    return sheet.write_string(row, column, value)
