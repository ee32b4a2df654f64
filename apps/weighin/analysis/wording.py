"""Numbers and lists as a report writes them."""

from collections.abc import Sequence
from math import isfinite

NOT_AVAILABLE = "–"


def number(value: float, decimals: int | None = 2) -> str:
    """With `decimals` of None, three significant figures, for units of unknown size."""
    if not isfinite(value):
        return NOT_AVAILABLE
    text = f"{value:#.3g}".rstrip(".") if decimals is None else f"{value:z.{decimals}f}"
    return text.replace("-", "−")


def between(low: float, high: float, decimals: int | None = 2) -> str:
    return f"{number(low, decimals)} to {number(high, decimals)}" if isfinite(low + high) else ""


def percent(share: float) -> str:
    return f"{share:.0%}" if isfinite(share) else NOT_AVAILABLE


def percent_between(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}" if isfinite(low + high) else ""


def p_value(p: float) -> str:
    if not isfinite(p):
        return ""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def people(count: int) -> str:
    return counted(count, "person", "people")


def words(name: str) -> str:
    return name.replace("_", " ")


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)
