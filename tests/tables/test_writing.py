import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weighin.tables.folder import write_folder, zip_chunks
from weighin.tables.numbers import NumberReader
from weighin.tables.reader import open_table
from weighin.tables.writer import csv_bytes


@given(
    st.lists(st.tuples(st.text('ab =+-@,;"\n|é', min_size=1), st.floats(-1e30, 1e30)), min_size=1)
)
def test_what_is_written_reads_back(rows):
    rows = [(text.strip(), number) for text, number in rows]
    table = open_table("file", csv_bytes(["text", "number"], rows), ["text", "number"])
    reader = NumberReader(table, ["number"])
    assert [
        (cells["text"], reader.cell("number", row, cells["number"]))
        for row, cells in table.records()
    ] == rows


def test_formulas_are_defused_and_numbers_are_not():
    written = csv_bytes(
        ["a"], [["=1+1"], [" @x"], ["-2+3"], ["-2"], [-2.5], [float("nan")], [True]]
    )
    assert written.decode().splitlines() == ["a", "'=1+1", "' @x", "'-2+3", "-2", "-2.5", '""', "1"]


def breaking():
    yield b"a,b\n"
    raise RuntimeError


def test_a_broken_export_leaves_no_file_behind(tmp_path):
    with pytest.raises(RuntimeError):
        write_folder(tmp_path, [("whole.csv", [b"x"]), ("broken.csv", breaking())])
    assert list(tmp_path.iterdir()) == []


def test_a_broken_download_does_not_open():
    received = io.BytesIO()
    with pytest.raises(RuntimeError):
        received.writelines(zip_chunks([("whole.csv", [b"x"]), ("broken.csv", breaking())]))
    with pytest.raises(zipfile.BadZipFile):
        zipfile.ZipFile(received)
