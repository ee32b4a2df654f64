"""What a version stores of an adaptive design, so that no later release can change it."""

import json
from functools import cached_property
from typing import Any

import numpy as np

from weighin.science.choices.simulation import default_questioner
from weighin.science.task_pool import decode, draw_pool
from weighin.science.tasks import Design
from weighin.steps.spec import Spec

PILOT_WIDENING = 1.25
"""The next crowd may differ from the pilot's."""


class AdaptivePlan(Spec):
    metrics: list[str]
    pool: list[str]
    prior_mean: list[float]
    prior_sd: list[float]
    moments: list[list[float]]

    @cached_property
    def differences(self) -> Any:
        values = np.array([decode(code, tuple(self.metrics)).values for code in self.pool])
        return values[:, 0] - values[:, 1]


def make_plan(design: Design, pilot: tuple[str, bytes] | None) -> AdaptivePlan:
    default = default_questioner(design)
    mean, sd = (
        _read_pilot(*pilot, design.metrics) if pilot else (default.prior_mean, default.prior_sd)
    )
    return AdaptivePlan(
        metrics=list(design.metrics),
        pool=list(draw_pool(design)),
        # Rounded, so that the version's hash does not depend on the machine's arithmetic.
        prior_mean=np.round(mean, 4).tolist(),
        prior_sd=np.round(sd, 4).tolist(),
        moments=default.moments.round(8).tolist(),
    )


def _read_pilot(name: str, content: bytes, metrics: tuple[str, ...]) -> tuple[Any, Any]:
    try:
        population = json.loads(content)["population"]
        mean, sd = (
            np.array([population[key][one] for one in metrics], float) for key in ("mean", "sd")
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        mean = sd = np.full(1, np.nan)
    if not (
        mean.shape == sd.shape == (len(metrics),)
        and (abs(mean) < 1e4).all()
        and ((sd > 1e-3) & (sd < 1e4)).all()
    ):
        raise ValueError(
            f"“{name}” lacks a population mean and SD for each metric. Use the summary.json of an "
            "analysis with the same metrics."
        )
    return mean, sd * PILOT_WIDENING
