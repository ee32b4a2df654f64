"""Tidy tables as CSV files or as a workbook, with their codebook."""

from collections.abc import Sequence
from itertools import chain, islice

from weighin.exports.table import CODEBOOK, CODEBOOK_HEADER, Tidy
from weighin.tables import workbook
from weighin.tables.folder import Files
from weighin.tables.spool import Spool
from weighin.tables.writer import csv_chunks

WORKBOOK = "data.xlsx"


def as_csv(tables: Sequence[Tidy]) -> Files:
    yield from (table.as_csv() for table in tables)
    entries = (row for table in tables for row in table.described(f"{table.name}.csv"))
    yield CODEBOOK, csv_chunks(CODEBOOK_HEADER, entries)


def as_workbook(tables: Sequence[Tidy], readme: str) -> Files:
    """A table that Excel cannot hold goes beside the workbook, whole, and the workbook says so."""
    sheets: list[workbook.Sheet] = []
    notes, entries = readme.splitlines(), []
    for table in tables:
        rows = iter(table.rows)
        start = Spool(islice(rows, workbook.MAX_ROWS + 1))
        if start.count <= workbook.MAX_ROWS and all(map(workbook.fits_a_sheet, start.items())):
            sheets.append((table.name, table.header, start.items()))
            entries += table.described(WORKBOOK)
        else:
            name, chunks = table._replace(rows=chain(start.items(), rows)).as_csv()
            notes.append(f"The {table.name} table is over Excel's limits. All of it is in {name}.")
            entries += table.described(name)
            yield name, chunks
    if all(map(workbook.fits_a_sheet, entries)):
        sheets.append(("codebook", CODEBOOK_HEADER, entries))
    sheets.append(("about", ["About this workbook"], [[line] for line in notes]))
    yield WORKBOOK, workbook.xlsx_chunks(sheets)
    yield CODEBOOK, csv_chunks(CODEBOOK_HEADER, entries)
