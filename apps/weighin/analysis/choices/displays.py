"""The bars and lift tables that the default and the published views both use."""

from collections.abc import Callable, Sequence
from itertools import groupby

from weighin.analysis.document import Cell, Grid
from weighin.analysis.wording import (
    number,
    words,
)
from weighin.science.choices.estimates import Estimate
from weighin.science.choices.lift import Lift


def bar_rows(
    panels: Sequence[str], attributes: Sequence[str], estimate: Estimate
) -> list[dict[str, object]]:
    return [
        {
            "panel": panel,
            "label": words(name),
            **{
                part: round(float(getattr(estimate, part)[row, column]), 3)
                for part in ("value", "low", "high")
            },
        }
        for row, panel in enumerate(panels)
        for column, name in enumerate(attributes)
    ]


def lift_grid(
    caption: str, headings: Sequence[str], lifts: Sequence[Lift], cell: Callable[[Lift], Cell]
) -> Grid:
    order = list(dict.fromkeys((lift.attribute, lift.value) for lift in lifts))
    ranks = {key: rank for rank, key in enumerate(order)}
    ranked = sorted(lifts, key=lambda lift: ranks[lift.attribute, lift.value])
    rows: list[list[Cell | str]] = [
        [f"{words(attribute)}: {value}", *map(cell, cells)]
        for (attribute, value), cells in groupby(ranked, lambda lift: (lift.attribute, lift.value))
    ]
    return Grid(caption, ["Group", *headings], rows)


def lift_cell(lift: Lift, note: str, *, mark: str, strong: bool) -> Cell:
    side = "high" if lift.lift > 1 else "low"
    arrow = mark and mark[side == "low"] + " "
    return Cell(arrow + number(lift.lift), note, side if strong else "")
