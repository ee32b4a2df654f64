"""Researchers' own models' outputs."""

import pytest

from tests.support.studies import ADVISED, LABELLING, checked
from weighin.errors import InputError
from weighin.steps.stimuli import read_stimuli
from weighin.tables.writer import csv_bytes

TEXT = "@someone the food was cold, but lovely staff"


def marked(cells, predictions=("bad",), favoured=None):
    rows = [
        [f"{TEXT} {n}", "good", prediction, cell]
        for n, (cell, prediction) in enumerate(zip(cells, predictions, strict=True))
    ]
    stimuli = read_stimuli(
        "t.csv",
        csv_bytes(["Text", "Truth", "Prediction", "Weights"], rows),
        ["good", "bad"],
        2,
        favoured,
    )
    items = sorted(stimuli.subsets[""], key=lambda item: item.text)
    assert not any("someone" in item.text for item in items)
    assert all(len(item.verdicts[""].placebic) == len(item.verdicts[""].faithful) for item in items)
    return [[item.text[start:end] for start, end in item.verdicts[""].faithful] for item in items]


@pytest.mark.parametrize(
    "cell",
    [
        "food cold",
        '{"[CLS]": 2, "Ġcold": 0.9, "##od": 0.2, "lovely": -0.5}',
        "['cold' 'food']",
        "COLD, food, someone",
        '["cold", "food"]',
        "cold:0.9; lovely:-0.5; food:0.2; the:1e-3; someone:0.8",
        '{"cold": 0.9, "lovely": -0.5, "food": 0.2, "the": 0.01}',
        "[('cold', 0.9), ('lovely', -0.5), ('food', 0.2), ('the', 0.01)]",
        "[(np.str_('cold'), np.float64(0.9)), (np.str_('the'), 0.1), (np.str_('food '), 0.2), ('', 0.3), (', ', 0.4)]",
    ],
)
def test_words_and_weights_as_tools_print_them(cell):
    assert marked([cell]) == [["food", "cold"]]


def test_weights_for_one_label_are_turned_round_for_the_other_prediction():
    cells = ["cold:-0.9 food:-0.2 lovely:0.5 staff:0.1", "cold:-0.2 food:-0.1 lovely:0.9 staff:0.3"]
    assert marked(cells, ["bad", "good"]) == [["food", "cold"], ["lovely", "staff"]]
    assert marked(cells, ["bad", "good"], "prediction") == [["lovely", "staff"]] * 2


def test_words_against_the_verdict_and_parts_of_removed_handles_are_not_highlighted():
    assert marked(["cold:0.9 lovely:-0.3 staff:-0.1"]) == [["cold"]]
    assert marked(["nan"]) == [[]]
    table = "text,truth,prediction,words\n@al you are totally calm t.co/x,good,bad,al t calm"
    (item,) = read_stimuli("t.csv", table.encode(), ["good", "bad"], 4, None).subsets[""]
    assert [item.text[start:end] for start, end in item.verdicts[""].faithful] == ["calm"]


def test_parallel_words_and_weights_in_a_script_without_spaces():
    rows = [["这家餐厅很糟糕", "good", "bad", '["这家", "餐厅", "糟糕"]', "[ 0.1 -0.2  0.9]"]]
    table = csv_bytes(["text", "truth", "prediction", "tokens", "weights"], rows)
    verdict = read_stimuli("t.csv", table, ["good", "bad"], 1, None).subsets[""][0].verdicts[""]
    assert verdict.faithful == [(5, 7)]
    assert sum(end - start for start, end in verdict.placebic) == 2


def test_weights_of_unclear_direction_are_not_guessed():
    with pytest.raises(InputError, match="weights_favour"):
        marked(["cold:1", "cold:-1"], ["bad", "bad"])


@pytest.mark.parametrize(
    ("table", "step", "message"),
    [
        (
            "text,truth,prediction\nhi,good,1",
            {},
            "row 2: “1” in “prediction” is not one of this step's labels",
        ),
        (
            "text,truth,prediction,words\nhi,good,bad,ho",
            {},
            "row 2: “ho” is to be highlighted but is not in the text",
        ),
        (
            "text,truth,prediction,words\nhi,good,bad,hi:0.1 ho:0.2",
            {},
            "row 2: “ho” is to be highlighted",
        ),
        ("text,truth,prediction,words\nhi,good,bad,[1", {}, "row 2: “words” cannot be read"),
        (
            "text,truth,prediction\nhi,good,bad\nhi,good,good",
            {},
            "row 3: an earlier row has this item",
        ),
        (
            "text,truth,prediction,system\nhi,good,bad,a\nho,good,bad,b",
            {},
            "has no row for the system",
        ),
        ("text,truth,prediction\nhi,good,bad", {}, "has no highlights"),
        (
            "text,truth,prediction,system\nhi,good,bad,a",
            {"explanation": "none", "system": "b"},
            "“b” is neither a factor nor a known system",
        ),
    ],
)
def test_a_table_that_does_not_fit_the_study_is_explained(table, step, message):
    with pytest.raises(InputError, match=message):
        checked(LABELLING, ADVISED | step, tables={"texts.csv": table.encode()})


def test_a_study_file_cannot_read_outside_its_folder():
    with pytest.raises(InputError, match="beside the study file"):
        checked(LABELLING | {"stimuli": "../secret.csv"})
