"""What a researcher can set in a plan. The command and the form are both built from this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from weighin.errors import InputError
from weighin.rehearsal.effects import MAX_EFFECT, MAX_FOLLOWING
from weighin.science.work import MAX_SEED


@dataclass(frozen=True)
class Options:
    """Whatever is empty here is worked out from the study."""

    sizes: tuple[int, ...] = ()
    tasks: tuple[int, ...] = ()
    exclusion_rate: float = 0.2
    segment_share: float = 0.1
    segment_metric: str = ""
    strength: float = 2.0
    random_share: float = 0.05
    effect: float = 0.5
    following: float = 0.1
    level: str = ""
    scale: str = ""
    rate: str = "proxy_trust"
    runs: int = 0
    seed: int = 0


class Option(NamedTuple):
    label: str
    meaning: str
    kind: type = str
    least: float = 0
    most: float = 0
    values: int = 1
    """How many it takes at most."""

    @property
    def limits(self) -> str:
        span = f"from {self.least:,} to {self.most:,}"
        if self.values > 1:
            return f"up to {self.values} whole numbers {span}"
        return f"a {'whole ' * (self.kind is int)}number {span}"


OPTIONS = {
    "sizes": Option("Sample sizes", "People who take part, before exclusions", int, 10, 20_000, 12),
    "tasks": Option("Task counts", "Choices, or texts, for each person", int, 1, 200, 5),
    "exclusion_rate": Option("Exclusion rate", "The share of people left out", float, 0, 0.9),
    "segment_share": Option("Segment size", "The share of people in it", float, 0.01, 0.5),
    "segment_metric": Option("Segment's metric", "What the segment cares about"),
    "strength": Option("Strength of taste", "Utility per typical gap", float, 0.1, 10),
    "random_share": Option("Random answers", "The share of those included", float, 0, 0.9),
    "effect": Option("Effect on ratings", "In standard deviations", float, 0, MAX_EFFECT),
    "following": Option(
        "Effect on following", "Added to the chance of taking advice", float, 0, MAX_FOLLOWING
    ),
    "level": Option("Level with the effect", "As FACTOR=LEVEL"),
    "scale": Option("Scale", "The ratings that show the effect"),
    "rate": Option("Reliance measure", "The rate that shows the following"),
    "runs": Option("Runs", "Simulated studies at each size", int, 20, 5000),
    "seed": Option("Seed", "The same seed gives the same numbers", int, 0, MAX_SEED),
}
PLANTED = ("effect", "following", "level", "scale")
"""The options that a rehearsal takes too."""


def read_option(name: str, text: str) -> Any:
    """Several values are separated by commas or spaces."""
    option = OPTIONS[name]
    if option.kind is str:
        return text
    try:
        numbers = sorted({option.kind(word) for word in text.replace(",", " ").split()})
    except ValueError:
        numbers = []
    within = all(option.least <= number <= option.most for number in numbers)
    if not (within and 1 <= len(numbers) <= option.values):
        example = ", as in 100, 200 or 1500, with no separator for thousands" * (name == "sizes")
        raise InputError(f"Give {option.limits}{example}.")
    return numbers if option.values > 1 else numbers[0]


def options_from(given: Mapping[str, Any]) -> Options:
    lists = {name: tuple(given[name]) for name in ("sizes", "tasks") if name in given}
    return replace(Options(), **{**given, **lists})


def usual_value(name: str) -> str:
    """Empty where it depends on the study."""
    value = getattr(Options(), name)
    return str(value) if value or name == "seed" else ""
