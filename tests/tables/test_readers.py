"""Every reader gives the same result for a table, whichever program saved it."""

import io
from functools import partial
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest

from tests.support.studies import LOANS, checked
from weighin.analysis.attributes import read_attributes
from weighin.analysis.choices.inputs import read_choices
from weighin.analysis.conditions.inputs import read_scores, read_trials
from weighin.analysis.ranking.columns import Naming
from weighin.analysis.ranking.inputs import read_cases
from weighin.analysis.stimuli.corpus import read_corpus
from weighin.errors import InputError
from weighin.platforms.submissions import read_submissions
from weighin.rehearsal.tastes import read_tastes
from weighin.steps.stimuli import read_stimuli
from weighin.studies.scales import Scale
from weighin.tables.reader import encoding_of

stimuli = partial(read_stimuli, labels=["1", "0"], words=2, favoured=None)
attributes = partial(read_attributes, participants=["1", "2", "100000"])
READERS = {
    "choices": (
        lambda *file: vars(read_choices(*file)),
        "participant,task,alternative,chosen,price\n"
        "Zoë,1,1,True,1250.5\nZoë,1,2,False,-1.125\nb,1,1,False,0.25\nb,1,2,True,7",
    ),
    "reliance": (
        lambda *file: repr(read_trials(*file)),
        "participant,condition,item,truth,advice,initial,final\n"
        "1,erklärt,a,True,True,False,True\n100000,plain,a,True,False,True,False",
    ),
    "scores": (read_scores, "participant,trust,ease\n1,3.25,1200\n2,,2.5\n100000,4.125,"),
    "attributes": (attributes, 'participant,city,age\n1,Zürich,31\n2,"Paris, TX",\n100000,,45'),
    "corpus": (read_corpus, 'text,label\n"Très ""bien"", merci",1\nIt’s awful,0\n"a;\nb",1'),
    "stimuli": (
        stimuli,
        "text,truth,prediction,highlights,subset,item,source\n"
        '"The café was ""cold"", sadly",1,0,cold café,1,1,Ours\nNever again,0,0,,2,2,',
    ),
    "platform": (
        read_submissions,
        "Submission id,Participant id,Status,Started at,Time taken,Completion code,Age,Born in\n"
        "s1,100000,APPROVED,2024-03-01,1250.5,4711,31,Côte d’Ivoire\ns2,7,RETURNED,2024-03-02,,,,Peru",
    ),
    "tastes": (
        partial(read_tastes, metrics=["accuracy"]),
        "participant,accuracy\n1,-1.5\n100000,0.125",
    ),
    "wording": (
        Scale(title="Trust", items=["a", "b"]).read_wording,
        'item,text\n1,Es ist zuverlässig.\n2,"I ""trust"" it, mostly."',
    ),
    "models": (
        lambda *file: read_cases(*file, checked(LOANS).definition.steps[1], Naming()).candidates,
        "Loan,Sex,model_a\nRepaid,Woman,0.75\nDefaulted,Woman,0.5\nRepaid,Man,0.625\nDefaulted,Man,0.25",
    ),
}


def as_r(frame, separator, decimal=".", corner=(), quote='\\"', row_names=True):
    """What R 4's `write.table` writes, after its `read.csv` has put dots in the headings."""

    def cell(value):
        if isinstance(value, str):
            return '"' + value.replace('"', quote) + '"'
        if isinstance(value, bool):
            return str(value).upper()
        return (
            "NA"
            if pd.isna(value)
            else f"{value:g}".replace(".", decimal).replace("100000", "1e+05")
        )

    rows = [
        [str(number), *row][not row_names :]
        for number, row in enumerate(frame.astype(object).values, 1)
    ]
    header = [*corner, *(name.replace(" ", ".") for name in frame)]
    return "".join(separator.join(map(cell, row)) + "\n" for row in [header, *rows])


def as_workbook(frame, **options):
    frame.to_excel(file := io.BytesIO(), **options)
    return file.getvalue()


def saved_again(frame):
    return pd.read_csv(io.StringIO(frame.to_csv()))


def with_floats(frame):
    return frame.astype(dict.fromkeys(frame.select_dtypes(int), float))


