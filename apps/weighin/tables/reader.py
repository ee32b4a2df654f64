"""Reads CSV and spreadsheet files as people save them."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook

from weighin.errors import InputError, MissingFileError

MAX_BYTES = 1_000_000_000
MAX_COLUMNS = 500
HEADER_SEARCH_ROWS = 30
SEPARATORS = ",;\t|"
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null"})
Row = tuple[int, list[str]]
"""The row's number as an editor shows it, and its cells."""
Source = Callable[[], Iterator[Row]]


def read_file(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path}: the file is over the limit of {limit / 1e6:g} MB.")
        return path.read_bytes()
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else InputError
        raise kind(f"{path}: {error.strerror}. Check the path.") from error


def encoding_of(name: str, data: bytes) -> str:
    match = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError(f"{name}: this is not a text file. Save it as UTF-8.")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def plain_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    source: Source
    header: Row
    kept: tuple[int, ...]
    separator: str
    """Empty for a spreadsheet."""

    def problem(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, row {row}: {message}")

    def rows(self) -> Iterator[Row]:
        """The data rows, with one cell per column. Cells keep their surrounding spaces."""
        header_number, header = self.header
        width = self.kept[-1] + 1
        # An unnamed first column is a row index; any other unnamed one has to be empty.
        unnamed = [place for place in range(1, width) if place not in self.kept]
        for number, cells in self.source():
            if number <= header_number or cells == header or not any(map(str.strip, cells)):
                continue
            if len(cells) == len(self.kept) == width:
                yield number, cells
                continue
            padded = cells + [""] * (width - len(cells))
            if any(cell.strip() for cell in padded[width:] + [padded[at] for at in unnamed]):
                raise self.problem(
                    number,
                    "a value has no column name above it. Name the column, or put quotes "
                    "around values that contain the separator.",
                )
            yield number, [padded[place] for place in self.kept]

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        for number, cells in self.rows():
            yield number, dict(zip(self.columns, map(clean_cell, cells), strict=True))


def clean_cell(cell: str) -> str:
    """Without surrounding spaces, or the apostrophe that keeps a formula from running."""
    return re.sub(r"^'(?=[=+@-])", "", cell.strip())


def read_back(data: bytes) -> Iterator[dict[str, str]]:
    """The rows of a CSV file that Weigh-in wrote, which needs no guessing and has no limit of width."""
    rows = csv.reader(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""))
    header = next(rows, [])
    for cells in rows:
        yield dict(zip(header, map(clean_cell, cells), strict=False))


def clean_id(cell: str) -> str:
    """Data frames turn the id 31 into 31.0 as soon as their column has a gap."""
    return re.sub(r"^(\d+)\.0$", r"\1", clean_cell(cell))


def usual_spellings(cells: Sequence[str]) -> list[str]:
    """With "Female" and "female " as one value, spelt as it most often was."""
    spaced = [" ".join(cell.split()) for cell in cells]
    ranked = sorted(Counter(spaced).items(), key=lambda pair: (pair[1], pair[0]))
    usual = {text.casefold(): text for text, _ in ranked}
    return [usual[text.casefold()] for text in spaced]


def open_table(name: str, data: bytes, required: Sequence[str | tuple[str, ...]]) -> Table:
    """Find the header by its `required` columns. In a tuple of synonyms, the first is the name."""
    wanted = [(names,) if isinstance(names, str) else names for names in required]
    missing = [names[0] for names in wanted]
    for separator, source in _sources(name, data):
        for header in islice(source(), HEADER_SEARCH_ROWS):
            present = {plain_name(cell) for cell in header[1]}
            absent = [names[0] for names in wanted if present.isdisjoint(names)]
            if not absent:
                return _table(name, separator, source, header, wanted)
            missing = min(missing, absent, key=len)
    raise InputError(
        f"{name}: no column is called {' or '.join(f'“{column}”' for column in missing)}. "
        f"The header row needs: {', '.join(names[0] for names in wanted)}."
    )


def _table(
    name: str, separator: str, source: Source, header: Row, wanted: list[tuple[str, ...]]
) -> Table:
    number, cells = header
    kept = tuple(place for place, cell in enumerate(cells) if cell.strip())
    if len(kept) > MAX_COLUMNS:
        raise InputError(f"{name}, row {number}: more than {MAX_COLUMNS} columns. Remove some.")
    typed = [clean_cell(cells[place]) for place in kept]
    plain = [plain_name(heading) for heading in typed]
    if repeated := next((heading for heading in plain if plain.count(heading) > 1), None):
        raise InputError(f"{name}, row {number}: two columns are called “{repeated}”. Rename one.")
    places = [next(plain.index(word) for word in names if word in plain) for names in wanted]
    # If the known names were restyled ("PARTICIPANT"), the others were too.
    columns = typed if all(typed[place] == plain[place] for place in places) else plain
    for place, names in zip(places, wanted, strict=True):
        columns[place] = names[0]
    return Table(name, tuple(columns), source, header, kept, separator)


def _sources(name: str, data: bytes) -> Iterator[tuple[str, Source]]:
    if not data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        encoding = encoding_of(name, data)
        for separator in SEPARATORS:
            yield separator, partial(_text_rows, name, data, encoding, separator)
        return
    try:
        if data.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
            if sum(part.file_size for part in parts) > MAX_BYTES:
                raise InputError(f"{name}: the workbook is too large. Save the sheet as CSV.")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheet_names:
            cells = workbook.get_sheet_by_name(sheet, load_merged_cells=False)
            yield "", partial(_sheet_rows, cells.to_python(skip_empty_area=False))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name}: the workbook cannot be read. Save it again, as CSV.") from error


def _text_rows(name: str, data: bytes, encoding: str, separator: str) -> Iterator[Row]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except (csv.Error, UnicodeError) as error:
        message = f"{name}, row {number}: {error}. Look for an unclosed quote, and save as UTF-8."
        raise InputError(message) from error


def _sheet_rows(cells: Sequence[Sequence[object]]) -> Iterator[Row]:
    for number, row in enumerate(cells, start=1):
        yield number, [_sheet_text(cell) for cell in row]


def _sheet_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
