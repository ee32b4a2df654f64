"""The job-matching paper's own analysis, for replication. It finds clusters in any data."""

from dataclasses import dataclass

import numpy as np

from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.choices.data import Choices
from weighin.science.choices.logit import fit_each_person

MAX_CLUSTERS = 10


@dataclass(frozen=True)
class PublishedFit:
    utilities: Floats
    """(people, attributes), each row divided by its largest absolute value."""
    finite: Booleans
    cluster: Integers
    """Numbered from 0, largest first."""
    means: Floats
    standard_errors: Floats
    """(clusters, attributes). NaN for a cluster of one."""
    inertias: Floats
    """Within-cluster sums of squares for 1, 2, … clusters."""


def elbow(inertias: Floats) -> int:
    """The count whose inertia lies furthest below the line from the first to the last."""
    return int(np.argmax(np.linspace(inertias[0], inertias[-1], len(inertias)) - inertias)) + 1


def fit_published(choices: Choices, clusters: int | None = None, seed: int = 0) -> PublishedFit:
    # scikit-learn takes longer to import than the default analysis takes to run.
    from sklearn.cluster import KMeans  # noqa: PLC0415

    raw, finite = fit_each_person(choices)
    largest = np.abs(raw).max(axis=1, keepdims=True)
    utilities = np.divide(raw, largest, out=np.zeros_like(raw), where=largest > 1e-9)
    points = utilities.round(6)
    distinct = len(np.unique(points, axis=0))
    counts = range(1, min(max(MAX_CLUSTERS, clusters or 0), distinct) + 1)
    runs = [KMeans(count, random_state=seed).fit(points) for count in counts]
    inertias = np.array([run.inertia_ for run in runs])
    labels = runs[min(clusters or elbow(inertias), distinct) - 1].labels_
    cluster = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    members = [utilities[cluster == number] for number in range(cluster.max() + 1)]
    errors = [
        rows.std(axis=0, ddof=1) / np.sqrt(len(rows)) if len(rows) > 1 else rows[0] * np.nan
        for rows in members
    ]
    means = np.array([rows.mean(axis=0) for rows in members])
    return PublishedFit(utilities, finite, cluster, means, np.array(errors), inertias)
