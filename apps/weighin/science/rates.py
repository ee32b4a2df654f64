"""Rates of events that come in people."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from weighin.science.arrays import Floats


@dataclass(frozen=True)
class Rate:
    """Events over chances, with a 95% interval that allows for chances coming in people."""

    events: int
    chances: int
    low: float
    high: float

    @property
    def value(self) -> float:
        return self.events / self.chances if self.chances else np.nan


def clustered_rate(events: Floats, chances: Floats) -> Rate:
    """Wilson's interval at the effective sample size, which is never taken above the real one."""
    total, hits, people = float(chances.sum()), float(events.sum()), int((chances > 0).sum())
    if people < 2:
        return Rate(round(hits), round(total), np.nan, np.nan)
    rate = hits / total
    variance = ((events - rate * chances) ** 2).sum() / total**2 * people / (people - 1)
    size = total if variance <= 0 else min(total, rate * (1 - rate) / variance)
    if hits in (0, total):
        # Nothing varies, so nothing shows that one person's chances are independent.
        size = total**2 / (chances**2).sum()
    return Rate(round(hits), round(total), *wilson_interval(rate, size, people))


def wilson_interval(rate: float, effective_size: float, people: int) -> tuple[float, float]:
    spread = stdtrit(people - 1, 0.975) ** 2 / effective_size
    centre = (rate + spread / 2) / (1 + spread)
    margin = np.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return float(np.clip(centre - margin, 0, rate)), float(np.clip(centre + margin, rate, 1))
