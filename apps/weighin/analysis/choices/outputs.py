"""The tables and the summary of a choice analysis."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from weighin.analysis.document import json_bytes, versions
from weighin.science.arrays import Floats
from weighin.science.choices.analysis import ChoiceAnalysis
from weighin.science.choices.estimates import Estimate
from weighin.science.choices.lift import Lift
from weighin.tables.writer import csv_bytes

LIFT_COLUMNS = ["segment", "attribute", "value", "count", "lift"]


def cluster_letter(cluster: int) -> str:
    return chr(ord("A") + cluster)


def _widened(analysis: ChoiceAnalysis, values: Floats) -> Floats:
    """With NaN in the place of each attribute that was left out."""
    wide = np.full((*values.shape[:-1], len(analysis.columns)), np.nan)
    wide[..., [analysis.columns.index(name) for name in analysis.choices.attributes]] = values
    return wide


def _by_person(analysis: ChoiceAnalysis, columns: dict[str, Any]) -> bytes:
    lists = (np.asarray(values).tolist() for values in columns.values())
    return csv_bytes(
        ["participant", *columns], zip(analysis.choices.participants, *lists, strict=True)
    )


def _lift_row(label: object, cell: Lift) -> list[object]:
    return [label, cell.attribute, cell.value, cell.count, cell.lift]


def result_files(analysis: ChoiceAnalysis) -> dict[str, bytes]:
    estimates, published, responding = analysis.estimates, analysis.published, analysis.responding
    means, sds = _widened(analysis, estimates.utilities), _widened(analysis, estimates.utility_sds)
    utilities: dict[str, Any] = {
        "segment": estimates.segment + 1,
        "random_responder": estimates.flagged,
    }
    for name, mean, sd in zip(analysis.columns, means.T, sds.T, strict=True):
        utilities |= {name: mean, f"{name}_sd": sd}
    membership = {
        f"segment_{place}": column for place, column in enumerate(estimates.membership.T, 1)
    }
    quality = {
        "random_probability": estimates.random,
        "first_side_share": responding.first_side_share,
        "straight_liner": responding.straight_liner,
        "consistency": responding.consistent_share,
    }
    scaled = dict(zip(analysis.columns, _widened(analysis, published.utilities).T, strict=True))
    clusters = {
        "cluster": [cluster_letter(n) for n in published.cluster],
        "finite": published.finite,
    }
    return {
        "utilities.csv": _by_person(analysis, utilities),
        "membership.csv": _by_person(analysis, membership | quality),
        "lift.csv": csv_bytes(
            [*LIFT_COLUMNS, "lift_low", "lift_high", "p", "p_adjusted"],
            (
                [
                    *_lift_row(cell.segment + 1, cell),
                    cell.low,
                    cell.high,
                    cell.p_value,
                    cell.adjusted_p,
                ]
                for cell in analysis.lifts
            ),
        ),
        "published_utilities.csv": _by_person(analysis, clusters | scaled),
        "published_lift.csv": csv_bytes(
            LIFT_COLUMNS,
            (_lift_row(cluster_letter(cell.segment), cell) for cell in analysis.published_lifts),
        ),
        "summary.json": json_bytes(_summary(analysis)),
    }


def _summary(analysis: ChoiceAnalysis) -> dict[str, Any]:
    estimates, pooled, found = analysis.estimates, analysis.pooled, analysis.search

    def named(values: Floats) -> dict[str, float]:
        return dict(zip(analysis.columns, _widened(analysis, values).tolist(), strict=True))

    def with_interval(key: str, estimate: Estimate, row: Sequence[int] = ()) -> dict[str, Any]:
        parts = {key: estimate.value, f"{key}_low": estimate.low, f"{key}_high": estimate.high}
        return {name: named(values[*row]) for name, values in parts.items()}

    missing = np.full(len(analysis.choices.attributes), np.nan)
    spread = with_interval("sd", estimates.population_sd)
    shares, sizes = (
        estimates.segment_shares,
        np.bincount(estimates.segment, minlength=analysis.segments),
    )
    return {
        "participants": len(analysis.choices.participants),
        "tasks": len(analysis.choices.person),
        "signal": {"verdict": analysis.signal, "p": analysis.signal_p},
        "converged": estimates.converged,
        "design": asdict(analysis.identification)
        | {"typical_gap": named(analysis.choices.scales), "adaptive": pooled is None},
        "pooled": {
            "coefficients": named(pooled.coefficients if pooled else missing),
            "standard_errors": named(pooled.standard_errors if pooled else missing),
            "log_likelihood": pooled and pooled.log_likelihood,
        },
        "population": with_interval("mean", estimates.population_mean) | spread,
        "segments": {
            "count": analysis.segments,
            "forced": analysis.forced_segments is not None,
            "firm": found.firm,
            "components": found.best.population.components,
            "log_likelihood_over_coin_flips": found.log_odds,
            "gain_needed_per_component": found.price,
            "details": [
                {
                    "segment": place + 1,
                    "name": name,
                    "people": int(sizes[place]),
                    "share": float(shares.value[place]),
                    "share_low": float(shares.low[place]),
                    "share_high": float(shares.high[place]),
                    "stability": float(analysis.stability[place]),
                }
                | with_interval("mean", estimates.segment_means, [place])
                for place, name in enumerate(analysis.segment_names)
            ],
        },
        "responding": {
            "random_share": estimates.random_share,
            "flagged_random": int(estimates.flagged.sum()),
            "straight_liners": int(analysis.responding.straight_liner.sum()),
            "first_side": asdict(analysis.responding.first_side),
            "consistency": asdict(analysis.responding.consistency),
        },
        "hold_out": analysis.hold_out and asdict(analysis.hold_out),
        "published": {
            "clusters": len(analysis.published.means),
            "no_finite_estimate": int((~analysis.published.finite).sum()),
            "inertias": analysis.published.inertias.tolist(),
        },
        "settings": {"seed": analysis.seed, "segments": analysis.forced_segments},
        "versions": versions(),
    }
