"""Adaptive against random tasks, through the real analysis, on populations the method was not tuned to.

python benchmarks/adaptive.py [curves|validity|simpler|page] [--runs N]
"""

import argparse
import statistics
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import common
import django
import numpy as np
from sklearn.metrics import adjusted_rand_score

from weighin.science.choices.analysis import analyze_choices
from weighin.science.choices.estimates import posterior_means
from weighin.science.choices.fitting import Likelihood
from weighin.science.choices.logit import fit_pooled
from weighin.science.choices.search import search
from weighin.science.choices.simulation import (
    default_questioner,
    planted_population,
    simulate_study,
    task_values,
    typical_gaps,
)
from weighin.science.choices.standardised import Standardised
from weighin.science.metrics import PUBLISHED_METRICS, RAW_RATIOS
from weighin.science.tasks import Design

PEOPLE = 837
RANDOM = Design(tuple(name + "_parity" * (name in RAW_RATIOS) for name in PUBLISHED_METRICS))
ADAPTIVE = replace(RANDOM, shared_error_rate=0.25)
QUESTIONER = default_questioner(ADAPTIVE, 2)
GAPS = typical_gaps(RANDOM)
FRESH = -np.diff(task_values(replace(ADAPTIVE, disagreements=4), 1000, seed=2), axis=1)[:, 0]
COUNTS = {"adaptive": (5, 10, 20, 30), "random": (5, 10, 20, 30, 60, 80)}


def any_normal(random):
    root = random.normal(size=(7, 7)) * random.uniform(0.1, 0.6, 7)
    return random.normal(0.4, 0.6, 7) + random.normal(size=(PEOPLE, 7)) @ root.T


def four_camps(random):
    centres = random.exponential(0.8, (4, 7)) * random.choice([-0.5, 0, 1, 1.5], (4, 7))
    return random.normal(centres[random.choice(4, PEOPLE, p=[0.4, 0.3, 0.2, 0.1])], 0.4)


def sparse(random):
    return 4 * random.dirichlet(np.full(7, 0.4), PEOPLE)


def heavy_tails(random):
    return 0.6 + random.standard_t(4, (PEOPLE, 7)) * 0.5


def planted(random):
    return planted_population(RANDOM, PEOPLE, random)[0] * GAPS


# Each returns how people answer, and the utilities to judge the estimates by.
def steady(utilities, tasks, random):
    return None, utilities


def lapsing(utilities, tasks, random):
    def respond(people, task, differences):
        gaps = (utilities[people] * differences).sum(1) * (random.random(len(differences)) > 0.1)
        return gaps + random.logistic(size=len(gaps)) > 0

    return respond, utilities


def drifting(utilities, tasks, random):
    """From the first task to the last, each utility moves by N(0, 1) typical gaps."""
    drift = random.normal(size=utilities.shape) / GAPS

    def respond(people, task, differences):
        now = utilities[people] + drift[people] * (task / (tasks - 1) - 0.5)
        return (now * differences).sum(1) + random.logistic(size=len(now)) > 0

    return respond, utilities


def one_metric(utilities, tasks, random):
    """They take the model that is better on one metric, and toss a coin on a tie."""
    followed = np.eye(7)[random.integers(7, size=len(utilities))]

    def respond(people, task, differences):
        return (followed[people] * differences).sum(1) + 1e-9 * random.normal(
            size=len(differences)
        ) > 0

    return respond, followed


CASES = {
    "One normal, drawn afresh": (any_normal, steady),
    "Four camps, drawn afresh": (four_camps, steady),
    "Sparse tastes": (sparse, steady),
    "Heavy tails": (heavy_tails, steady),
    "Planted (used in tuning)": (planted, steady),
    "Lapse 10% of the time": (four_camps, lapsing),
    "Drift": (four_camps, drifting),
    "Follow one metric": (four_camps, one_metric),
}


