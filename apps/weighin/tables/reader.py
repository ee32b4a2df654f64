"""Reads CSV and spreadsheet files as people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice, takewhile
from pathlib import Path
from unicodedata import normalize

import charset_normalizer

from weighin.errors import InputError, MissingFileError
from weighin.tables.sources import Row, Source, sheets_of

MAX_BYTES = 1_000_000_000
MAX_LINES = 20_000_000
MAX_COLUMNS = 500
MAX_CELLS = 500_000_000
# A record takes far more memory than a row of numbers.
MAX_RECORDS = 2_000_000
MAX_RECORD_CELLS = 20_000_000
HEADER_SEARCH_ROWS = 30
LAYOUT_ROWS = 200
SEPARATORS = ",;\t| "
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})
GAPS = frozenset({"", "NA", "NaN", "nan", "<NA>", "#N/A"})
"""What programs write for a missing value. A stricter test than `MISSING`, for ids and texts."""
FORMULA_ERRORS = frozenset({"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!"})
# What pandas and R call a column that had no name when they read it.
_NAMELESS = re.compile(r"|unnamed:[ _]\d+(\.\d+)?|\.\.\.\d+", re.IGNORECASE)
_MAYBE_AN_INDEX = re.compile(r"X(\.\d+)?|index|level_0")
_EXPONENT = re.compile(r"\d(?:[.,](\d{1,20}))?([eE])\+(\d\d?)")


def read_file(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path}: the file is over the limit of {limit / 1e6:g} MB.")
        return path.read_bytes()
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else InputError
        raise kind(f"{path}: {error.strerror}. Check the path.") from error


def encoding_of(name: str, data: bytes) -> str:
    # Shown no text to judge by, the library takes the first encoding that fits every byte. Its
    # judgement prefers Windows-1252 for some valid UTF-8.
    match = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=1,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(f"{name}: this is not a text file. Save it as UTF-8.")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def plain_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", normalize("NFC", heading).strip().casefold())


def _undotted(heading: str) -> str:
    """R turns the spaces of a heading into dots."""
    return plain_name(heading.replace(".", " "))


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    source: Source
    header: Row
    kept: tuple[int, ...]
    row_names: bool
    """Each row starts with a cell that the header lacks. `header` has an empty one put there."""

    @property
    def separator(self) -> str:
        """Empty for a spreadsheet."""
        return self.source.separator

    def problem(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, row {row}: {message}")

    def rows(self) -> Iterator[Row]:
        """The data rows, with one cell per column. Cells keep their surrounding spaces."""
        header_number, header = self.header
        first, width, typed = self.kept[0], self.kept[-1] + 1, header[self.row_names :]
        # Unnamed columns at the start are row indexes; any other unnamed one has to be empty.
        unnamed = [place for place in range(first, width) if place not in self.kept]
        last_row = header_number + MAX_CELLS // width
        # Here a cell too few would shift the others unnoticed.
        exact = self.row_names or self.separator == " "
        for number, cells in self.source.rows(header_number):
            if cells == typed or not any(map(str.strip, cells)):
                continue
            if number > last_row:
                raise self.problem(number, f"there are over {MAX_CELLS:,} cells. Split the file.")
            if len(cells) == width and not unnamed:
                yield number, cells[first:] if first else cells
                continue
            if exact and len(cells) < len(header):
                raise self.problem(number, "there are fewer cells than above. Add the rest.")
            padded = cells + [""] * (width - len(cells))
            if any(cell.strip() for cell in padded[width:] + [padded[at] for at in unnamed]):
                raise self.problem(
                    number,
                    "a value has no column name above it. Name the column, or put quotes "
                    "around values that contain the separator. In R, write with row.names = FALSE.",
                )
            yield number, [padded[place] for place in self.kept]

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        most = min(MAX_RECORDS, MAX_RECORD_CELLS // len(self.columns))
        for count, (number, cells) in enumerate(self.rows()):
            if count == most:
                raise self.problem(
                    number,
                    f"a table of {len(self.columns)} columns can have {most:,} rows. "
                    "Remove the rows or columns that you do not need.",
                )
            yield number, dict(zip(self.columns, map(clean_cell, cells), strict=True))

    def id_in(self, row: int, column: str, cell: str) -> str:
        name = clean_id(cell)
        if problem := id_problem(column, name):
            raise self.problem(row, problem)
        return name


def clean_cell(cell: str) -> str:
    """Without surrounding spaces, or the apostrophe that keeps a formula from running."""
    cell = normalize("NFC", cell.strip())
    return cell[1:] if cell.startswith(("'=", "'+", "'@", "'-")) else cell


def read_back(data: bytes) -> Iterator[dict[str, str]]:
    """The rows of a CSV file that Weigh-in wrote, which needs no guessing and has no limit of width."""
    rows = csv.reader(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""))
    header = next(rows, [])
    for cells in rows:
        yield dict(zip(header, map(clean_cell, cells), strict=False))


def clean_id(cell: str) -> str:
    """Data frames turn the id 31 into 31.0 as soon as their column has a gap, and R 100000 into 1e+05."""
    cell = clean_cell(cell)
    if written := _EXPONENT.fullmatch(cell):
        decimals, letter, power = written[1] or "", written[2], int(written[3])
        number = Decimal(cell.replace(",", "."))
        # R keeps 15 digits. Excel, which writes a capital E, keeps only those that it shows.
        whole = power < 15 and (letter == "e" or len(decimals) >= power)
        return str(int(number)) if whole and number == int(number) else cell
    digits = cell[:-2] if cell.endswith((".0", ",0")) else cell
    return normalize("NFKC", digits) if digits.isdecimal() else cell


def id_problem(column: str, name: str) -> str | None:
    """Why a cleaned id may stand for several different ones."""
    if name in GAPS or name in FORMULA_ERRORS:
        return f"“{column}” is {f'“{name}”' if name else 'empty'}. Fill it in, or remove the row."
    if _EXPONENT.fullmatch(name):
        return (
            f"a spreadsheet has turned an id into “{name}”. Use the file as it was downloaded, "
            "or format the column as text."
        )
    return None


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
    with closing(_sources(name, data)) as sources:
        for source in sources:
            for header in islice(source.rows(strict=False), HEADER_SEARCH_ROWS):
                present = set(map(_undotted, set(header[1])))
                absent = [names[0] for names in wanted if present.isdisjoint(map(_undotted, names))]
                if not absent:
                    return _table(source, header, wanted)
                missing = min(missing, absent, key=len)
    raise InputError(
        f"{name}: no column is called {' or '.join(f'“{column}”' for column in missing)}. "
        f"The header row needs: {', '.join(names[0] for names in wanted)}."
    )


def _sources(name: str, data: bytes) -> Generator[Source, None, None]:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        yield from sheets_of(name, data)
        return
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise InputError(f"{name}: there are over {MAX_LINES:,} lines. Split the file.")
    encoding = encoding_of(name, data)
    for separator in SEPARATORS:
        yield Source(name, data, encoding, separator, escapes_quotes=separator == " ")


def _table(source: Source, header: Row, wanted: list[tuple[str, ...]]) -> Table:
    name, (number, cells) = source.name, header
    if any(map(str.strip, cells[MAX_COLUMNS + 1 :])):
        raise InputError(f"{name}, row {number}: more than {MAX_COLUMNS} columns. Remove some.")
    if row_names := _has_row_names(source, header):
        source, cells = replace(source, escapes_quotes=True), ["", *cells]
    kept = _named_places(source, (number, cells), wanted)
    typed = [clean_cell(cells[place]) for place in kept]
    plain, undotted = [*map(plain_name, typed)], [*map(_undotted, typed)]
    if repeated := next((heading for heading in plain if plain.count(heading) > 1), None):
        raise InputError(f"{name}, row {number}: two columns are called “{repeated}”. Rename one.")
    places = [
        next(
            plain.index(word) if word in plain else undotted.index(_undotted(word))
            for word in names
            if _undotted(word) in undotted
        )
        for names in wanted
    ]
    # If the known names were restyled ("PARTICIPANT", "Participant.id"), the others were too.
    columns = typed if all(typed[place] == plain[place] for place in places) else plain
    dotted = any(plain[place] not in names for place, names in zip(places, wanted, strict=True))
    if dotted and len(set(undotted)) == len(undotted):
        columns = undotted
    for place, names in zip(places, wanted, strict=True):
        columns[place] = names[0]
    return Table(name, tuple(columns), source, (number, cells), kept, row_names)


def _first_rows(source: Source, header: Row) -> list[list[str]]:
    rows = islice(source.rows(header[0], strict=False), 1, LAYOUT_ROWS)
    return [
        cells[: len(header[1]) + 2]
        for _, cells in rows
        if cells != header[1] and any(map(str.strip, cells))
    ]


def _has_row_names(source: Source, header: Row) -> bool:
    """Whether the header is one cell short, as R's `write.table` leaves it."""
    rows = source.separator and _first_rows(replace(source, escapes_quotes=True), header)
    if not rows or any(len(cells) != len(header[1]) + 1 for cells in rows):
        return False
    if len({cells[0] for cells in rows}) < len(rows):
        return False
    quoted, filled = source.opens_with_a_quote(header[0]), any(row[-1].strip() for row in rows)
    if quoted and not filled:
        raise InputError(
            f"{source.name}, row {header[0]}: the rows have a cell more than the header, which may be "
            "a row name at the start or an empty cell at the end. Give that column a heading."
        )
    # Without R's quotes, a comma or a space too many may be part of a value.
    numbered = source.separator not in ", " and all(cells[0].isdecimal() for cells in rows)
    return filled and (quoted or numbered)


def _named_places(source: Source, header: Row, wanted: list[tuple[str, ...]]) -> tuple[int, ...]:
    """Leaves out the row numbers that data frames save, which would pass for a numeric column."""
    headings, needed = header[1], {_undotted(word) for names in wanted for word in names}

    def spare(place: int, pattern: re.Pattern[str]) -> bool:
        heading = headings[place].strip()
        return bool(pattern.fullmatch(heading)) and not (heading and _undotted(heading) in needed)

    def numbers_the_rows(place: int) -> bool:
        if not spare(place, _MAYBE_AN_INDEX):
            return False
        cells = ["".join(row[place : place + 1]).strip() for row in _first_rows(source, header)]
        return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)

    named = [place for place in range(len(headings)) if not spare(place, _NAMELESS)]
    return tuple(named[len([*takewhile(numbers_the_rows, named)]) :])
