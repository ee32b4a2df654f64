"""A program that takes a workbook on its input, and gives each sheet as pickled CSV.

The workbook library lays a sheet out as a full grid, and ends its process when memory runs out.
One far-away cell can do that, so the reading is kept apart from the server, under limits.
"""

import csv
import io
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

MAX_MEMORY = 2_000_000_000
MAX_SECONDS = 120
MAX_CELLS = 20_000_000
MAX_TEXT_BYTES = 250_000_000
UNREADABLE = 3


def _limit_this_process() -> None:
    if sys.platform != "win32":
        import resource  # noqa: PLC0415 - Windows has none

        limits = {
            resource.RLIMIT_AS: MAX_MEMORY,
            resource.RLIMIT_CPU: MAX_SECONDS,
            resource.RLIMIT_CORE: 0,
        }
        for kind, most in limits.items():
            # Refused where a lower limit holds already.
            with suppress(ValueError, OSError):
                resource.setrlimit(kind, (most, most))


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _as_csv(sheet: CalamineSheet) -> bytes:
    """The rows that have something in them, each after its number."""
    if sheet.height * sheet.width > MAX_CELLS:
        raise MemoryError
    content = io.BytesIO()
    text = io.TextIOWrapper(content, "utf-8", newline="", write_through=True)
    writer = csv.writer(text)
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows, start=1):
        if row.count("") < len(row):
            writer.writerow([number, *map(_text, row)])
            if content.tell() > MAX_TEXT_BYTES:
                raise MemoryError
    return content.getvalue()


def main() -> None:
    _limit_this_process()
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height:
                pickle.dump(_as_csv(sheet), sys.stdout.buffer)
                sys.stdout.buffer.flush()
    except CalamineError:
        sys.exit(UNREADABLE)


if __name__ == "__main__":
    main()
