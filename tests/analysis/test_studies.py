"""Reruns, pooled versions, question summaries and the replication bundle."""

import io
import json
import re
import shlex
import statistics
import zipfile

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from tests.support.site import Site
from tests.support.studies import (
    CHECK,
    COLOUR,
    LOANS,
    checked,
    open_example,
    open_study,
    questionnaire,
    rows_of,
    work,
)
from tests.support.visitor import arrive
from weighin.analysis import scheduling
from weighin.analysis.bundle import BUNDLE
from weighin.analysis.erasure import erase
from weighin.analysis.questions import Asked, summarise
from weighin.errors import InputError
from weighin.fieldwork.versions import load_study
from weighin.rehearsal.simulation import rehearse
from weighin.steps.base import Column
from weighin.studies.files import read_study

pytestmark = pytest.mark.django_db
RESULTS = "/studies/demo/results/"
REMARK = {"type": "text", "id": "remark", "text": "Remarks?"}
AGE = {"type": "number", "id": "age", "text": "Age?"}
PETS = {"type": "multiple", "id": "pets", "text": "Pets?", "options": ["Cat", "Dog", "Fish"]}
KEEP_FAILURES = {"exclusions": {"failed_checks": None}}


def analysed(study, settings=None):
    job = scheduling.request_analysis(study, settings)
    work()
    job.refresh_from_db()
    assert job.state == "done", job.message
    return job


def bundle_of(job):
    return zipfile.ZipFile(io.BytesIO(job.output(BUNDLE)))


def answers_counted(job):
    return int(rows_of(job.output("questions.csv"))[0]["answered"])


@pytest.fixture
def study():
    study = open_study(CHECK)
    arrive("careful").advance(colour="Red")
    arrive("careless").advance(colour="Blue")
    return study


def test_an_exploratory_rerun_is_labelled_and_never_becomes_the_main_result(researcher, study):
    arrive("late").advance(1)
    main = scheduling.close_study(study)
    work()
    started = researcher.post(
        RESULTS, {"rules_shown": "1", "unfinished": "on", "returned": "on", "captcha_below": "0.5"}
    )
    work()
    other = scheduling.analyses_of(study).first()
    assert (started.url, other.arguments["exclusions"]) == (
        f"/analyses/{other.pk}/",
        {"failed_checks": None},
    )
    assert (answers_counted(main), answers_counted(other)) == (1, 2)
    assert b"Exploratory: unlike" in other.output("report.html")
    page = researcher.get(started.url).text
    assert 'aria-current="page">Results' in page
    assert "main analysis</a>" in page
    page = researcher.get(RESULTS).text
    assert "Exploratory: unlike" not in page
    assert "Keeps people who failed checks; seed 0." in page

    arrive("late").advance(colour="Red")
    analysed(study, KEEP_FAILURES)
    scheduling.refresh_stale_analyses()
    work()
    fresh = scheduling.latest_analysis(study)
    assert (fresh.arguments, answers_counted(fresh), answers_counted(main)) == (
        main.arguments,
        2,
        1,
    )


