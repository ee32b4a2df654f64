"""The drawing of arrivals and completions. Vega would cost more than all the rest of the page."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from weighin.fieldwork.monitoring import Curves

WIDTH, HEIGHT = 600, 160


@dataclass(frozen=True)
class Timeline:
    arrivals: str
    completions: str
    """Each is an SVG path."""
    start: datetime
    end: datetime
    top: int
    stride: int


def timeline(curves: Curves) -> Timeline | None:
    if not curves.arrivals:
        return None
    start, top = curves.arrivals[0][0], curves.arrivals[-1][1]
    end = max(
        start + timedelta(minutes=1),
        curves.arrivals[-1][0],
        *(at for at, _ in curves.completions[-1:]),
    )

    def path(points: list[tuple[datetime, int]]) -> str:
        heights = {round(WIDTH * ((at - start) / (end - start))): total for at, total in points}
        steps = (f"H{x}V{HEIGHT * (1 - total / top):.1f}" for x, total in heights.items())
        return f"M0,{HEIGHT}{''.join(steps)}H{WIDTH}"

    return Timeline(path(curves.arrivals), path(curves.completions), start, end, top, curves.stride)
