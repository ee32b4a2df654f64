import json

import pytest
from django.core.management import call_command

from tests.support.studies import rows_of
from weighin.analysis.conditions.inputs import read_trials
from weighin.analysis.conditions.outputs import reliance_files
from weighin.analysis.conditions.sample import build_sample
from weighin.analysis.document import Origin
from weighin.analysis.of_files import analyze_reliance_files
from weighin.errors import InputError
from weighin.science.work import ignore_progress

HEADER = "participant,condition,item,truth,advice,initial,final"
ROWS = [
    "a,x,1,Yes,No,Yes,No",
    "a,x,2,Yes,No,No,No",
    "a,x,3,Yes,Yes,No,Yes",
    "b,x,1,No,No,No,Yes",
    "c,x,1,No,Yes,No,No",
]
# Tables 10 to 18 of the thesis, in the order of changes.csv.
PRINTED = {
    "super-good": "0.3048 0.3636 0.0000 0.0181",
    "super-rand": "0.2115 0.1667 0.0000 0.0306",
    "super-no": "0.3163 0.0588 0.0000 0.0206",
    "medium-good": "0.3143 0.1163 0.1034 0.0065",
    "medium-rand": "0.2125 0.1071 0.1304 0.0456",
    "medium-no": "0.2985 0.0921 0.0385 0.0071",
    "bad-good": "0.1667 0.0607 0.0673 0.0667",
    "bad-rand": "0.2500 0.0689 0.1064 0.0000",
    "bad-no": "0.3333 0.0920 0.0440 0.0000",
}


def tables(content):
    files = reliance_files(build_sample(read_trials("file", content), None))
    return {name: rows_of(data) for name, data in files.items()}


def file_of(rows):
    return "\n".join([HEADER, *rows]).encode()


def test_the_thesis_counts_give_all_36_printed_rates(reference):
    rows = []
    for name, condition in json.loads((reference / "trust/thesis-counts.json").read_text())[
        "conditions"
    ].items():
        for advice in ("towards", "away"):
            for truth in ("towards", "away"):
                cell = condition[f"{advice}_classifier_{truth}_truth"]
                for trial in range(cell["opportunities"]):
                    person = f"{name}{len(rows) % condition['participants']}"
                    labels = (
                        truth == "towards",
                        advice == "towards",
                        False,
                        trial < cell["changes"],
                    )
                    rows.append(f"{person},{name},{len(rows)}," + ",".join(map(str, labels)))
    found = tables(file_of(rows))
    rates = {
        name: " ".join(
            f"{float(row['rate']):.4f}" for row in found["changes.csv"] if row["condition"] == name
        )
        for name in PRINTED
    }
    assert rates == PRINTED
    mean_changes = {
        row["condition"]: f"{float(row['mean_changes']):.2f}" for row in found["proxy.csv"]
    }
    assert [mean_changes[name] for name in PRINTED] == [
        "1.40",
        "1.09",
        "1.18",
        "1.12",
        "1.37",
        "1.00",
        "0.95",
        "1.13",
        "1.23",
    ]


def test_the_card_game_gives_its_independently_counted_rates(reference, tmp_path):
    call_command("analyze", "reliance", reference / "trust/card-game.csv", "--out", tmp_path)
    counts = {}
    for row in rows_of((tmp_path / "rates.csv").read_bytes()):
        counts.setdefault(row["condition"], []).append(f"{row['events']}/{row['opportunities']}")
    assert {name: found[:4] for name, found in counts.items()} == {
        "A": ["1555/2040", "268/725", "198/419", "236/306"],
        "B": ["1791/2040", "173/369", "145/315", "26/54"],
        "BP": ["1870/2184", "221/516", "190/451", "34/65"],
        "C": ["1649/1896", "228/443", "145/241", "119/202"],
    }
    assert len(rows_of((tmp_path / "measures.csv").read_bytes())) == 340
    assert (tmp_path / "proxy_trust_matrix_1.png").read_bytes().startswith(b"\x89PNG")


