"""Compares a plan's chances with repeated rehearsals through the step engine, exports and analysis.

python benchmarks/planning.py [--rehearsals N] [--only CASE ...]      (it uses a scratch database)
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from common import print_table

SCRATCH = tempfile.TemporaryDirectory()
os.environ["WEIGHIN_DATA_DIR"] = SCRATCH.name
for setting in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(setting, None)
sys.path.insert(0, str(Path(__file__).parents[1]))

import django  # noqa: E402 - after the environment is set

django.setup()

import numpy as np  # noqa: E402
from django.db import transaction  # noqa: E402
from scipy.stats import fisher_exact  # noqa: E402

from tests.support.rehearsed import EXCLUSION_RATE, rehearse_effect, rehearse_segment  # noqa: E402
from tests.support.studies import open_example  # noqa: E402
from weighin.analysis.planning.outline import outline_plan  # noqa: E402
from weighin.analysis.planning.plan import make_plan  # noqa: E402
from weighin.analysis.planning.tables import each_condition, exposures  # noqa: E402
from weighin.analysis.wording import percent, percent_between  # noqa: E402
from weighin.science.planning.power import Point, Trial  # noqa: E402
from weighin.site.commands import migrate  # noqa: E402

# Sizes and effects at which some chances are far from 0 and 1, so that a disagreement could show.
CASES = {
    "trust": ("tweet-trust", 135, {"effect": 0.5, "following": 0.2}),
    "random-tasks": ("job-matching", 150, {"segment_share": 0.12}),
    "adaptive-tasks": ("job-matching-adaptive", 80, {"segment_share": 0.12}),
    "trust-pair": ("tweet-trust", 135, {"effect": 1.5, "following": 0.1}),
}
HEADER = ["Case", "People", "What", "Planned", "Rehearsed", "Fisher's p"]
CHOICE_RUNS, TRUST_RUNS = 120, 300


def undone(rehearsing, *arguments, **options):
    """Rolling back is quicker than deleting the rehearsal."""
    with transaction.atomic():
        result = rehearsing(*arguments, **options)
        transaction.set_rollback(True)
    return result


def chances(what, planned, rehearsed):
    counts = [[one.hits, one.runs - one.hits] for one in (planned, rehearsed)]
    cells = [
        f"{percent(one.value)} of {one.runs} ({percent_between(*one.interval)})"
        for one in (planned, rehearsed)
    ]
    return [what, *cells, f"{fisher_exact(counts).pvalue:.2f}"]


def segment_rows(study, plan, rehearsals):
    ((goal, (planned,)),) = plan.curves
    trials = [
        undone(rehearse_segment, study, goal.scenario, planned.people, seed)
        for seed in range(rehearsals)
    ]
    points = planned, Point(planned.people, planned.tasks, trials)
    yield chances(goal.findings["segment"].capitalize(), *(one.chance("segment") for one in points))
    yield ["Personal error", *(f"{one.typical('person_error'):.3f}" for one in points), ""]


def effect_rows(study, plan, rehearsals, plant):
    (size,), contrast = plan.sizes, plan.effect.contrast
    samples = [undone(rehearse_effect, study, size, seed, **plant) for seed in range(rehearsals)]
    for (goal, (planned,)), name in zip(plan.curves, ["trust", "proxy_trust"], strict=True):
        trials = [Trial(contrast.found(sample.measures[name].comparison)) for sample in samples]
        rehearsed = Point(size, planned.tasks, trials)
        for test, heading in goal.chances.items():
            what = f"{goal.title}: {heading.lower()}"
            yield chances(what, planned.chance(test), rehearsed.chance(test))
    condition, expected = next(iter(exposures(plan)[plan.own_tasks].items()))
    spared = [
        np.sum((sample.condition == 0) & (sample.measures["proxy_trust"].counts.chances == 0))
        for sample in samples
    ]
    counts = expected.spared * each_condition(plan, size), np.mean(spared)
    yield [f"People in {condition} who meet no error", *(f"{one:.1f}" for one in counts), ""]


def rows(names, rehearsals):
    for name in names:
        example, size, planted = CASES[name]
        print(f"Planning and rehearsing {name}", file=sys.stderr)
        study = open_example(example)
        choosing = "segment_share" in planted
        options = planted | {
            "sizes": [size],
            "tasks": [outline_plan(study.definition, {}).own_tasks],
            "runs": CHOICE_RUNS if choosing else TRUST_RUNS,
            "exclusion_rate": 0 if choosing else EXCLUSION_RATE,
        }
        plan = make_plan(outline_plan(study.definition, options))
        found = (
            segment_rows(study, plan, rehearsals)
            if choosing
            else effect_rows(study, plan, rehearsals, planted)
        )
        yield from ([name, size, *row] for row in found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearsals", type=int, default=40)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    given = parser.parse_args()
    migrate()
    print_table(HEADER, rows(given.only, given.rehearsals))