def test_settings_that_repeat_the_studys_own_are_not_exploratory(study):
    same = {
        "exclusions": {"failed_checks": 1, "contradictions": True},
        "versions": [study.version.digest[:8]],
    }
    assert scheduling.request_analysis(study, same).arguments == {"segments": None, "seed": 0}
    assert scheduling.request_analysis(study, KEEP_FAILURES) == scheduling.request_analysis(
        study, KEEP_FAILURES
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"segment": 2}, "Did you mean “segments”"),
        ({"segments": 0}, "whole number"),
        ({"seed": "1"}, "whole number"),
        ({"exclusions": []}, "by name"),
        ({"exclusions": {"failed_check": 2}}, "Did you mean “failed_checks”"),
        ({"exclusions": {"captcha_below": 2}}, "captcha_below"),
        ({"exclusions": {"flags": ["odd"]}}, "flags"),
        ({"exclusions": {"contradictions": [{"colour": "Red"}]}}, "true or false"),
        ({"versions": []}, "at least one"),
        ({"versions": ["xyz"]}, "does not name one version"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(InputError, match=message):
        scheduling.request_analysis(open_study(CHECK), settings)


def test_pooled_versions_are_reported_and_can_be_picked(researcher):
    study = open_study(questionnaire(COLOUR))
    first = study.version.digest
    arrive("a").advance()
    study = load_study("demo", checked(questionnaire(COLOUR | {"text": "Best colour?"}, AGE)))
    for name in "bc":
        arrive(name).advance()
    report = analysed(study).output("report.html").decode()
    assert f"{first[:12]} (1 included) and {study.version.digest[:12]} (2 included)" in report
    assert "question “age” was added in “survey”; question “colour” changed its text" in report

    assert "Tick at least one" in researcher.post(RESULTS, {"rules_shown": "1"}).text
    researcher.post(RESULTS, {"rules_shown": "1", "versions": first})
    work()
    alone = scheduling.analyses_of(study).first()
    (question,) = rows_of(alone.output("questions.csv"))
    assert (question["wording"], question["answered"]) == ("Colour?", "1")
    assert b"This pools" not in alone.output("report.html")
    assert b"left out of this analysis" in alone.output("report.html")


def test_every_question_is_summarised_and_typed_text_only_counted():
    study = open_study(questionnaire(AGE | {"optional": True}, PETS, REMARK))
    for number, (age, pets) in enumerate(
        [("-2", ["Cat"]), ("4", ["Cat", "Dog"]), ("10", ["Cat"]), ("", ["Dog"])]
    ):
        arrive(f"p{number}").advance(age=age, pets=pets, remark="my own words")
    job = analysed(study)
    age, _, remark = rows_of(job.output("questions.csv"))
    assert [float(age[key]) for key in ("answered", "unanswered", "mean", "sd", "median")] == [
        3,
        1,
        4,
        6,
        4,
    ]
    assert remark["answered"] == "4"
    assert [
        (row["code"], row["count"], row["share"]) for row in rows_of(job.output("options.csv"))
    ] == [
        ("Cat", "3", "0.75"),
        ("Dog", "2", "0.5"),
        ("Fish", "0", "0.0"),
    ]
    assert b"Remarks?" in job.output("report.html")
    assert b"my own words" not in job.output("report.html")


@given(st.lists(st.integers(1, 5), min_size=2), st.integers(0, 5))
def test_summaries_agree_with_the_standard_library(ratings, blanks):
    question = Asked("Page", Column("q", "Rate", "integer", {str(n): "" for n in range(1, 6)}))
    (summary,) = summarise([question], [{"q": str(cell)} for cell in [*ratings, *[""] * blanks]])
    expected = [
        one(ratings) for one in (statistics.mean, statistics.stdev, statistics.median, min, max)
    ]
    assert list(summary.spread) == pytest.approx(expected)
    assert [share for *_, share in summary.options()] == [
        ratings.count(n) / len(ratings) for n in range(1, 6)
    ]


def test_a_group_with_too_many_values_is_left_out_of_the_lifts(monkeypatch):
    monkeypatch.setattr("weighin.analysis.gathering.MAX_VALUES", 2)
    groups = {"pets": {"question": "pets"}, "colour": {"question": "colour"}}
    study = rehearse(open_study(LOANS, questionnaire(PETS, COLOUR), groups=groups), 30)
    job = analysed(study, {"segments": 2})
    assert {row["attribute"] for row in rows_of(job.output("lift.csv"))} == {"colour"}
    assert b"so it is left out of the lifts" in job.output("report.html")


def test_hundreds_of_combinations_in_the_only_group_do_not_fail_the_analysis():
    pets = PETS | {"options": [f"Pet {number}" for number in range(30)]}
    study = open_study(LOANS, questionnaire(pets), groups={"pets": {"question": "pets"}})
    job = analysed(rehearse(study, 600))
    assert b"so it is left out of the lifts" in job.output("report.html")


@pytest.mark.parametrize("example", ["job-matching", "tweet-trust"])
def test_the_bundles_own_command_gives_the_dashboards_numbers(example, tmp_path):
    study = rehearse(open_example(example), 40)
    job = analysed(study, {"segments": 2, "seed": 3, "exclusions": {"contradictions": False}})
    study.participants.filter(number__gt=20).update(overruled="exclude")
    call_command("export", study.slug, "--bundle", job.pk, "--out", tmp_path)
    zipfile.ZipFile(tmp_path / BUNDLE).extractall(tmp_path)
    command = re.search(r"^ +weighin (.+)$", (tmp_path / "README.txt").read_text(), re.MULTILINE)[1]
    assert "result tables match" in Site(tmp_path).run(*shlex.split(command))
    for name in set(job.output_names()) - {BUNDLE, "fragment.html"}:
        if name.endswith((".csv", ".json")):
            assert (tmp_path / "results" / name).read_bytes() == job.output(name), name
    (folder,) = (tmp_path / "study").iterdir()
    shared = read_study(folder).definition
    assert [one.model_dump() for one in shared.steps] == [
        one.model_dump() for one in study.definition.steps
    ]


def test_a_bundle_keeps_its_moment_and_notices_changed_data(study, tmp_path, capsys):
    job = analysed(study)
    arrive("later").advance(colour="Red")
    call_command("export", "demo", "--bundle", "--out", tmp_path)
    call_command("analyze", "bundle", tmp_path / BUNDLE, "--out", tmp_path / "again")
    assert (tmp_path / "again/options.csv").read_bytes() == job.output("options.csv")
    bundle_of(job).extractall(tmp_path / "edited")
    people = tmp_path / "edited/data/participants.csv"
    people.write_bytes(people.read_bytes().replace(b"Red", b"Blue"))
    call_command("analyze", "bundle", tmp_path / "edited", "--out", tmp_path / "again")
    assert "differ from the original analysis: options.csv" in capsys.readouterr().out
    for wrong in (people, tmp_path / "again", tmp_path / "absent"):
        with pytest.raises(InputError, match="replication bundle"):
            call_command("analyze", "bundle", wrong, "--out", tmp_path / "again")


def test_a_bundle_holds_nothing_private_and_goes_when_someone_is_erased(researcher, tmp_path):
    exits = {"complete": {"code": "SECRET1", "url": "https://secret.example/{code}"}}
    study = open_study(
        questionnaire(REMARK, text="Your code will be SECRET1."),
        platforms=[{"name": "prolific", "testers": ["secret-tester"], "exits": exits}],
        endings={"complete": {"text": "Go to secret.example"}},
    )
    arrive("secret-person").advance(remark="I am secret-person")
    job = analysed(study)
    bundle = zipfile.ZipFile(io.BytesIO(researcher.get(f"/analyses/{job.pk}/{BUNDLE}").content))
    everything = b"".join(map(bundle.read, bundle.namelist()))
    assert b"Your code will be (removed)." in everything
    assert b"secret" not in everything.lower()
    assert study.participants.get().token.encode() not in everything
    assert study.events.filter(actor="researcher", detail=f"{BUNDLE} of analysis {job.pk}").exists()
    erase(study.participants.get(), None)
    assert researcher.get(f"/analyses/{job.pk}/{BUNDLE}").status_code == 404
    with pytest.raises(InputError, match="no such analysis"):
        call_command("export", "demo", "--bundle", "--out", tmp_path)


def test_the_command_takes_the_dashboards_settings(study, tmp_path):
    rules = ["--exclusion", "failed_checks=null", "--exclusion", "flags=[pasting]"]
    call_command("analyze", "study", "demo", "--out", tmp_path, *rules)
    manifest = json.loads(zipfile.ZipFile(tmp_path / BUNDLE).read("analysis.json"))
    assert manifest["departures"] == {"exclusions": {"failed_checks": None, "flags": ["pasting"]}}
    assert rows_of((tmp_path / "questions.csv").read_bytes())[0]["answered"] == "2"


def test_the_pages_take_no_more_queries_as_people_and_analyses_grow(researcher, study):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for url in (RESULTS, "/studies/demo/export/", f"/analyses/{first.pk}/"):
                assert researcher.get(url).status_code == 200
        return len(made)

    first = analysed(study)
    before = queries()
    for seed in range(1, 23):
        arrive(f"p{seed}").advance()
        analysed(study, {"seed": seed})
    assert queries() == before
    assert f'href="/analyses/{first.pk}/"' in researcher.get(RESULTS, {"page": 2}).text