def simulate(kind, utilities, tasks, random, respond=None):
    design, questioner = (ADAPTIVE, QUESTIONER) if kind == "adaptive" else (RANDOM, None)
    return simulate_study(design, questioner, utilities, tasks, random, respond)


def misordered(population, manner, kind, tasks, seed):
    random = np.random.default_rng([2027, seed])
    utilities = population(random) / GAPS
    respond, truth = manner(utilities, tasks, random)
    data = Standardised(simulate(kind, utilities, tasks, random, respond))
    fitted, estimates = search(data, None, random).best.population, np.empty_like(truth)
    for beliefs in Likelihood(data.blocks, fitted.components).beliefs(fitted):
        estimates[beliefs.people] = posterior_means(fitted, beliefs) @ data.to_input_units
    return share_misordered(truth, estimates)


def share_misordered(truth, estimates):
    gaps = truth @ FRESH.T
    return (gaps * (estimates @ FRESH.T) < 0).sum() / (np.abs(gaps) > 1e-12).sum()


def curves(runs):
    import vl_convert  # noqa: PLC0415 - only the figure needs it

    cells = [(kind, tasks) for kind, counts in COUNTS.items() for tasks in counts]
    shares = {
        name: [np.mean([misordered(*case, *cell, seed) for seed in range(runs)]) for cell in cells]
        for name, case in CASES.items()
    }
    common.print_table(
        ["People", *(f"{tasks} {kind}" for kind, tasks in cells)],
        [[name, *(f"{share:.3f}" for share in row)] for name, row in shares.items()],
    )
    points = [
        {"People": name, "Design": kind, "Tasks": tasks, "Misordered": share}
        for name, row in shares.items()
        for (kind, tasks), share in zip(cells, row, strict=True)
    ]
    encoding = {
        "x": {"field": "Tasks", "type": "quantitative"},
        "y": {"field": "Misordered", "type": "quantitative"},
        "color": {"field": "Design", "scale": {"range": ["#0072b2", "#d55e00"]}},
        "shape": {"field": "Design"},
        "facet": {"field": "People", "columns": 4, "sort": None, "title": None},
    }
    chart = {
        "data": {"values": points},
        "mark": {"type": "line", "point": True},
        "encoding": encoding,
    }
    svg = vl_convert.vegalite_to_svg(chart | {"width": 160, "height": 130, "background": "white"})
    (Path(__file__).parents[1] / "docs/adaptive-curves.svg").write_text(svg)


def validity(runs):
    rows = {}
    for kind in COUNTS:
        found = []
        for seed in range(runs):
            random = np.random.default_rng([2028, seed])
            coins = analyze_choices(simulate(kind, np.zeros((PEOPLE, 7)), 20, random))
            centre = random.normal(0.4, 0.6, 7)
            utilities = random.normal(centre, random.uniform(0.4, 0.9, 7), (PEOPLE, 7)) / GAPS
            normal = analyze_choices(simulate(kind, utilities, 20, random))
            mean, fit = normal.estimates.population_mean, normal.estimates
            fresh = simulate("random", utilities, 20, random)
            gaps = (fresh.differences * fit.utilities[fresh.person]).sum(1)
            tastes, segments = planted_population(RANDOM, PEOPLE, random)
            flips = random.random(PEOPLE) < 0.15
            mixed = analyze_choices(simulate(kind, tastes * ~flips[:, None], 20, random))
            found.append(
                {
                    "Coin flips: signal claimed": coins.signal == "present",
                    "Coin flips: segments claimed": coins.segments > 1,
                    "One normal: signal found": normal.signal == "present",
                    "One normal: segments claimed": normal.segments > 1,
                    "One normal: flagged as random": fit.flagged.mean(),
                    "90% intervals that cover a utility": (
                        abs(fit.utilities - utilities) < 1.645 * fit.utility_sds
                    ).mean(),
                    "95% intervals that cover a mean": (
                        (mean.low < centre / GAPS) & (centre / GAPS < mean.high)
                    ).mean(),
                    "Hold-out hit rate": normal.hold_out.hierarchical.hit_rate,
                    "Hit rate on fresh random tasks": (gaps > 0).mean(),
                    "Planted: segments found": mixed.segments,
                    "Planted: adjusted Rand index": adjusted_rand_score(
                        segments[~flips], mixed.estimates.segment[~flips]
                    ),
                    "Coin-flippers flagged": mixed.estimates.flagged[flips].mean(),
                    "Others flagged": mixed.estimates.flagged[~flips].mean(),
                }
            )
        add_column(rows, found)
    common.print_table(["", *COUNTS], rows.values())


