import io
from decimal import Decimal

import numpy as np
import pytest
from django.core.management import call_command

from tests.support.rehearsed import EXCLUSION_RATE, rehearse_effect, rehearse_segment
from tests.support.studies import (
    ADVISED,
    CHECK,
    INFORMATION,
    LABELLING,
    LOANS,
    checked,
    exported,
    open_study,
    questionnaire,
    rows_of,
    work,
)
from weighin.analysis.planning.advice import further_advice, recommendation
from weighin.analysis.planning.cost import Tariff
from weighin.analysis.planning.outline import outline_plan
from weighin.analysis.planning.plan import Plan, make_plan
from weighin.analysis.planning.tables import exposures
from weighin.errors import InputError
from weighin.fieldwork.versions import load_study
from weighin.jobs.models import Job
from weighin.science.planning.power import Point, Trial
from weighin.studies.files import EXAMPLES, read_study
from weighin.studies.models import Study

pytestmark = pytest.mark.django_db

PAID = {"platform": {"name": "prolific", "reward": "2.00"}, "minutes": 10}
GRID = {
    "type": "likert",
    "id": "grid",
    "text": "Agree?",
    "points": list("abcde"),
    "rows": [{"id": name, "text": name} for name in ("safe", "sound", "risky")],
}
TRUST = {"title": "Trust", "items": ["safe", "sound", "risky"], "reversed": ["risky"]}
# The system gets none of the first subset wrong, and two of the second.
TEXTS = "subset,text,truth,prediction\n" + "".join(
    f"{number // 4},text {number},good,{'bad' if number > 5 else 'good'}\n" for number in range(8)
)
QUICK = ["--sizes", "40", "--runs", "20"]
PAGE = "/studies/demo/rehearse/"


def trust_study(**settings):
    steps = CHECK, LABELLING, ADVISED | {"explanation": "none"}, questionnaire(GRID)
    usual = {"factors": {"arm": ["new", "old"]}, "scales": {"trust": TRUST}}
    return open_study(*steps, tables={"texts.csv": TEXTS.encode()}, **usual | PAID | settings)


def command(*arguments):
    out = io.StringIO()
    call_command(*arguments, stdout=out, stderr=io.StringIO())
    return " ".join(out.getvalue().split())


def test_planned_effects_agree_with_rehearsals():
    study, plant = trust_study(), {"effect": 0.9, "following": 0.45}
    options = {"sizes": [30], "tasks": [4], "runs": 300, "exclusion_rate": EXCLUSION_RATE}
    plan = make_plan(outline_plan(study.definition, plant | options | {"rate": "switch"}))
    samples = [rehearse_effect(study, 30, seed, **plant) for seed in range(30)]
    for (_, (point,)), name in zip(plan.curves, ["trust", "switch"], strict=True):
        found = [plan.effect.contrast.found(one.measures[name].comparison) for one in samples]
        planned = point.chance("main_effect").value
        assert 0.3 < planned < 0.75
        assert np.mean([one["main_effect"] for one in found]) == pytest.approx(planned, abs=0.2)
    # The planted sizes themselves are measured far more closely than the chances.
    new, old = (
        np.concatenate([one.measures["trust"].comparison.groups[arm].values for one in samples])
        for arm in (0, 1)
    )
    assert (new.mean() - old.mean()) / old.std() == pytest.approx(0.9, abs=0.17)
    switched = [one.measures["switch"].comparison.pairs[0].difference for one in samples]
    assert np.mean(switched) == pytest.approx(0.45, abs=0.08)
    spared = [np.mean(one.measures["proxy_trust"].counts.chances == 0) for one in samples]
    assert np.mean(spared) == pytest.approx(exposures(plan)[4]["new"].spared, abs=0.03)


def test_a_planned_segment_agrees_with_rehearsals():
    study = open_study(LOANS | {"tasks": 20})
    options = {"sizes": [50], "tasks": [20], "segment_share": 0.3, "strength": 3.0}
    plan = make_plan(outline_plan(study.definition, options | {"exclusion_rate": 0, "runs": 60}))
    ((goal, (planned,)),) = plan.curves
    rehearsed = Point(50, 20, [rehearse_segment(study, goal.scenario, 50, n) for n in range(20)])
    chance = planned.chance("segment").value
    assert 0.2 < chance < 0.8
    assert rehearsed.chance("segment").value == pytest.approx(chance, abs=0.25)
    assert rehearsed.typical("person_error") == pytest.approx(planned.typical("person_error"), 0.15)


def plan_with(hits):
    """A plan of 100 runs a design, for a study of 8 tasks, from {(people, tasks): hits}."""
    outline = outline_plan(checked(INFORMATION, LOANS | {"tasks": 8}, **PAID).definition, {})
    points = [
        Point(*design, [Trial({"segment": run < count}) for run in range(100)])
        for design, count in hits.items()
    ]
    return Plan(**vars(outline), curves=[(outline.goals[0], points)])


def test_the_recommendation_is_the_least_that_is_clearly_enough():
    plan = plan_with({(100, 8): 84, (100, 13): 95, (200, 8): 93, (400, 8): 100})
    assert recommendation(plan).startswith("Recruit 200 people with 8 tasks each, for GBP 400.00")
    doubtful, cheaper = further_advice(plan)
    assert doubtful.startswith("100 people may do, at 84% (75% to 90%)")
    assert "100 people with 13 tasks each, for GBP 300.00" in cheaper


def test_a_plan_says_when_no_size_is_enough():
    assert recommendation(plan_with({(100, 8): 10, (200, 8): 50})).startswith(
        "No size tried is enough to find a segment of 10%. The best chance is 50%"
    )
    assert "clearly enough" in recommendation(plan_with({(100, 8): 82}))


