"""Excel and SPSS files, read back by other people's software."""

import io
import shutil
import subprocess
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from weighin.tables.sav import Variable, legal_names, sav_chunks
from weighin.tables.spool import Spool
from weighin.tables.workbook import MAX_CHARACTERS, fits_a_sheet, xlsx_chunks

MOMENT = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
TEXTS = st.builds(
    lambda text, times: (text * times).strip(), st.text("ab =é😀\n", max_size=9), st.integers(1, 90)
)
NUMBERS = st.none() | st.integers(-300, 300) | st.floats(-1e30, 1e30)


def write_sav(path, variables, rows):
    path.write_bytes(b"".join(sav_chunks("Test", variables, rows, len(rows))))
    return path


@given(st.lists(st.tuples(NUMBERS, TEXTS, NUMBERS), min_size=1, max_size=20))
def test_any_rows_survive_spss(tmp_path_factory, rows):
    width = max(len(row[1].encode()) for row in rows)
    variables = [
        Variable("before", "", "number"),
        Variable("a.long_name", "Text", "text", width=width),
        Variable("after", "", "number"),
    ]
    path = write_sav(tmp_path_factory.mktemp("sav") / "file.sav", variables, rows)
    columns, _ = pyreadstat.read_sav(path, output_format="dict")
    assert list(columns) == ["before", "a.long_name", "after"]
    assert list(zip(*columns.values(), strict=True)) == rows


@pytest.mark.parametrize("width", [1, 8, 9, 252, 255, 256, 504, 505, 510, 511, 32_767])
def test_texts_at_the_edges_of_segments_stay_whole(tmp_path, width):
    text = ("0123456" * width)[:width]
    variables = [Variable("text", "", "text", width=width), Variable("n", "", "integer", {7: "x"})]
    frame, about = pyreadstat.read_sav(write_sav(tmp_path / "f.sav", variables, [[text, 7]] * 30))
    assert frame.to_numpy().tolist() == [[text, 7]] * 30
    assert about.variable_value_labels == {"n": {7: "x"}}


@pytest.fixture
def labelled(tmp_path):
    variables = [
        Variable("rating", "é" * 200, "integer", {1: "Très bas", 2: "x" * 200}),
        Variable("when", "Time", "time"),
        Variable("change", "Change", "number"),
        Variable("remark", "Remark", "text", width=10),
    ]
    rows = [[1, MOMENT, -2.5, "=1+1"], [None, None, float("nan"), None]] * 10_001
    return write_sav(tmp_path / "file.sav", variables, rows)


def test_labels_times_and_missing_values_survive_spss(labelled):
    frame, about = pyreadstat.read_sav(labelled)
    assert about.column_labels[0] == "é" * 126 + "…"
    assert about.variable_value_labels == {"rating": {1: "Très bas", 2: "x" * 117 + "…"}}
    assert len(frame) == 20_002
    assert frame.iloc[-2].tolist() == [1, pd.Timestamp("2026-03-04 05:06:07"), -2.5, "=1+1"]
    assert frame.iloc[-1, :3].isna().all()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_spss(labelled):
    code = (
        "d <- foreign::read.spss(commandArgs(TRUE), to.data.frame=TRUE, use.value.labels=FALSE);"
        "cat(nrow(d), names(d), sum(d$change, na.rm=TRUE), trimws(d$remark[20001]),"
        "length(attr(d$rating, 'value.labels')))"
    )
    done = subprocess.run(
        ["Rscript", "-e", code, labelled], capture_output=True, text=True, check=True
    )
    assert done.stdout == "20002 rating when change remark -25002.5 =1+1 2"


def test_names_become_legal_and_stay_distinct():
    names = ["recruited.from", "to", "to_1", "1st språk", "A", "a", "x" * 70, "x" * 71]
    assert legal_names(names) == [
        *["recruited.from", "to_1", "to_1_1", "v1st_spr_k", "A", "a_1"],
        *["x" * 64, "x" * 58 + "_1"],
    ]


def workbook(rows):
    return io.BytesIO(b"".join(xlsx_chunks([("data", ["value"], rows)])))


def test_excel_keeps_formulas_as_text_and_numbers_as_numbers():
    values = ["=1+1", "{=A1}", "-2+3", "@x", "007", "http://example.org", -2.5, -3]
    sheet = openpyxl.load_workbook(workbook([[value] for value in [*values, MOMENT]]))["data"]
    cells = [(cell.value, cell.data_type) for (cell,) in sheet.iter_rows(min_row=2)]
    assert cells[:-1] == [(value, "s" if isinstance(value, str) else "n") for value in values]
    assert cells[-1][0] == MOMENT.replace(tzinfo=None)


def test_excel_keeps_text_that_looks_like_its_markup():
    values = [["<r>a & <b></r>"], ["_x0041_"], ["bell\x07"]]
    sheet = CalamineWorkbook.from_filelike(workbook(values)).get_sheet_by_name(
        "data", load_merged_cells=False
    )
    assert sheet.to_python()[1:] == values


def test_excel_never_cuts_a_cell_short():
    assert fits_a_sheet(["x" * MAX_CHARACTERS])
    assert not fits_a_sheet(["😀" * 20_000])
    with pytest.raises(OverflowError):
        workbook([["x" * (MAX_CHARACTERS + 1)]])


@given(st.integers(0, 3000))
def test_a_spool_can_be_read_twice_at_once(count):
    spool = Spool(range(count))
    assert spool.count == count
    assert list(zip(spool.items(), spool.items(), strict=True)) == [(n, n) for n in range(count)]