def simpler(runs):
    """Whether the pooled logit and the published method survive adaptive tasks."""
    rows = {}
    for kind in COUNTS:
        found = []
        for population, seed in product((any_normal, four_camps, sparse, heavy_tails), range(runs)):
            random = np.random.default_rng([2029, seed])
            utilities = population(random) / GAPS
            choices = simulate(kind, utilities, 20, random)
            analysis, mean = analyze_choices(choices), utilities.mean(axis=0)
            published, clear = analysis.published, np.abs(mean * GAPS) > 0.2
            wrong = (fit_pooled(choices).intervals * mean < 0).all(axis=0)
            scaled = utilities / np.abs(utilities).max(axis=1, keepdims=True)
            members = [
                scaled[published.cluster == at].mean(0) for at in range(len(published.means))
            ]
            few = analyze_choices(simulate(kind, utilities[:20], 20, random))
            found.append(
                {
                    "Pooled logit: significant with the wrong sign": wrong[clear].mean(),
                    "Pooled logit: left out": analysis.pooled is None,
                    "Pooled logit: left out, at 20 people": few.pooled is None,
                    "Published method: misordered": share_misordered(
                        utilities, published.utilities
                    ),
                    "Published method: error of a cluster's mean": np.abs(
                        published.means - members
                    ).mean(),
                }
            )
        add_column(rows, found)
    common.print_table(["", *COUNTS], rows.values())


def add_column(rows, found):
    for name in found[0]:
        rows.setdefault(name, [name]).append(f"{np.mean([one[name] for one in found]):.3f}")


def page(runs):
    """CPU for the two requests of a task page, through Django and the database."""
    django.setup()
    from django.test import Client  # noqa: PLC0415 - Django first

    from weighin.fieldwork.versions import load_study  # noqa: PLC0415
    from weighin.site.commands import migrate  # noqa: PLC0415
    from weighin.studies import files, lifecycle  # noqa: PLC0415

    migrate()
    client, spent = Client(HTTP_HOST="localhost"), {"job-matching": [], "job-matching-adaptive": []}
    for slug in spent:
        lifecycle.open_study(load_study(slug, files.read_study(files.EXAMPLES[slug])))
    for _ in range(10 * runs):
        for slug, times in spent.items():
            address = client.post(f"/s/{slug}/?new", {"consent": "yes"})["Location"]
            for position in range(1, 21):
                started = time.process_time()
                pick = (
                    client.get(address).text.partition('name="_pick" value="')[2].partition('"')[0]
                )
                client.post(
                    address,
                    {
                        "_page": position,
                        "_pick": pick,
                        "choice": 1 + position % 2,
                        "attention_answer": "Portfolio",
                    },
                )
                times.append((position, 1000 * (time.process_time() - started)))
    rows = [
        [
            slug,
            *(
                f"{statistics.median(ms for at, ms in times if at >= first):.2f}"
                for first in (3, 20)
            ),
        ]
        for slug, times in spent.items()
    ]
    common.print_table(["Study", "CPU ms a task", "At the last adaptive task"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["curves", "validity", "simpler", "page"])
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    globals()[arguments.what](arguments.runs)
