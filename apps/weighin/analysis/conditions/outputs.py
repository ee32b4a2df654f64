"""The tables of a comparison between conditions."""

from collections.abc import Iterator
from dataclasses import astuple

import numpy as np

from weighin.analysis.conditions.sample import Sample
from weighin.tables.writer import csv_bytes

PROXY_COLUMNS = {
    "people": "People",
    "people_with_opportunity": "Who met a system error",
    "mean_opportunities": "Errors met, mean",
    "people_with_changes": "Who changed a label",
    "mean_changes": "Changes, mean",
    "people_with_changes_away": "Who followed an error",
    "mean_changes_away": "Errors followed, mean",
    "normalised_mean": "Mean of own rates",
}


def proxy_rows(sample: Sample) -> Iterator[list[float]]:
    """The thesis's Table 9, a row per condition. The last two are among those who met an error."""
    proxy = sample.measures["proxy_trust"]
    assert proxy.counts is not None
    all_changes = np.sum([counts.events for counts in sample.changes.values()], axis=0)
    has_trials = sum(counts.chances for counts in sample.changes.values()) > 0
    for place, group in enumerate(proxy.comparison.groups):
        members = (sample.condition == place) & has_trials
        followed, errors, changes = (
            proxy.counts.events[members],
            proxy.counts.chances[members],
            all_changes[members],
        )
        count = int(members.sum())
        yield [
            count,
            group.people,
            errors.sum() / (count or np.nan),
            int(np.count_nonzero(changes)),
            changes.sum() / (count or np.nan),
            int(np.count_nonzero(followed)),
            followed.sum() / (group.people or np.nan),
            group.mean,
        ]


def comparison_files(sample: Sample, suffix: str = "") -> dict[str, bytes]:
    names, measures = sample.conditions, sample.measures.values()
    means = (
        [
            measure.name,
            name,
            group.people,
            group.mean,
            group.low,
            group.high,
            group.sd(),
            group.sd(ddof=0),
        ]
        for measure in measures
        for name, group in zip(names, measure.comparison.groups, strict=True)
    )
    pairs = (
        [measure.name, names[pair.first], names[pair.second], *astuple(pair)[2:]]
        for measure in measures
        for pair in measure.comparison.pairs
    )
    effects = (
        [measure.name, " × ".join(effect.factors), *astuple(effect)[1:]]
        for measure in measures
        for effect in measure.comparison.effects
    )
    return {
        f"means{suffix}.csv": csv_bytes(
            [
                "measure",
                "condition",
                "people",
                "mean",
                "mean_low",
                "mean_high",
                "sd",
                "population_sd",
            ],
            means,
        ),
        f"comparisons{suffix}.csv": csv_bytes(
            [
                "measure",
                "first",
                "second",
                "difference",
                "difference_low",
                "difference_high",
                "effect",
                "effect_low",
                "effect_high",
                "p",
                "p_mann_whitney",
                "p_holm",
            ],
            pairs,
        ),
        f"factorial{suffix}.csv": csv_bytes(
            [
                "measure",
                "effect",
                "f",
                "df1",
                "df2",
                "p",
                "partial_eta_squared",
                "partial_eta_squared_low",
                "partial_eta_squared_high",
            ],
            effects,
        ),
    }


def reliance_files(sample: Sample) -> dict[str, bytes]:
    names = sample.conditions
    pooled = {kind: sample.pooled(counts) for kind, counts in sample.changes.items()}
    changes = (
        [name, *kind, rate.events, rate.chances, rate.value, rate.low, rate.high]
        for place, name in enumerate(names)
        for kind, rates in pooled.items()
        for rate in [rates[place]]
    )
    order = ["agreement", "switch", "rair", "rsr", "proxy_trust"]
    rates = (
        [name, measure.name, rate.events, rate.chances, rate.value, rate.low, rate.high]
        for measure in (sample.measures[key] for key in order)
        if measure.counts
        for name, rate in zip(names, sample.pooled(measure.counts), strict=True)
    )
    own = zip(
        sample.participants,
        (names[place] for place in sample.condition),
        *(sample.measures[key].values for key in order),
        strict=True,
    )
    return {
        "changes.csv": csv_bytes(
            [
                "condition",
                "advice",
                "truth",
                "changes",
                "opportunities",
                "rate",
                "rate_low",
                "rate_high",
            ],
            changes,
        ),
        "measures.csv": csv_bytes(["participant", "condition", *order], own),
        "rates.csv": csv_bytes(
            ["condition", "measure", "events", "opportunities", "rate", "rate_low", "rate_high"],
            rates,
        ),
        "proxy.csv": csv_bytes(
            ["condition", *PROXY_COLUMNS],
            ([name, *row] for name, row in zip(names, proxy_rows(sample), strict=True)),
        ),
    }
