"""How often a 9 × 9 matrix has any Holm-corrected star when no condition has an effect."""

from concurrent.futures import ProcessPoolExecutor

import common
import numpy as np

from weighin.science.comparisons.analysis import compare
from weighin.science.p_values import holm_adjusted
from weighin.science.reliance import count_reliance

RUNS = 1000
FACTORS = {"classifier": ["good", "medium", "bad"], "explanation": ["faithful", "placebic", "none"]}
CONDITION = np.repeat(np.arange(9), 32)
SHAPE = (len(CONDITION), 15)
RATES = ("proxy_trust", "switch", "rair", "rsr")
# Each person's chance of following advice that they disagree with.
PEOPLE = {
    "All follow 8% of the time": lambda random: np.full(SHAPE[0], 0.08),
    "Most rarely follow, a few often": lambda random: random.beta(0.5, 4, SHAPE[0]),
    "Around 40%": lambda random: random.beta(2, 3, SHAPE[0]),
    "One in ten always follows": lambda random: random.random(SHAPE[0]) < 0.1,
}


def run(people, seed):
    random = np.random.default_rng(seed)
    truth = random.random(SHAPE) < 0.5
    advice = truth ^ (random.random(SHAPE) > np.array([0.97, 0.76, 0.03])[CONDITION // 3, None])
    initial = truth ^ (random.random(SHAPE) > 0.78)
    final = np.where(random.random(SHAPE) < PEOPLE[people](random)[:, None], advice, initial)
    person = np.repeat(np.arange(SHAPE[0]), SHAPE[1])
    measures = count_reliance(
        person, *(part.ravel() for part in (truth, advice, initial, final))
    ).measures
    ratings = np.clip(
        np.rint(random.normal(random.normal(3.5, 0.8, (SHAPE[0], 1)), 0.7, (SHAPE[0], 3))), 1, 5
    )
    matrices = [compare(ratings.mean(axis=1), CONDITION, FACTORS).pairs]
    matrices += [
        compare(measures[name].ratios, CONDITION, FACTORS, measures[name].chances).pairs
        for name in RATES
    ]
    ranked = holm_adjusted(np.array([pair.mann_whitney_p for pair in matrices[1]]))
    return [
        *(any(pair.holm_p < 0.05 for pair in pairs) for pairs in matrices),
        (ranked < 0.05).any(),
    ]


if __name__ == "__main__":
    rows = []
    with ProcessPoolExecutor() as pool:
        for place, people in enumerate(PEOPLE):
            seeds = range(place * RUNS, (place + 1) * RUNS)
            shares = np.mean(list(pool.map(run, [people] * RUNS, seeds, chunksize=50)), axis=0)
            rows.append([people, *(f"{share:.1%}" for share in shares)])
    common.print_table(
        [
            "People",
            "A scale",
            "Proxy trust",
            "Switch",
            "RAIR",
            "RSR",
            "Proxy trust by Mann-Whitney",
        ],
        rows,
    )
