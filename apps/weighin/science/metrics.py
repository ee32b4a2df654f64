"""Performance and fairness metrics of yes-or-no predictions on a table of cases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Case(NamedTuple):
    """One row of a task. Each field is 0 or 1."""

    protected: int
    qualified: int
    outcome: int


class Tally:
    """The counts behind every metric. Pairs are indexed by `Case.protected`."""

    def __init__(self, cases: Sequence[Case], predictions: Sequence[int]) -> None:
        self.members = [0, 0]
        self.positives = [0, 0]
        self.selected = [0, 0]
        self.hits = [0, 0]
        self.qualified_selected = 0
        for (group, qualified, outcome), prediction in zip(cases, predictions, strict=True):
            self.members[group] += 1
            self.positives[group] += outcome
            if prediction:
                self.selected[group] += 1
                self.hits[group] += outcome
                self.qualified_selected += qualified
        self.total = len(cases)
        self.negatives = self.total - sum(self.positives)
        self.true_negatives = self.negatives - sum(self.selected) + sum(self.hits)

    @classmethod
    def of_counts(cls, counts: Mapping[Case, tuple[int, int]]) -> "Tally":
        """From how many cases there are of each kind, and how many of those were selected."""
        tally = cls((), ())
        for (group, qualified, outcome), pair in counts.items():
            # Python's own integers, since the ratios multiply counts and NumPy's could overflow.
            cases, selected = map(int, pair)
            tally.members[group] += cases
            tally.positives[group] += cases * outcome
            tally.selected[group] += selected
            tally.hits[group] += selected * outcome
            tally.qualified_selected += selected * qualified
            tally.total += cases
            tally.negatives += cases * (1 - outcome)
            tally.true_negatives += (cases - selected) * (1 - outcome)
        return tally


# A metric is a numerator and a denominator, so that equal fractions give equal floats.
Fraction = tuple[int, int]


def _rate_ratio(events: list[int], sizes: list[int]) -> Fraction:
    return (events[1] * sizes[0], events[0] * sizes[1])


def _parity(ratio: Fraction) -> Fraction:
    return (min(ratio), max(ratio))


@dataclass(frozen=True)
class Metric:
    meaning: str
    fraction: Callable[[Tally], Fraction]


METRICS = {
    "accuracy": Metric(
        "Share of all cases predicted correctly",
        lambda tally: (sum(tally.hits) + tally.true_negatives, tally.total),
    ),
    "specificity": Metric(
        "Share of the actual negatives predicted negative",
        lambda tally: (tally.true_negatives, tally.negatives),
    ),
    "sensitivity": Metric(
        "Share of the actual positives predicted positive",
        lambda tally: (sum(tally.hits), sum(tally.positives)),
    ),
    "precision": Metric(
        "Share of the positive predictions that are correct",
        lambda tally: (sum(tally.hits), sum(tally.selected)),
    ),
    "disparate_impact": Metric(
        "The protected group's rate of positive predictions over the reference group's",
        lambda tally: _rate_ratio(tally.selected, tally.members),
    ),
    "equal_opportunity": Metric(
        "The protected group's sensitivity over the reference group's",
        lambda tally: _rate_ratio(tally.hits, tally.positives),
    ),
    "counterfactual_fairness": Metric(
        "Share of all cases that are both qualified and predicted positive",
        lambda tally: (tally.qualified_selected, tally.total),
    ),
    "disparate_impact_parity": Metric(
        "The smaller of the disparate impact ratio and its inverse; 1 is parity",
        lambda tally: _parity(_rate_ratio(tally.selected, tally.members)),
    ),
    "equal_opportunity_parity": Metric(
        "The smaller of the equal opportunity ratio and its inverse; 1 is parity",
        lambda tally: _parity(_rate_ratio(tally.hits, tally.positives)),
    ),
}
PUBLISHED_METRICS = tuple(METRICS)[:7]
RAW_RATIOS = ("disparate_impact", "equal_opportunity")
NEED_QUALIFICATION = ("counterfactual_fairness",)


def measure(
    cases: Sequence[Case], predictions: Sequence[int], metrics: Sequence[str]
) -> tuple[float, ...] | None:
    """The named metrics' values, or None if any of them divides by zero."""
    tally = Tally(cases, predictions)
    fractions = [METRICS[name].fraction(tally) for name in metrics]
    if not all(denominator for _, denominator in fractions):
        return None
    return tuple(numerator / denominator for numerator, denominator in fractions)
