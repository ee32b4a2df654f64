import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from django.core.management import call_command

from tests.support.choices import around, as_csv, planted
from tests.support.studies import rows_of
from tests.support.visitor import Page
from weighin.analysis.choices.findings import verdict
from weighin.analysis.choices.run import run_choices
from weighin.analysis.document import Origin
from weighin.science.choices import fitting
from weighin.science.choices.analysis import analyze_choices
from weighin.science.choices.simulation import (
    default_questioner,
    planted_population,
    simulate_study,
)
from weighin.science.tasks import Design
from weighin.science.work import ignore_progress, run_here


def results(choices, attributes=None, segments=None):
    options = {"segments": segments, "seed": 0, "start": run_here, "progress": ignore_progress}
    return run_choices(choices, attributes or {}, Origin("Test"), **options).files(Origin("Test"))


def findings(files):
    return Page(files["fragment.html"].decode(), "").text.split("What people value")[0]


@pytest.mark.parametrize("people", [1, 2, 5, 30])
def test_small_samples_get_a_modest_report(people):
    files = results(
        planted(3, people)[0], {"group": ["a", "b", None][:people] + ["a"] * (people - 3)}
    )
    summary = json.loads(files["summary.json"])
    assert summary["segments"]["count"] == 1
    assert any(
        words in findings(files)
        for words in ("too little data", "one person's", "only large and sharply")
    )
    assert " nan" not in Page(files["fragment.html"].decode(), "").text.lower()
    assert (summary["population"]["sd"]["accuracy"] is None) == (people == 1)
    assert len(rows_of(files["utilities.csv"])) == people


def test_a_single_choice_is_reported_as_too_little():
    choices = planted(0, 1)[0]
    assert "too little data" in findings(results(choices.only_tasks(np.arange(20) == 0)))


def test_the_methods_say_who_was_left_out_of_the_fit():
    choices = planted(0, 40)[0]
    files = results(replace(choices, chose_first=choices.chose_first | (choices.person < 3)))
    assert b"We flagged 3 people who kept to one side" in files["report.html"]


def test_no_signal_comes_first():
    assert findings(results(around(np.zeros((100, 7)), 0, 0)[0])).startswith(
        "Findings There is no signal"
    )


def test_a_forced_count_is_not_passed_off_as_evidence():
    text = findings(results(around(np.ones((100, 7)), 0.3, 0)[0], segments=3))
    assert "You asked for 3 segments" in text
    assert "the evidence supports 1." in text


def test_segments_that_barely_pay_their_price_are_called_moderate():
    analysis = analyze_choices(planted(0)[0])
    assert verdict(analysis).startswith("The 837 people fall into 5 segments")
    dearer = replace(analysis, search=replace(analysis.search, price=2 * analysis.search.price))
    assert "The evidence is moderate" in verdict(dearer)


def test_failure_to_converge_is_among_the_findings(monkeypatch):
    monkeypatch.setattr(fitting, "MAX_STEPS", 1)
    assert "did not converge" in findings(results(planted(0, 40)[0]))


def test_a_constant_column_is_named_and_has_no_utilities():
    choices = planted(0, 40)[0]
    files = results(replace(choices, differences=choices.differences * [1, 0, 1, 1, 1, 1, 1]))
    assert "“specificity” is constant" in findings(files)
    assert {
        row["specificity"] + row["specificity_sd"] for row in rows_of(files["utilities.csv"])
    } == {""}


def test_names_stay_text_in_pages_figures_and_spreadsheets():
    name = "=<script>alert('x')</script>\"]."
    choices = planted(0, 40)[0]
    files = results(
        replace(choices, attributes=(name, *choices.attributes[1:])),
        {name: [name, "b"] * 20},
        segments=2,
    )
    assert b"<script>alert" not in files["report.html"]
    assert name in "".join(ElementTree.fromstring(files["segments.svg"]).itertext())
    assert f"'{name}" in rows_of(files["utilities.csv"])[0]
    assert rows_of(files["lift.csv"])[0]["value"] == f"'{name}"


def test_the_command_writes_the_same_files_whatever_the_row_order(tmp_path):
    choices, _, segments = planted(0, 400)
    header, *rows = as_csv(choices).splitlines()
    lines = [
        f"{person},{'yes' if segment == 3 else 'no'}" for person, segment in enumerate(segments, 1)
    ]
    (tmp_path / "who.csv").write_text("\n".join(["participant,affected", *lines]))
    for name, ordered in {"a": rows, "b": rows[::-1]}.items():
        (tmp_path / "in.csv").write_bytes(b"\n".join([header, *ordered]))
        call_command(
            "analyze",
            "choices",
            tmp_path / "in.csv",
            "--out",
            tmp_path / name,
            "--attributes",
            tmp_path / "who.csv",
        )
    first, second = (
        {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in "ab"
    )
    for name in ("utilities.csv", "lift.csv", "summary.json", "published_utilities.csv"):
        assert first[name] == second[name]
    assert first["segments.png"].startswith(b"\x89PNG")
    strongest = max(rows_of(first["lift.csv"]), key=lambda row: float(row["lift"]))
    assert strongest["value"] == "yes"
    assert float(strongest["p_adjusted"]) < 0.001
    assert sum(int(row["count"]) for row in rows_of(first["lift.csv"])) == 400


@pytest.mark.parametrize("people", [20, 200])
@pytest.mark.parametrize("adaptive", [True, False])
def test_adaptive_tasks_get_no_pooled_logit(adaptive, people):
    design, generator = Design(shared_error_rate=0.25), np.random.default_rng(0)
    utilities, _ = planted_population(design, people, generator)
    questioner = default_questioner(design, 2) if adaptive else None
    files = results(simulate_study(design, questioner, utilities, 20, generator))
    summary = json.loads(files["summary.json"])
    pooled = summary["pooled"]
    figures = [
        *pooled["coefficients"].values(),
        pooled["log_likelihood"],
        summary["hold_out"]["pooled"],
    ]
    assert [figure is None for figure in figures] == [adaptive] * 9
    assert summary["design"]["adaptive"] == adaptive
    assert (b"There is no pooled logit" in files["report.html"]) == adaptive
    assert (b"Pooled logit" in files["report.html"]) != adaptive
