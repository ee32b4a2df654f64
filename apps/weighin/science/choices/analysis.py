"""The whole analysis of a set of choices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from scipy.special import chdtri

from weighin.errors import InputError
from weighin.science.arrays import Booleans, Floats
from weighin.science.choices.data import Choices
from weighin.science.choices.estimates import Estimates, estimate
from weighin.science.choices.identification import Identification, identify
from weighin.science.choices.lift import Attributes, Lift, lift_table
from weighin.science.choices.logit import PooledFit, fit_pooled
from weighin.science.choices.naming import segment_names
from weighin.science.choices.published import PublishedFit, fit_published
from weighin.science.choices.responding import Responding, describe_responding
from weighin.science.choices.search import FALSE_ALARM_RATE, Search, search
from weighin.science.choices.signal import side_habit_log_odds, signal_p_value
from weighin.science.choices.standardised import Standardised
from weighin.science.choices.tailoring import is_tailored
from weighin.science.choices.validation import HoldOut, hold_out, resampled_overlap
from weighin.science.work import Progress, Start, ignore_progress, run_here

SIGNAL_LEVEL = 0.01
TASKS_TO_RULE_OUT_SIGNAL = 200
"""With fewer choices than this, finding no signal says more about the sample than the people."""
TASKS_A_PERSON = 5
"""With fewer, people's own tastes can hide behind the average."""
RESAMPLES = 20
RESAMPLE_BATCHES = 2
MAX_ATTRIBUTES = 30
MAX_FORCED_SEGMENTS = 20
Signal = Literal["present", "absent", "unknown"]


@dataclass(frozen=True)
class ChoiceAnalysis:
    choices: Choices
    """With the usable attributes only. Every array below follows its order."""
    columns: tuple[str, ...]
    """All the input's attributes, usable or not."""
    identification: Identification
    signal: Signal
    signal_p: float
    search: Search
    estimates: Estimates
    stability: Floats
    """(segments,) mean overlap under resampling; NaN when there is one segment."""
    pooled: PooledFit | None
    """None if the tasks were picked for each person, which biases it."""
    hold_out: HoldOut | None
    responding: Responding
    lifts: list[Lift]
    published: PublishedFit
    published_lifts: list[Lift]
    forced_segments: int | None
    seed: int

    @property
    def segments(self) -> int:
        return int(self.estimates.membership.shape[1])

    @property
    def segment_names(self) -> list[str]:
        return segment_names(self.estimates.segment_means, self.choices)


def analyze_choices(
    choices: Choices,
    attributes: Attributes | None = None,
    *,
    segments: int | None = None,
    seed: int = 0,
    adaptive: bool = False,
    start: Start = run_here,
    progress: Progress = ignore_progress,
) -> ChoiceAnalysis:
    """Run everything. The numbers depend on `seed`, and not on where `start` runs the parts.

    Tasks that are not said to be `adaptive` may still be recognised as such.
    """
    _check_size(choices, segments)
    columns = choices.attributes
    identification, choices, responding, kept = _screen(choices)
    signal_p = signal_p_value(choices, kept)

    progress(0.1, "Looking for segments")
    searching = start(partial(_search, choices, kept, segments, seed, signal_p))
    publishing = start(partial(fit_published, choices, segments, seed))
    found, signal = searching()
    tailored = adaptive or is_tailored(Standardised(choices, kept), found.best.population)

    progress(0.5, "Estimating utilities")
    estimating = start(partial(_estimate, choices, kept, found, signal, seed))
    batches = range(RESAMPLE_BATCHES if found.segment_of.max() else 0)
    resampling = [start(partial(_resample, choices, kept, found, seed, batch)) for batch in batches]
    predicting = start(partial(hold_out, choices, kept, found, with_pooled=not tailored))
    pooled = None if tailored else fit_pooled(choices)
    estimates = estimating()

    progress(0.65, "Checking stability and predictions")
    overlaps = [finish() for finish in resampling] or [np.full((1, 1), np.nan)]
    predictions = predicting()
    progress(0.8, "Running the published method")
    published = publishing()
    lifts = partial(lift_table, attributes=attributes or {}, seed=seed)
    return ChoiceAnalysis(
        choices=choices,
        columns=columns,
        identification=identification,
        signal=signal,
        signal_p=signal_p,
        search=found,
        estimates=estimates,
        stability=np.vstack(overlaps).mean(axis=0),
        pooled=pooled,
        hold_out=predictions,
        responding=responding,
        lifts=lifts(
            estimates.membership, flagged=None if signal == "absent" else estimates.flagged
        ),
        published=published,
        published_lifts=lifts(np.eye(len(published.means))[published.cluster]),
        forced_segments=segments,
        seed=seed,
    )


