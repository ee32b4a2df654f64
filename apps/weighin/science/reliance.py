"""How people change their decisions after advice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from weighin.science.arrays import Booleans, Floats, number_people

CHANGES = (("towards", "towards"), ("towards", "away"), ("away", "towards"), ("away", "away"))
"""With respect to the advice, then the truth. Each trial is an opportunity for exactly one."""


class Counts(NamedTuple):
    """One entry per person."""

    events: Floats
    chances: Floats

    @property
    def ratios(self) -> Floats:
        """NaN for someone who had no chance: that is not a rate of zero."""
        return np.asarray(self.events / np.where(self.chances > 0, self.chances, np.nan))


@dataclass(frozen=True)
class Reliance:
    participants: tuple[str, ...]
    changes: dict[tuple[str, str], Counts]
    measures: dict[str, Counts]
    """`agreement`, `switch`, `rair`, `rsr` and `proxy_trust`."""


def count_reliance(
    participant: Sequence[object],
    truth: ArrayLike,
    advice: ArrayLike,
    initial: ArrayLike,
    final: ArrayLike,
) -> Reliance:
    """One entry per trial. The last four share two labels."""
    ids, person = number_people(participant)
    truth, advice, initial, final = map(np.asarray, (truth, advice, initial, final))
    changed, disagreed, wrong, misadvised = (
        final != initial,
        initial != advice,
        initial != truth,
        advice != truth,
    )

    def counts(event: Booleans, chance: Booleans) -> Counts:
        return Counts(
            *(np.bincount(person, flags, len(ids)) * 1.0 for flags in (event & chance, chance))
        )

    changes = {
        (to_advice, to_truth): counts(
            changed, (disagreed == (to_advice == "towards")) & (wrong == (to_truth == "towards"))
        )
        for to_advice, to_truth in CHANGES
    }
    measures = {
        "agreement": counts(final == advice, np.ones(len(person), dtype=bool)),
        "switch": counts(changed, disagreed),
        "rair": changes["towards", "towards"],
        "rsr": counts(~changed, disagreed & ~wrong),
        "proxy_trust": counts(changed & disagreed, misadvised),
    }
    return Reliance(tuple(ids), changes, measures)
