"""Rehearses a plan's scenario through the step engine, and judges the analysis of its exports.

The planning tests and benchmarks/planning.py both use this.
"""

import numpy as np

from weighin.analysis.choices.inputs import read_choices
from weighin.analysis.conditions.inputs import read_scores, read_trials
from weighin.analysis.conditions.sample import build_sample
from weighin.exports import tidy
from weighin.exports.snapshot import Snapshot
from weighin.rehearsal.simulation import DROPOUT_RATE, INATTENTION_RATE, rehearse
from weighin.science.choices.analysis import estimate_utilities
from weighin.science.choices.simulation import typical_gaps
from weighin.science.planning.power import Trial
from weighin.science.planning.segments import is_found
from weighin.tables.writer import csv_bytes

EXCLUSION_RATE = 1 - (1 - DROPOUT_RATE) * (1 - INATTENTION_RATE)
"""Of a rehearsal without `tastes`, in a study with an attention check."""


def _file(table):
    return table.name, csv_bytes(table.header, table.rows)


def rehearse_segment(study, scenario, people, seed):
    utilities, planted = scenario.population(people, np.random.default_rng([seed, 99]))
    metrics = scenario.design.metrics
    tastes = {
        str(place): dict(zip(metrics, row, strict=True)) for place, row in enumerate(utilities)
    }
    snapshot = Snapshot(rehearse(study, people, seed, tastes))
    choices = read_choices(*_file(tidy.trial_table(snapshot, "choices", snapshot.included)))
    # Nobody is excluded, so people are numbered in the order of their tastes.
    assert choices.participants == tuple(str(number + 1) for number in range(people))
    usable, estimates = estimate_utilities(choices, seed)
    assert tuple(usable) == metrics
    errors = (estimates.utilities - utilities) * typical_gaps(scenario.design)
    return Trial(
        {"segment": is_found(planted, estimates.segment, estimates.flagged)},
        {"person_error": float(np.sqrt(np.mean(errors**2)))},
    )


def rehearse_effect(study, people, seed, **plant):
    """The sample that the study's report would describe."""
    snapshot = Snapshot(rehearse(study, people, seed, plant=plant))
    advised = "reliance" in snapshot.trial_tables
    trials = advised and _file(tidy.trial_table(snapshot, "reliance", snapshot.included))
    return build_sample(
        read_trials(*trials) if trials else None,
        read_scores(*_file(tidy.scores_table(snapshot, snapshot.included))),
        factors=study.definition.factors,
    )
