"""The report's section on the paper's own method."""

import numpy as np

from weighin.analysis.charts import BLUE, ORANGE, bars_with_intervals, chart
from weighin.analysis.choices.displays import bar_rows, lift_cell, lift_grid
from weighin.analysis.choices.outputs import cluster_letter
from weighin.analysis.document import Block, Cell, Figure, Text
from weighin.analysis.wording import (
    counted,
    people,
)
from weighin.science.choices.analysis import ChoiceAnalysis
from weighin.science.choices.estimates import Estimate
from weighin.science.choices.lift import HIGH_MARK, LOW_MARK, Lift


def published_blocks(analysis: ChoiceAnalysis) -> list[Block]:
    fit = analysis.published
    sizes, total = np.bincount(fit.cluster), len(fit.cluster)
    panels = [
        f"Cluster {cluster_letter(place)} ({people(size)})" for place, size in enumerate(sizes)
    ]
    means = Estimate(fit.means, fit.means - fit.standard_errors, fit.means + fit.standard_errors)
    curve = [
        {"k": k, "inertia": round(value, 3), "used": k == len(sizes)}
        for k, value in enumerate(fit.inertias.tolist(), 1)
    ]
    axes = {
        "x": {
            "field": "k",
            "type": "ordinal",
            "title": "Number of clusters",
            "axis": {"labelAngle": 0},
        },
        "y": {"field": "inertia", "type": "quantitative", "title": "Within-cluster sum of squares"},
    }
    used = {
        "mark": {"type": "point", "size": 220, "color": ORANGE},
        "transform": [{"filter": "datum.used"}],
    }
    line = {"mark": {"type": "line", "color": BLUE, "point": {"color": BLUE}}}
    blocks: list[Block] = [
        Text(
            "For replication only. This is the job-matching paper's analysis: a separate logit for "
            "each person, scaled by its largest weight, then k-means. It finds clusters in any "
            "data, even coin flips."
        ),
        Text(
            f"{(~fit.finite).sum():,} of {people(total)} had no finite estimate, because some "
            "utilities never contradict their choices. The search was stopped at a bound for them, "
            f"and they are included. {'You asked for' if analysis.forced_segments else 'The elbow gives'} "
            f"{counted(len(sizes), 'cluster')}."
        ),
        Figure(
            "published_elbow",
            "The elbow plot. The ring marks the number used.",
            chart(curve, width=280, height=180, encoding=axes, layer=[line, used]),
        ),
        Figure(
            "published_clusters",
            "Each cluster's mean scaled utilities, with one standard error either side.",
            bars_with_intervals(
                bar_rows(panels, analysis.choices.attributes, means), "Scaled utility"
            ),
        ),
    ]

    def cell(lift: Lift) -> Cell:
        return lift_cell(
            lift, f"n = {lift.count}", mark="▲▼" * lift.beyond_marks, strong=lift.beyond_marks
        )

    if analysis.published_lifts:
        caption = f"Lift, marked ▲ above {HIGH_MARK} and ▼ below {LOW_MARK} as in the paper, with no test."
        headings = [f"Cluster {cluster_letter(place)}" for place in range(len(sizes))]
        blocks.append(lift_grid(caption, headings, analysis.published_lifts, cell))
    return blocks