@pytest.mark.parametrize(
    ("settings", "pay"),
    [
        (PAID, ["2.00", "1.20"]),
        ({"minutes": 10}, ["1.00", "0.60"]),
        (
            {"platforms": [{"name": "prolific"}, {"name": "none", "reward": "1.01"}]},
            ["1.01", "0.61"],
        ),
        ({}, [None, None]),
    ],
)
def test_pay_follows_the_task_count(settings, pay):
    tariff = Tariff(checked(INFORMATION, LOANS | {"tasks": 8}, **settings).definition, 8)
    assert [tariff.pay(8), tariff.pay(4)] == [one and Decimal(one) for one in pay]


def test_errors_are_counted_from_the_examples_stimuli():
    example = EXAMPLES["tweet-trust"]
    rows = rows_of((example.parent / "stimuli.csv").read_bytes())
    plan = Plan(**vars(outline_plan(read_study(example).definition, {})), curves=[])
    for system in ("good", "medium", "bad"):
        wrong = [
            r["subset"] for r in rows if r["system"] == system and r["truth"] != r["prediction"]
        ]
        expected = len(wrong) / 10, 1 - len(set(wrong)) / 10
        assert exposures(plan)[15][f"{system}-none"] == pytest.approx(expected)


def test_the_command_prints_a_plan_and_writes_its_files(tmp_path):
    trust_study()
    printed = command("plan", "demo", *QUICK, "--effect", "3", "--tasks", "2,4", "--out", tmp_path)
    assert "Recruit 40 people with 4 texts each, for GBP 80.00 plus fees" in printed
    assert "about 8 of the 16 included in new (50%) will meet no system error" in printed
    rows = rows_of((tmp_path / "plan.csv").read_bytes())
    assert {(row["goal"], row["tasks"], row["cost"]) for row in rows} == {
        ("ratings", "4", "80.00"),
        ("reliance", "4", "80.00"),
        ("reliance", "2", "57.20"),
    }
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert not Job.objects.exists()


def test_a_choice_plan_leaves_tastes_to_rehearse(tmp_path):
    open_study(LOANS | {"tasks": 30})
    strong = ["--segment-share", "0.4", "--strength", "4", "--random-share", "0", "--tasks", "30"]
    printed = command("plan", "demo", "--sizes", "60", "--runs", "20", *strong, "--out", tmp_path)
    assert "no reward is set. Set one under Recruit" in printed
    assert "48 simulated" in command("simulate", "demo", "--tastes", tmp_path / "tastes.csv")


def test_a_study_with_one_condition_still_gets_its_errors_and_cost():
    trust_study(factors={})
    printed = command("plan", "demo", "--sizes", "50")
    assert "no comparison" in printed
    assert "Everyone" in printed
    assert "20 of 40 (50%)" in printed
    assert "100.00" in printed


def test_a_survey_experiment_is_planned_without_tasks():
    open_study(questionnaire(GRID), factors={"arm": ["new", "old"]}, scales={"trust": TRUST})
    assert "Recruit 40 people. " in command("plan", "demo", *QUICK, "--effect", "3")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sizes", "5"], "--sizes: Give up to 12 whole numbers from 10 to 20,000"),
        (["--effect", "nan"], "--effect: Give a number from 0 to 3"),
        (["--exclusion-rate", "20"], "from 0 to 0.9"),
        (["--tasks", "5"], "from 1 to 4 for this study"),
        (["--segment-share", "0.2"], "no bearing"),
        (["--level", "arm=neu"], "Did you mean “arm=new”"),
        (["--sizes", "20000", "--runs", "5000"], "fewer runs"),
    ],
)
def test_unusable_options_are_refused(arguments, message):
    trust_study()
    with pytest.raises(InputError, match=message):
        command("plan", "demo", *arguments)


def test_a_study_without_tasks_or_factors_has_nothing_to_plan(researcher):
    open_study(INFORMATION)
    assert 'id="plan"' not in researcher.get(PAGE).text
    for arguments in (["plan", "demo"], ["simulate", "demo", "--participants=5", "--effect=1"]):
        with pytest.raises(InputError, match="a scale"):
            command(*arguments)


def test_the_page_plans_as_the_command_does(researcher, tmp_path):
    study = trust_study()
    form = {"plan": "", "plan-sizes": "40", "plan-runs": "20", "plan-seed": "3"}
    assert "Give a whole number" in researcher.post(PAGE, form | {"plan-runs": "1"}).text
    for sizes in ("60", "40", "40"):
        waiting = researcher.post(PAGE, form | {"plan-sizes": sizes}, follow=True)
    assert "Waiting for a worker" in waiting.text
    work()
    replaced, job = study.jobs.order_by("pk")
    assert (replaced.state, job.state) == ("failed", "done")
    command("plan", "demo", *QUICK, "--seed", "3", "--out", tmp_path)
    download = researcher.get(f"/analyses/{job.pk}/plan.csv")
    assert download.content == (tmp_path / "plan.csv").read_bytes()
    page = researcher.get(PAGE).text
    assert "Who meets no system error" in page
    assert "changed since" not in page
    load_study("demo", checked(LOANS))
    assert "changed since this plan" in researcher.get(PAGE).text


def test_the_page_plants_an_effect_in_a_rehearsal(researcher):
    trust_study()
    researcher.post(PAGE, {"participants": 60, "seed": 0, "effect": "3", "level": "arm=old"})
    work()
    people = exported(Study.objects.get(slug="demo-rehearsal"))["participants.csv"]
    new, old = (
        np.mean([float(row["trust"]) for row in people if row["condition"] == arm and row["trust"]])
        for arm in ("new", "old")
    )
    assert old - new > 1.5
