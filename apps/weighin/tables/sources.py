"""Splits text files and workbooks into numbered rows of cells."""

import csv
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from subprocess import DEVNULL, PIPE, Popen

from weighin.errors import InputError
from weighin.tables import sheet_process

MAX_ROW_LENGTH = 1_000_000
Row = tuple[int, list[str]]
"""The row's number as an editor shows it, and its cells."""


@dataclass(frozen=True)
class Source:
    """One way to read a file: a sheet, or its text with one separator."""

    name: str
    data: bytes
    encoding: str = "utf_8"
    separator: str = ""
    """Empty for a sheet."""
    escapes_quotes: bool = False
    """With a backslash, as R's `write.table` does."""

    def _text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.data), self.encoding, newline="")

    def opens_with_a_quote(self, row: int) -> bool:
        lines = iter(partial(self._text().readline, MAX_ROW_LENGTH), "")
        return next(islice(lines, row - 1, None), "").startswith('"')

    def rows(self, start: int = 1, *, strict: bool = True) -> Iterator[Row]:
        """Unless `strict`, a stray quote is let pass, though it may swallow the rows after it."""
        if self.separator:
            return self._parsed(start, strict)
        rows = ((int(cells[0]), cells[1:]) for _, cells in self._parsed(1, strict))
        return (row for row in rows if row[0] >= start)

    def _parsed(self, start: int, strict: bool) -> Iterator[Row]:
        number, length = start, 0

        def lines() -> Iterator[str]:
            nonlocal length
            read = partial(self._text().readline, MAX_ROW_LENGTH + 1)
            for line in islice(iter(read, ""), start - 1, None):
                length += len(line)
                if length > MAX_ROW_LENGTH:
                    raise csv.Error(f"the row is over {MAX_ROW_LENGTH:,} characters long")
                if "\0" in line:
                    raise UnicodeError("there is a NUL character")
                yield line.replace('\\"', '""') if self.escapes_quotes else line

        separator = self.separator or ","
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=strict)
        try:
            for cells in reader:
                yield number, cells
                number, length = start + reader.line_num, 0
        except UnicodeError as error:
            raise InputError(f"{self.name}, row {number}: {error}. Save it as UTF-8.") from error
        except csv.Error as error:
            raise InputError(
                f"{self.name}, row {number}: {error}. Look for an unclosed quote, or one inside "
                'a cell that is not doubled ("").'
            ) from error


def sheets_of(name: str, data: bytes) -> Iterator[Source]:
    # Without -P, this folder's numbers.py would hide Python's own.
    command = [sys.executable, "-P", sheet_process.__file__]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as process:
        assert process.stdin
        assert process.stdout
        try:
            with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):
                with process.stdin:
                    process.stdin.write(data)
                while True:
                    yield Source(name, pickle.load(process.stdout))
            status = process.wait()
        finally:
            process.kill()
    if status == sheet_process.UNREADABLE:
        raise InputError(
            f"{name}: the workbook cannot be read. Delete any far-away cells, or save it again, as CSV."
        )
    if status:
        raise InputError(
            f"{name}: the workbook is too large or damaged. A sheet can span "
            f"{sheet_process.MAX_CELLS:,} cells. Delete far-away cells, or save the sheet as CSV."
        )
