"""Recovers known populations over many seeds, at 837 people and 20 published tasks."""

import argparse
from concurrent.futures import ProcessPoolExecutor

import common
import numpy as np
from sklearn.metrics import adjusted_rand_score

from weighin.science.choices.analysis import analyze_choices
from weighin.science.choices.simulation import (
    planted_population,
    simulate_choices,
    task_values,
    typical_gaps,
)
from weighin.science.tasks import Design

PEOPLE, RANDOM = 837, -1
GAPS = typical_gaps(common.DESIGN)
FRESH = -np.diff(
    task_values(Design(disagreements=4, shared_error_rate=0.25), 1000, seed=2), axis=1
)[:, 0]
ALIKE = np.zeros(PEOPLE, dtype=int)


def planted(random):
    return planted_population(common.DESIGN, PEOPLE, random)


def with_coin_flippers(random):
    utilities, segments = planted(random)
    flips = random.random(PEOPLE) < 0.15
    return utilities * ~flips[:, None], np.where(flips, RANDOM, segments)


def normal(random):
    return random.multivariate_normal(common.MEANS, common.COVARIANCE, PEOPLE) / GAPS, ALIKE


def any_normal(random):
    root = random.normal(size=(7, 7)) * random.uniform(0.1, 0.6, 7)
    return (random.normal(0.4, 0.6, 7) + random.normal(size=(PEOPLE, 7)) @ root.T) / GAPS, ALIKE


def uneven_care(random):
    tastes = random.normal([1, 0.5, 0.5, 0, 0.3, 0, 0.3], 0.4, (PEOPLE, 7))
    return tastes * random.lognormal(0, 0.6, (PEOPLE, 1)) / GAPS, ALIKE


def skewed(random):
    return random.lognormal(np.log(random.uniform(0.2, 0.8, 7)), 0.7, (PEOPLE, 7)) / GAPS, ALIKE


def heavy_tails(random):
    spread = random.normal(0, 0.5, (PEOPLE, 7)) / np.sqrt(random.chisquare(5, (PEOPLE, 1)) / 5)
    return (common.MEANS + spread) / GAPS, ALIKE


def three_camps(random):
    segments = random.choice(3, PEOPLE, p=[0.6, 0.3, 0.1])
    return random.normal(
        random.normal(0, 1, (3, 7))[segments], random.uniform(0.2, 0.7, 7)
    ) / GAPS, segments


def minority(random):
    segments = (random.random(PEOPLE) < 0.04).astype(int)
    means = np.array([[1.5, 0.5, 0.5, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1.5, 0]])
    return random.normal(means[segments], 0.4) / GAPS, segments


def coin_flips(random):
    return np.zeros((PEOPLE, 7)), ALIKE + RANDOM


CASES = {
    "Coin flips": (coin_flips, None),
    "One normal population": (normal, None),
    "Planted": (planted, None),
    "Planted, 5 given": (planted, 5),
    "Planted, 15% coin-flippers": (with_coin_flippers, None),
    "One normal, random shape": (any_normal, None),
    "One taste, uneven care": (uneven_care, None),
    "One log-normal population": (skewed, None),
    "One heavy-tailed population": (heavy_tails, None),
    "Three random camps": (three_camps, None),
    "A minority of 4%": (minority, None),
}


def run(case, seed):
    draw, forced = CASES[case]
    random = np.random.default_rng(seed)
    truth, segments = draw(random)
    choices = simulate_choices(
        truth, common.published_tasks(PEOPLE, random), common.DESIGN.metrics, random
    )
    analysis = analyze_choices(choices, segments=forced)
    found, real = analysis.estimates, segments != RANDOM
    scores = {"count": analysis.segments, "firm": analysis.segments > 1 and analysis.search.firm}
    if real.any():
        errors = np.abs(found.utilities - truth)[real]
        scores["cover"] = np.mean(errors < 1.645 * found.utility_sds[real])
        scores["misordered"] = np.mean(
            (truth[real] @ FRESH.T > 0) != (found.utilities[real] @ FRESH.T > 0)
        )
        scores["others"] = found.flagged[real].mean()
    if not real.all():
        scores["caught"] = found.flagged[~real].mean()
    if segments.max() > 0:
        scores["ari"] = adjusted_rand_score(segments[real], found.segment[real])
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=60)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("cases", nargs="*", help="words from the cases' names; default: all")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    formats = {
        "firm": ".0%",
        "ari": ".3f",
        "misordered": ".3f",
        "cover": ".1%",
        "caught": ".1%",
        "others": ".1%",
    }
    rows = []
    with ProcessPoolExecutor() as pool:
        for case in CASES:
            if any(word in case for word in arguments.cases or [""]):
                runs = list(pool.map(run, [case] * len(seeds), seeds))
                counts = zip(
                    *np.unique([one["count"] for one in runs], return_counts=True), strict=True
                )
                means = [
                    format(np.mean([one[key] for one in runs]), form) if key in runs[0] else ""
                    for key, form in formats.items()
                ]
                rows.append(
                    [case, ", ".join(f"{count} in {times}" for count, times in counts), *means]
                )
    header = [
        "Population",
        "Segments found, in runs",
        "Called firm",
        "ARI",
        "Misordered",
        "90% intervals cover",
    ]
    common.print_table([*header, "Flippers flagged", "Others flagged"], rows)


if __name__ == "__main__":
    main()