FORMS = {
    "pandas": lambda frame: frame.to_csv().encode(),
    "pandas, three times": lambda frame: saved_again(saved_again(frame)).to_csv().encode(),
    "pandas reset_index": lambda frame: frame.reset_index().to_csv(index=False).encode(),
    "pandas floats": lambda frame: with_floats(frame).to_csv(na_rep="NaN").encode(),
    "pandas decimal commas": lambda frame: with_floats(frame).to_csv(sep=";", decimal=",").encode(),
    "pandas to_excel": lambda frame: as_workbook(saved_again(frame), startrow=2, startcol=1),
    "Excel UTF-8": lambda frame: frame.to_csv(index=False, lineterminator="\r\n").encode(
        "utf-8-sig"
    ),
    "Excel Unicode text": lambda frame: frame.to_csv(index=False, sep="\t").encode("utf-16"),
    "German Excel": lambda frame: (
        frame.to_csv(index=False, sep=";", decimal=",")
        .replace("True", "WAHR")
        .replace("False", "FALSCH")
        .encode("cp1252")
    ),
    "decomposed accents": lambda frame: normalize("NFD", frame.to_csv(index=False)).encode(),
    "write.csv": lambda frame: as_r(frame, ",", corner=[""], quote='""').encode(),
    "write.csv twice": lambda frame: as_r(
        frame.rename_axis("X").reset_index(), ",", corner=[""], quote='""'
    ).encode(),
    "write.csv2": lambda frame: as_r(frame, ";", ",", [""], '""').encode("cp1252"),
    "write.table": lambda frame: as_r(frame, " ").encode(),
    "write.table without row names": lambda frame: as_r(frame, " ", row_names=False).encode(),
    "write.table with tabs": lambda frame: as_r(frame, "\t").encode(),
    "write.table with commas": lambda frame: as_r(frame, ",").encode(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("reader", READERS)
def test_a_table_reads_the_same_whichever_program_saved_it(reader, form):
    read, clean = READERS[reader]
    saved = FORMS[form](pd.read_csv(io.StringIO(clean)))
    np.testing.assert_equal(read("table", saved), read("table", clean.encode()))


@pytest.mark.parametrize("text", ["−0.25", "短锦柜旦" * 3, "Zürich\x1b", "charset=cp1252 é", "😀"])
def test_utf_8_is_never_taken_for_a_windows_encoding(text):
    for content in (text, f"participant,accuracy,recall\n1,1.5,{text}\n2,1200,0.125\n"):
        assert content.encode().decode(encoding_of("table", content.encode())) == content


def test_an_attribute_called_x_is_kept():
    assert attributes("table", b"X,participant\n1,1\n1,2") == {"X": ["1", "1", None]}


MIXED = pd.DataFrame({"participant": [1, 2], "trust": ["2,5", 1.125]})
LATE_POINT = "participant;a\n" + "".join(f"{number};7\n" for number in range(2000)) + "x;1.250"


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_corpus, 'label,text\n1,fine\n0,"never closed\n1,lost', "row 3: .* unclosed quote"),
        (read_scores, "participant,trust\n1,3,5\n2,4,5", "row 2: a value has no column name"),
        (read_scores, '"participant","a"\n"1",7,\n"2",8,', "may be a row name"),
        (read_scores, "participant a b\n1 2 3\n2  4", "row 3: there are fewer cells"),
        (read_scores, "participant,a\n1.23457E+11,1", "turned an id into “1.23457E"),
        (read_scores, "participant,a\nNA,1", "row 2: “participant” is “NA”"),
        (
            read_scores,
            as_workbook(MIXED, startrow=2),
            "row 5: “1.125” in “trust” could be 1.125 or 1125",
        ),
        (read_scores, LATE_POINT, "could be 1.25 or 1250"),
        (attributes, "participant,city\n1,#REF!", "row 2: a formula gave “#REF!”"),
        (attributes, "participant,city\n1,Bern\0", "row 2: there is a NUL"),
        (stimuli, "text,truth,prediction,subset\na,1,1,1\nb,0,0,", "row 3: “subset” is empty"),
        (stimuli, "text,truth,prediction\n#NAME?,1,1", "stands where a text should"),
    ],
    ids=range(12),
)
def test_what_could_be_misread_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read("table", content.encode() if isinstance(content, str) else content)
