"""The look that all figures share."""

from typing import Any

from weighin.analysis.document import finite_only

Chart = dict[str, Any]
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, INK = "#0072b2", "#d55e00", "#1c2733"


def chart(rows: list[dict[str, Any]], **specification: Any) -> Chart:
    return {
        "data": {"values": finite_only(rows)},
        "background": "white",
        "padding": 8,
        "config": {
            "font": "Helvetica, Arial, sans-serif",
            "view": {"stroke": None},
            "axis": {
                "labelFontSize": 12,
                "titleFontSize": 12,
                "titleFontWeight": "normal",
                "labelColor": INK,
                "titleColor": INK,
                "gridColor": "#e8ebef",
                "domain": False,
                "ticks": False,
                "labelPadding": 6,
                "labelLimit": 220,
            },
            "header": {"labelFontSize": 13, "labelFontWeight": "bold", "labelColor": INK},
            "legend": {"labelFontSize": 12, "titleFontSize": 12},
        },
        **specification,
    }


def bars_with_intervals(rows: list[dict[str, Any]], axis_title: str) -> Chart:
    """A panel of horizontal bars per `panel`. Rows also have `label`, `value`, `low` and `high`."""
    panels = list(dict.fromkeys(row["panel"] for row in rows))
    label = {"field": "label", "type": "nominal", "sort": None, "title": None}
    value = {
        "field": "value",
        "type": "quantitative",
        "title": axis_title,
        "axis": {"tickCount": 5},
    }
    colour = {"condition": {"test": "datum.value < 0", "value": ORANGE}, "value": BLUE}
    interval = {"y": label, "x": value | {"field": "low"}, "x2": {"field": "high"}}
    # Panels are keyed by their place, and labelled from the data, so no text enters an expression.
    header = {
        "labelAnchor": "start",
        "labelLimit": 230 if len(panels) > 1 else 400,
        "labelExpr": "panels[datum.value]",
    }
    return chart(
        [row | {"place": panels.index(row["panel"])} for row in rows],
        params=[{"name": "panels", "value": [panel.split("\n") for panel in panels]}],
        facet={"field": "place", "type": "ordinal", "title": None, "header": header},
        columns=2 if len(panels) == 4 else 3,
        spacing=24,
        resolve={"axis": {"x": "independent"}},
        spec={
            "width": 210 if len(panels) > 1 else 380,
            "height": {"step": 21},
            "layer": [
                {"mark": "bar", "encoding": {"y": label, "x": value, "color": colour}},
                {"mark": {"type": "rule", "color": INK, "strokeWidth": 1.5}, "encoding": interval},
            ],
        },
    )