def estimate_utilities(choices: Choices, seed: int = 0) -> tuple[Sequence[str], Estimates]:
    """The usable attributes, and the very estimates of `analyze_choices` without all the rest."""
    _, choices, _, kept = _screen(choices)
    found, signal = _search(choices, kept, None, seed, signal_p_value(choices, kept))
    return choices.attributes, _estimate(choices, kept, found, signal, seed)


def _screen(choices: Choices) -> tuple[Identification, Choices, Responding, Booleans]:
    """Drops the attributes that cannot be fitted, and marks the tasks to keep."""
    identification = identify(choices)
    if not identification.usable:
        raise InputError("No attribute ever differs between the two alternatives of a task.")
    choices = choices.only_attributes(identification.usable)
    responding = describe_responding(choices)
    # When all see the same tasks, keeping to one side can pass for a shared taste.
    return identification, choices, responding, ~responding.set_aside[choices.person]


def _check_size(choices: Choices, segments: int | None) -> None:
    if len(choices.attributes) > MAX_ATTRIBUTES:
        raise InputError(
            f"There are {len(choices.attributes)} attributes, and at most {MAX_ATTRIBUTES} can be "
            "fitted. Remove the columns that do not describe the alternatives."
        )
    most = min(MAX_FORCED_SEGMENTS, len(choices.participants))
    if segments is not None and not 1 <= segments <= most:
        raise InputError(f"Ask for between 1 and {most} segments, not {segments}.")


def _search(
    choices: Choices, kept: Booleans, segments: int | None, seed: int, signal_p: float
) -> tuple[Search, Signal]:
    data, generator = Standardised(choices, kept), np.random.default_rng([seed, 0])
    found = search(data, segments, generator)
    # The score tests can miss a few decided people among many who flip coins. The fit does not.
    parameters = data.attributes * (data.attributes + 3) / 2
    gain = max(odds - found.price * extra for extra, odds in enumerate(found.log_odds))
    gain -= side_habit_log_odds(choices, kept)
    if signal_p < SIGNAL_LEVEL or gain > max(chdtri(parameters, FALSE_ALARM_RATE) / 2, found.price):
        return found, "present"
    if not segments and found.best.population.components > 1:
        found = search(data, 1, generator)
    informative = np.bincount(choices.person, choices.differences.any(axis=1))
    enough = (
        informative.sum() >= TASKS_TO_RULE_OUT_SIGNAL and np.median(informative) >= TASKS_A_PERSON
    )
    return found, "absent" if enough else "unknown"


def _estimate(
    choices: Choices, kept: Booleans, found: Search, signal: Signal, seed: int
) -> Estimates:
    generator = np.random.default_rng([seed, 1])
    estimates = estimate(Standardised(choices, kept), found.best, found.segment_of, generator)
    if signal == "absent":
        return replace(estimates, random=np.ones(len(estimates.random)), random_share=1.0)
    return estimates


def _resample(choices: Choices, kept: Booleans, found: Search, seed: int, batch: int) -> Floats:
    generator = np.random.default_rng([seed, 2, batch])
    return resampled_overlap(
        Standardised(choices, kept), found, RESAMPLES // RESAMPLE_BATCHES, generator
    )
