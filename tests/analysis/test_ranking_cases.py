import io

import numpy as np
import pytest
import xlsxwriter

from tests.support.studies import LOANS
from weighin.analysis.ranking.columns import Naming
from weighin.analysis.ranking.inputs import read_cases
from weighin.errors import InputError
from weighin.steps.model_choice import ModelChoice

STEP = ModelChoice.model_validate(LOANS)
ROWS = [(1, 1, 1, 0.9), (1, 0, 1, 0.7), (0, 1, 0, 0.25), (0, 0, 1, 0.4), (1, 1, 0, 0.6)]
HEADER = "truth,protected,Tree,Forest"


def table(header=HEADER, outcome="01", group="01", extra=None):
    lines = [
        f"{outcome[truth]},{group[member]},{outcome[tree]},{score}"
        + (f",{extra[at]}" if extra else "")
        for at, (truth, member, tree, score) in enumerate(ROWS)
    ]
    return "\n".join([header, *lines])


def read(text, step=STEP, **naming):
    return read_cases(
        "cases.csv", text if isinstance(text, bytes) else text.encode(), step, Naming(**naming)
    )


def test_predictions_are_measured_and_scores_swept():
    tree, *forest = read(table()).candidates
    assert (tree.label, tree.metrics["accuracy"], tree.metrics["disparate_impact"]) == (
        "Tree",
        0.6,
        1 / 3,
    )
    assert [one.threshold for one in forest] == [0.4, 0.6, 0.7, 0.9]
    assert forest[1].metrics["accuracy"] == 1


@pytest.mark.parametrize(
    ("text", "naming"),
    [
        (table("Loan,Sex,Tree,Forest", ["Defaulted", "repaid "], ["MAN", "Woman"]), {}),
        (table("y_true,Woman,Tree,Forest", ["FALSE", "TRUE"], ["no", "yes"]), {}),
        (table(outcome=["0.0", "1.0"]), {}),
        ("Exported today\n\n" + table().replace(",", ";").replace(".", ","), {}),
        (table(HEADER + ",Borrower ID", extra=[0, 1, 0, 1, 1]), {}),
        (table(HEADER + ",caseId", extra=[90, 17, 33, 4, 5]), {}),
        (table(HEADER + ",n", extra=[1, 2, 3, 4, 5]), {}),
        (table(HEADER + ",Income", extra=[0, 1, 0, 1, 1]), {}),
        (table(HEADER + ",town", extra=["Ayr", "Ely", "Rye", "Ayr", ""]), {}),
        (table(HEADER + ",age", extra=[31, 45, 22, 60, 38]), {"ignore": ["Age"]}),
        (table(HEADER + ",age", extra=[31, 45, 22, 60, 38]), {"models": ["tree", "forest"]}),
        (table("truth,sex,Tree,Forest", group="21"), {"protected_value": "1"}),
        (
            table("paid,gender,Tree,Forest", ["bad", "good"], "MF"),
            {"truth": "paid", "truth_value": "good", "protected": "gender", "protected_value": "f"},
        ),
    ],
)
def test_the_same_cases_written_otherwise_read_the_same(text, naming):
    assert read(text, **naming).candidates == read(table()).candidates


def test_a_workbook_reads_the_same():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([HEADER.split(","), *([bool(t), *rest] for t, *rest in ROWS)]):
            sheet.write_row(at + 2, 1, row)
    assert read(file.getvalue()).candidates == read(table()).candidates


@pytest.mark.parametrize(
    ("text", "naming", "message"),
    [
        (table("paid,protected,Tree,Forest"), {}, "no column is called “truth”.*--truth"),
        (table("label,protected,outcome,Forest"), {}, "both “label” and “outcome”"),
        (
            table("truth,Sex,Tree,Forest"),
            {},
            "row 2.*“1” in “Sex”.*--protected-value: either 1 or 0",
        ),
        (table("truth,group,Tree,Forest", group=["Yes", "No"]), {}, "“Woman”.*either yes or no"),
        (table() + "\n1,Other,1,0.5", {}, "row 7.*“Other” in “protected”"),
        (table() + "\n,1,1,0.5", {}, "row 7: “truth” is empty"),
        (table() + "\n1,1,1,", {}, "row 7: “Forest” is empty"),
        (table(outcome=["no", "yes"]) + "\nyes,1,maybe,0.5", {}, "row 7: “maybe” in “Tree”"),
        (table(group="11"), {}, "no case has “Man”"),
        (table(HEADER + ",age", extra=[31, 45, 22, 60, 38]), {}, "“age” runs from 22 to 60"),
        (table(), {"models": ["Forrest"]}, "Did you mean “Forest”"),
        (table(), {"models": ["truth"]}, "cannot also be a model"),
        (table(), {"ignore": ["Tree", "Forest"]}, "no column holds a model"),
        (table(), {"truth": "protected"}, "two purposes"),
        (HEADER, {}, "no rows"),
        ("truth,protected,m\n1,1,0\n0,0,0", {}, "divides by zero"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(text, naming, message):
    with pytest.raises(InputError, match=message):
        read(text, **naming)


def test_the_qualification_is_needed_only_by_its_metric():
    step = ModelChoice.model_validate(LOANS | {"metrics": ["accuracy", "counterfactual_fairness"]})
    with pytest.raises(InputError, match="no column is called “qualified”"):
        read(table(), step)
    text = table(HEADER + ",Income", extra=["Steady", "Irregular", "Steady", "Steady", "Steady"])
    assert read(text, step).candidates[0].metrics["counterfactual_fairness"] == 2 / 5


def test_a_column_is_not_read_as_labels_in_one_part_and_as_scores_in_another():
    text = "truth,protected,m\n" + "0,1,0\n1,0,1\n0,0,0\n" * 200 + "0,1,0.5"
    assert [one.threshold for one in read(text).candidates] == [0.5, 1]
    with pytest.raises(InputError, match=r"row 602: “0\.5” in “m” is unlike"):
        read(text, truth_value="0")


def test_a_backward_score_is_pointed_out():
    text = table(HEADER + ",risk", extra=np.round([1 - row[3] for row in ROWS], 2).tolist())
    assert "“risk” does worse than chance" in read(text).cautions[0]
