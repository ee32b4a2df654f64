"""The plot of chances against sample size."""

from collections.abc import Sequence

from weighin.analysis.charts import BLUE, INK, ORANGE, Chart, chart
from weighin.analysis.planning.outline import Goal
from weighin.analysis.wording import counted
from weighin.science.planning.power import TARGET, Point

COLOURS = [BLUE, ORANGE, "#009e73", "#cc79a7", INK]


def chance_chart(goal: Goal, points: Sequence[Point], noun: str) -> Chart:
    """A panel per chance, each narrow enough for a phone, and a line per task count."""
    rows = [
        {"test": name, "people": point.people, "tasks": counted(point.tasks, noun)}
        | dict(zip(("chance", "low", "high"), (chance.value, *chance.interval), strict=True))
        for name in goal.chances
        for point in points
        for chance in [point.chance(name)]
    ]
    panels = [_panel(goal, points, name, noun) for name in goal.chances]
    return chart(rows, hconcat=panels, spacing=30)


def _panel(goal: Goal, points: Sequence[Point], name: str, noun: str) -> Chart:
    # With the same domain, the colours and the shapes share one legend.
    domain = {"domain": [counted(tasks, noun) for tasks in goal.task_counts]}
    series = {
        "field": "tasks",
        "type": "nominal",
        "scale": domain,
        "title": None,
        "legend": {"orient": "top", "columns": 3} if len(goal.task_counts) > 1 else None,
    }
    sizes = sorted({point.people for point in points})
    x = {
        "field": "people",
        "type": "quantitative",
        "title": "People who take part (log scale)",
        "scale": {"type": "log", "nice": False, "padding": 10},
        "axis": {"values": sizes, "format": ",d", "labelOverlap": "greedy", "labelSeparation": 4},
    }
    y = {
        "field": "chance",
        "type": "quantitative",
        "title": goal.chances[name],
        "scale": {"domain": [0, 1]},
        "axis": {"format": "%", "tickCount": 5},
    }
    colour = {"x": x, "color": series | {"scale": domain | {"range": COLOURS}}}
    layers = [
        {
            "data": {"values": [{"chance": TARGET}]},
            "mark": {"type": "rule", "strokeDash": [4, 4], "color": INK},
            "encoding": {"y": y},
        },
        {
            "mark": {"type": "rule", "strokeWidth": 2, "opacity": 0.6},
            "encoding": colour | {"y": y | {"field": "low"}, "y2": {"field": "high"}},
        },
        {"mark": "line", "encoding": colour | {"y": y}},
        {
            "mark": {"type": "point", "filled": True, "size": 60, "opacity": 1},
            "encoding": colour | {"y": y, "shape": series},
        },
    ]
    only = [{"filter": {"field": "test", "equal": name}}]
    return {"width": 245, "height": 220, "transform": only, "layer": layers}