def test_a_worked_example_with_no_opportunity_left_empty():
    found = tables(file_of(ROWS))
    assert [list(row.values())[2:] for row in found["measures.csv"]] == [
        ["1.0", "1.0", "1.0", "0.0", "0.5"],
        ["0.0", "", "", "", ""],
        ["0.0", "0.0", "", "1.0", "0.0"],
    ]
    assert list(found["proxy.csv"][0].values()) == [
        "x",
        "3",
        "2",
        "1.0",
        "2",
        "1.0",
        "1",
        "0.5",
        "0.25",
    ]


def test_case_order_and_separators_change_nothing():
    messy = "Trials\n\n" + "\n".join([HEADER.title(), *ROWS[::-1]]).replace(",", "; ").replace(
        "Yes", "YES", 3
    ).replace("b; x", "b; X")
    assert tables(messy.encode()) == tables(file_of(ROWS))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("d,x,1,Yes,No,Maybe,No", "row 7: “Maybe” in “initial” is not one of the two labels"),
        ("d,x,1,Yes,No,Yes,", "row 7: “final” is empty"),
        ("a,y,9,Yes,No,Yes,No", "row 7: participant “a” is in both “x” and “y”"),
        (ROWS[0], "row 7: participant “a” has item “1” in row 2 too"),
    ],
)
def test_a_malformed_file_names_the_row_and_the_cause(row, message):
    with pytest.raises(InputError, match=message):
        read_trials("file", file_of([*ROWS, row]))


@pytest.mark.parametrize("conditions", ["x", "xy", "xxyy", ["<script>a", "=b", "=b", "<script>a"]])
def test_tiny_and_unvarying_samples_get_a_true_report(conditions):
    rows = [f"p{number},{name},1,Yes,Yes,Yes,Yes" for number, name in enumerate(conditions)]
    files = {
        "reliance": ("file", file_of(rows)),
        "scores": ("scores", b"participant,../Mood\np0,3\np1,3\np2,3\np3,3"),
    }
    report = analyze_reliance_files(files, Origin("Test"), factors=[], progress=ignore_progress)
    assert "Proxy trust: nobody has a value." in report.headlines
    assert not any("differs" in line or "depends" in line for line in report.headlines)
    written = report.files(Origin("Test"))
    assert b"<script" not in written["fragment.html"]
    assert not any("/" in name for name in written)


def test_missing_scores_and_thin_conditions_are_named_and_clashing_conditions_refused():
    def headlines(scores):
        rows = [f"p{n},{name},1,Yes,No,Yes,Yes" for n, name in enumerate("xxyyz")]
        files = {"reliance": ("file", file_of(rows)), "scores": ("scores", scores)}
        return " ".join(
            analyze_reliance_files(
                files, Origin("Test"), factors=[], progress=ignore_progress
            ).headlines
        )

    text = headlines(b"participant,mood\np0,1\np1,2")
    assert "3 of 5 people, such as “p2”, have trials but no scores" in text
    assert "Under two people have a value in z" in text
    with pytest.raises(InputError, match="“p0” is in “x” in the trials and “y” in the scores"):
        headlines(b"participant,condition,mood\np0,y,1")


@pytest.mark.parametrize(("typed", "clean"), [("1.0", "1"), ("no  advice", "no advice")])
def test_a_condition_is_read_alike_in_the_trials_and_the_scores(typed, clean):
    people = list(enumerate([typed, clean, "other", "other"]))
    trials = file_of(f"p{n},{name},1,Yes,No,Yes,Yes" for n, name in people)
    scores = "\n".join(["participant,condition,mood", *(f"p{n},{name},{n}" for n, name in people)])
    files = {"reliance": ("file", trials), "scores": ("scores", scores.encode())}
    report = analyze_reliance_files(files, Origin("Test"), factors=[], progress=ignore_progress)
    means = [
        row
        for row in rows_of(report.files(Origin("Test"))["means.csv"])
        if row["measure"] == "mood"
    ]
    assert {row["condition"]: float(row["mean"]) for row in means} == {clean: 0.5, "other": 2.5}
