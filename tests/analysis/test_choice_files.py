import io
from random import Random

import numpy as np
import openpyxl
import pytest

from weighin.analysis.attributes import read_attributes
from weighin.analysis.choices.inputs import read_choices
from weighin.errors import InputError

HEADER = "participant,task,alternative,chosen,price,speed"
ROWS = [
    "Zoë,1,1,1,1.5,1200",
    "Zoë,1,2,0,2.25,900",
    "Zoë,10,1,0,3,1",
    "Zoë,10,2,1,0.5,2",
    "7,2,1,0,1,5",
    "7,2,2,1,4,5",
]
CLEAN = "\n".join([HEADER, *ROWS])


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    sheet.append(["My study"])
    for line in CLEAN.splitlines():
        sheet.append([float(cell) if cell[0].isdigit() else cell for cell in line.split(",")])
    book.save(file := io.BytesIO())
    return file.getvalue()


VARIANTS = {
    "clean": CLEAN.encode(),
    "byte order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200").encode(),
    "thousands": CLEAN.replace("1200", '"1,200"').encode(),
    "title and empty rows": (
        "Pilot, January\n\n" + CLEAN.replace("\n", "\n,,,,,\n") + "\n\n"
    ).encode(),
    "capitals and spaces": "\n".join([HEADER.upper(), *ROWS]).replace(",", " , ").encode(),
    "ids as floats": CLEAN.replace("7,2,", "7.0,2.0,").encode(),
    "row index": "\n".join([f",{HEADER}", *(f"{n},{row}" for n, row in enumerate(ROWS))]).encode(),
    "trailing separators": CLEAN.replace("\n", ",\n").encode(),
    "shuffled": "\n".join([HEADER, *Random(0).sample(ROWS, 6)]).encode(),
    "pasted together": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]).encode(),
    "true and false": CLEAN.replace("1,1,1,1.5", "1,1,TRUE,1.5")
    .replace("2,0,2.25", "2,False,2.25")
    .encode(),
    "workbook": workbook(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(variant):
    choices = read_choices("file", VARIANTS[variant])
    assert (choices.participants, choices.attributes) == (("7", "Zoë"), ("price", "speed"))
    assert choices.person.tolist() == [0, 1, 1]
    assert choices.chose_first.tolist() == [False, True, False]
    np.testing.assert_array_equal(choices.differences, [[3, 0], [-0.75, 300], [-2.5, 1]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[:3], "row 4: task 10 of participant Zoë has only one row"),
        (
            ["a,1,1,1,1,1", "a,1,2,1,2,2"],
            "rows 2, 3: task 1 of participant a has both alternatives chosen",
        ),
        (["a,1,1,0,1,1", "a,1,2,0,2,2"], "has neither of its alternatives chosen"),
        ([*ROWS, "7,2,3,0,1,1"], "rows 6, 7, 8: task 2 of participant 7 has 3 alternatives"),
        ([*ROWS, ROWS[0]], "rows 2, 3, 8: .* lists an alternative twice"),
        ([*ROWS, "b,1,1,1,cheap,1"], "row 8: “cheap” in “price” is not a number"),
        ([*ROWS, "b,1,1,1,nan,1"], "row 8: “nan” in “price” is not a number"),
        ([*ROWS, "b,1,1,1,1e999,1"], "row 8: “1e999” in “price” is not a number"),
        ([*ROWS, "b,1,1,1,1"], "row 8: “speed” is empty"),
        ([*ROWS, "b,1,1,2,1,1"], "row 8: “chosen” is 2"),
        ([*ROWS, ",1,1,1,1,1"], "row 8: “participant” is empty"),
        ([*ROWS, "b,1,1,1,1,5,3"], "row 8: a value has no column name"),
        (['a,1,1,1,"1,234",1', "a,1,2,0,2,2"], "row 2: “1,234” in “price” could be 1.234 or 1234"),
        ([], "no rows under the header"),
    ],
)
def test_a_malformed_file_names_the_row_and_the_cause(rows, message):
    with pytest.raises(InputError, match=message):
        read_choices("file", "\n".join([HEADER, *rows]).encode())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "The header row needs: participant"),
        (b"participant,task,alternative,x\n", "no column is called “chosen”"),
        (b"participant,task,alternative,chosen\n", "0 attribute columns"),
        (b"participant,task,alternative,chosen,x,X\n", "two columns are called “x”"),
        (b"participant,task,alternative,chosen,x,x_sd\n", "need “x_sd” as a column name"),
        (
            b"participant;task;alternative;chosen;x\na;1;1;1;750\na;1;2;0;1.250",
            "row 3: “1.250” in “x” could be 1.25 or 1250",
        ),
        (b"PK\x03\x04broken", "workbook cannot be read"),
    ],
)
def test_a_file_of_the_wrong_kind_is_explained(content, message):
    with pytest.raises(InputError, match=message):
        read_choices("file", content)


def test_attributes_are_matched_by_id_and_spellings_merged():
    content = b"Participant;Gender\n2;female\n9;male\n1;Female \n3;Female\n4;NA\n"
    assert read_attributes("file", content, ["1", "2", "3", "4", "5"]) == {
        "gender": ["Female"] * 3 + [None] * 2
    }
    with pytest.raises(InputError, match="none of its participants"):
        read_attributes("file", content, ["a"])
    with pytest.raises(InputError, match="row 7: participant “2” has an earlier row"):
        read_attributes("file", content + b"2;male", ["1"])
