import json

import numpy as np
import pytest

from tests.support.studies import LOANS, checked, exported, open_example, open_study, work
from tests.support.visitor import arrive
from weighin.analysis.scheduling import close_study
from weighin.errors import InputError
from weighin.fieldwork.journey import Journey
from weighin.science.choices.adaptive import Questioner
from weighin.science.metrics import Case, measure

pytestmark = pytest.mark.django_db
ADAPTIVE = LOANS | {"design": "adaptive", "tasks": 6}


def table(page):
    return page.html.split("<tbody>")[1].split("</tbody>")[0]


def test_it_looks_the_same_reloads_alike_and_never_repeats():
    study = open_example("job-matching-adaptive")
    visitor = arrive(slug=study.slug)
    visitor.advance(3)
    for task in range(20):
        shown = table(visitor.page)
        assert (shown.count("<tr"), shown.count('class="differs"')) == (10, 2)
        assert table(visitor.submit()) == table(arrive(slug=study.slug).page) == shown
        visitor.submit(choice="12"[task % 3 == 0])
    files = exported(study, everyone=True)
    metrics = study.definition.steps[3].metrics
    values = np.array([[float(row[name]) for name in metrics] for row in files["choices.csv"]])
    cells = np.array([[int(cell) for cell in list(row.values())[4:]] for row in files["cases.csv"]])
    for task, rows in enumerate(cells.reshape(20, 10, 5).tolist()):
        cases = [Case(*row[:3]) for row in rows]
        recomputed = [measure(cases, [row[side] for row in rows], metrics) for side in (3, 4)]
        assert np.array_equal(recomputed, values[2 * task : 2 * task + 2])
    picks = [
        one.shown.get("pick")
        for one in study.participants.get().answers.filter(step="tasks").order_by("page")
    ]
    assert (len(set(picks[:18]) - {None}), picks[18:]) == (18, [None, None])


def test_the_next_task_follows_from_the_answer_and_sides_are_even():
    definition, left = checked(ADAPTIVE).definition, []
    for seed in range(200):
        following = []
        for choice in "12":
            journey = Journey(definition, seed)
            for position in (1, 2, 3):
                journey.remember(
                    journey.answer(page := journey.page(position), {"choice": [choice]}, None)
                )
            following.append(journey.page(4).shown["pick"])
        first, second = zip(*page.shown["metrics"].values(), strict=True)
        left.append((first > second, following[0] != following[1]))
    better_on_the_left, adapted = np.mean(left, axis=0)
    assert 0.4 < better_on_the_left < 0.6
    assert adapted > 0.5


def test_the_task_that_was_shown_is_stored_even_if_another_server_would_choose_otherwise(
    monkeypatch,
):
    study = open_study(ADAPTIVE)
    (visitor := arrive()).advance(1)
    shown = int(visitor.page.hidden["_pick"])
    monkeypatch.setattr(Questioner, "choose", lambda *_: np.array([shown + 1]))
    visitor.submit(choice="1")
    assert study.participants.get().answers.get(step="loans").shown["pick"] == shown


def test_a_repeat_is_the_earlier_task_with_the_sides_swapped():
    study = open_study(ADAPTIVE | {"repeats": 2})
    arrive().advance()
    shown = [
        one.shown for one in study.participants.get().answers.filter(step="loans").order_by("page")
    ]
    for repeat in shown[6:]:
        original = shown[repeat["repeats"] - 1]
        assert (repeat["cases"], repeat["predictions"]) == (
            original["cases"],
            original["predictions"][::-1],
        )


@pytest.mark.parametrize("count", range(10))
def test_exactly_the_asked_number_of_tasks_is_random_with_two_at_the_end(count):
    questioner = (
        checked(ADAPTIVE | {"tasks": 10, "random_tasks": count}).definition.steps[1].questioner
    )
    random = [task for task in range(10) if questioner.is_random(task, 10)]
    assert (len(random), random[-2:]) == (count, [8, 9][2 - min(count, 2) :])


def test_a_pilots_summary_becomes_the_stored_prior():
    population = {
        "mean": {"accuracy": 9, "disparate_impact_parity": -1},
        "sd": {"accuracy": 4, "disparate_impact_parity": 2},
    }
    tables = {"summary.json": json.dumps({"population": population}).encode()}
    step = ADAPTIVE | {"prior": "summary.json"}
    plan = open_study(step, tables=tables).definition.steps[1].plan
    assert (plan.prior_mean, plan.prior_sd) == ([9, -1], [5, 2.5])
    with pytest.raises(InputError, match="lacks a population mean"):
        checked(step | {"metrics": ["accuracy", "precision"]}, tables=tables)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            {"cases": 2, "metrics": ["accuracy", "specificity", "sensitivity"], "design": "random"},
            "follows exactly from",
        ),
        ({"metrics": ["accuracy"]}, "allow only 1 different"),
        ({"random_tasks": 6}, "No task is left"),
    ],
)
def test_a_hopeless_design_is_refused_with_the_reason(change, reason):
    with pytest.raises(InputError, match=reason):
        checked(ADAPTIVE | change)


@pytest.mark.parametrize("design", ["adaptive", "random"])
def test_even_the_smallest_adaptive_study_reports_no_pooled_logit(design):
    study = open_study(ADAPTIVE | {"design": design})
    for number in range(3):
        arrive(f"p{number}").advance(choice="12"[number % 2])
    job = close_study(study)
    work()
    summary = json.loads(job.output("summary.json"))
    assert summary["design"]["adaptive"] == (design == "adaptive")
    assert (summary["pooled"]["log_likelihood"] is None) == (design == "adaptive")
