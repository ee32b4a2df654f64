"""How often a ranking's intervals and winners are right, and how fast a large table is read.

python benchmarks/ranking.py coverage [STUDIES [PEOPLE [FIRST_SEED]]]
python benchmarks/ranking.py speed
"""

import io
import sys
import time
from collections import defaultdict

from common import DESIGN, TASKS

# isort: split
import django
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from weighin.science.choices.search import search
from weighin.science.choices.simulation import planted_population, simulate_choices, task_values
from weighin.science.choices.standardised import Standardised
from weighin.science.ranking.candidates import measure_models, metric_values
from weighin.science.ranking.example import example_cases
from weighin.science.ranking.preferences import draw_preferences, equal_say
from weighin.science.ranking.ranking import rank_candidates

POPULATION = 20_000
COIN_FLIPPERS = 0.1
ROUNDING = 0.005
"""Reports give whole percentages, and a small segment's share is often all but zero."""


def coverage(studies=30, people=600, first_seed=1000):
    """Against the whole planted population, of which each study is a noisy sample.

    Seeds under 1,000 were used in tuning.
    """
    models = example_cases()
    facts = [models.pop(name) for name in ("truth", "protected", "qualified")]
    candidates = measure_models(models, *facts)
    everyone, planted = planted_population(DESIGN, POPULATION, np.random.default_rng(0))
    tasks, hits = task_values(DESIGN, 20_000, seed=1), defaultdict(list)
    for seed in range(first_seed, first_seed + studies):
        generator = np.random.default_rng(seed)
        utilities, _ = planted_population(DESIGN, people, generator)
        utilities[generator.random(people) < COIN_FLIPPERS] = 0
        shown = tasks[generator.integers(len(tasks), size=(people, TASKS))]
        choices = simulate_choices(utilities, shown, DESIGN.metrics, generator)
        found = search(Standardised(choices), None, generator)
        ranking = rank_candidates(candidates, draw_preferences(choices, found, seed), seed)

        scores = equal_say(everyone, choices) @ metric_values(ranking.candidates, DESIGN.metrics).T
        favourites = ranking.model_of[scores.argmax(axis=1)]
        regret = scores.mean(axis=0).max() - scores.mean(axis=0)
        finalists = scores[:, ranking.finalists]
        pairs = np.triu_indices(len(ranking.finalists), 1)
        for name, estimate, place, truth in (
            (
                "first choice",
                ranking.first_choice,
                0,
                np.bincount(favourites, minlength=len(models)) / POPULATION,
            ),
            (
                "head to head",
                ranking.head_to_head,
                pairs,
                (finalists[:, :, None] > finalists[:, None]).mean(axis=0)[pairs],
            ),
            ("loss", ranking.regret, (0, ranking.finalists), regret[ranking.finalists]),
        ):
            hits[f"{name}: interval covers"] += [
                *(estimate.low[place] <= truth) & (truth <= estimate.high[place])
            ]
            hits[f"{name}: mean error"] += [*np.abs(estimate.value[place] - truth)]
        if len(ranking.weights) - 1 == planted.max() + 1:
            members = planted == np.arange(planted.max() + 1)[:, None]
            tastes = members @ equal_say(everyone, choices) / members.sum(axis=1, keepdims=True)
            distances = cdist(ranking.weights[1:] * choices.scales, tastes * choices.scales)
            for group, segment in zip(*linear_sum_assignment(distances), strict=True):
                own = favourites[members[segment]]
                truth = np.bincount(own, minlength=len(models)) / len(own)
                low, high = (
                    ranking.first_choice.low[group + 1],
                    ranking.first_choice.high[group + 1],
                )
                hits["first choice in a segment, if all five are found: interval covers"] += [
                    *(low - ROUNDING <= truth) & (truth <= high + ROUNDING)
                ]
        winner = ranking.winners["average"]
        right = ranking.model_of[winner.candidate] == ranking.model_of[regret.argmin()]
        hits[f"winner by average is right, when {'clear' if winner.clear else 'not clear'}"].append(
            right
        )
    for name, values in hits.items():
        print(f"{name}: {np.mean(values):.3f} of {len(values)}")


def speed(cases=1_000_000, models=5):
    django.setup()
    from weighin.analysis.ranking.columns import Naming  # noqa: PLC0415 - needs Django set up
    from weighin.analysis.ranking.inputs import read_cases  # noqa: PLC0415
    from weighin.steps.model_choice import ModelChoice  # noqa: PLC0415
    from weighin.studies.files import EXAMPLES, read_study  # noqa: PLC0415

    generator = np.random.default_rng(0)
    facts = generator.integers(2, size=(cases, 3))
    scores = (facts[:, :1] + 2 * generator.random((cases, models))) / 3
    header = ",".join(["truth,protected,qualified", *(f"m{n}" for n in range(models))])
    file = io.BytesIO()
    np.savetxt(file, np.hstack([facts, scores]), "%g", ",", header=header, comments="")
    step = read_study(EXAMPLES["job-matching"]).definition.step_of_type(ModelChoice)
    began = time.process_time()
    shortlist = read_cases("cases.csv", file.getvalue(), step, Naming())
    print(
        f"{cases:,} cases, {file.tell() / 1e6:.0f} MB, {len(shortlist.candidates)} candidates: "
        f"{time.process_time() - began:.1f} CPU s"
    )


if __name__ == "__main__":
    {"coverage": coverage, "speed": speed}[sys.argv[1]](*map(int, sys.argv[2:]))
