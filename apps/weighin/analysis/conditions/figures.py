"""Figures of one measure across the conditions."""

from collections.abc import Mapping, Sequence
from typing import Any

from weighin.analysis.charts import BLUE, INK, Chart, chart
from weighin.analysis.conditions.sample import Measure, Sample
from weighin.analysis.wording import number
from weighin.science.factors import crossed

MAX_MATRIX_CONDITIONS = 16
# Orange to blue through near-white: a pair that colour-blind readers can tell apart.
DIVERGING = ["#e8934f", "#f7f7f7", "#5fa8d8"]


def stars(p: float) -> str:
    return "**" if p < 0.01 else "*" if p < 0.05 else ""


def ordered_by(sample: Sample, factor: str) -> list[int]:
    """The conditions' indices, grouped by one factor's levels."""
    levels = [cell[factor] for cell in crossed(sample.factors).values()]
    return sorted(
        range(len(levels)), key=lambda place: list(sample.factors[factor]).index(levels[place])
    )


def means_chart(sample: Sample, measure: Measure) -> Chart:
    rows = [
        {
            "condition": label,
            **{part: round(float(getattr(group, part)), 3) for part in ("mean", "low", "high")},
        }
        for label, group in zip(sample.labels, measure.comparison.groups, strict=True)
    ]
    across = {
        "field": "mean",
        "type": "quantitative",
        "title": measure.title,
        "scale": {"zero": bool(measure.counts)},
        "axis": {"tickCount": 5},
    }
    return chart(
        rows,
        width=200,
        height={"step": 22},
        encoding={"y": {"field": "condition", "type": "nominal", "sort": None, "title": None}},
        layer=[
            {
                "mark": {"type": "rule", "color": INK},
                "encoding": {"x": across | {"field": "low"}, "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "circle", "size": 70, "opacity": 1, "color": BLUE},
                "encoding": {"x": across},
            },
        ],
    )


def matrices(
    sample: Sample, measure: Measure, order: Sequence[int], views: Mapping[str, str]
) -> Chart:
    """Row minus column, once per view. `views` maps a title to the p-value that stars it."""
    labels = [sample.labels[place] for place in order]
    cells: list[dict[str, Any]] = []
    for title, test in views.items():
        for pair in measure.comparison.pairs:
            for row, column, sign in ((pair.first, pair.second, 1), (pair.second, pair.first, -1)):
                difference = sign * pair.difference
                cells.append(
                    {
                        "view": title,
                        "row": sample.labels[row],
                        "column": sample.labels[column],
                        "difference": round(difference, 3),
                        "text": number(difference),
                        "stars": stars(getattr(pair, test)),
                    }
                )
    reach = (
        max(
            (abs(cell["difference"]) for cell in cells if cell["difference"] == cell["difference"]),
            default=0,
        )
        or 1
    )
    axis = {"type": "nominal", "title": None, "scale": {"domain": labels}}
    colour = {
        "field": "difference",
        "type": "quantitative",
        "legend": None,
        "scale": {"domain": [-reach, 0, reach], "range": DIVERGING, "interpolate": "lab"},
    }
    text = {"type": "text", "color": INK, "aria": False}
    return chart(
        cells,
        facet={"column": {"field": "view", "type": "nominal", "title": None, "sort": list(views)}},
        spec={
            "width": {"step": 41},
            "height": {"step": 31},
            "encoding": {
                "y": axis | {"field": "row"},
                "x": axis | {"field": "column", "axis": {"labelAngle": -40}},
            },
            "layer": [
                {
                    "mark": {"type": "rect", "stroke": "white"},
                    "encoding": {"color": colour, "detail": {"field": "stars"}},
                },
                {
                    "mark": text | {"fontSize": 11, "dy": -3},
                    "encoding": {"text": {"field": "text"}},
                },
                {
                    "mark": text | {"fontSize": 15, "dy": 12, "fontWeight": "bold"},
                    "encoding": {"text": {"field": "stars"}},
                },
            ],
        },
    )
