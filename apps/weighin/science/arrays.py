"""Names for the array types that the statistics pass around."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]


def natural_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels, sorted so that `task 2` comes before `task 10`."""
    return sorted(set(labels), key=lambda label: (len(label), label))


def number_people(participant: Iterable[object]) -> tuple[list[str], Integers]:
    """The distinct ids in natural order, and each entry's place among them."""
    labels = [str(label) for label in participant]
    index = {label: place for place, label in enumerate(natural_order(labels))}
    return list(index), np.array([index[label] for label in labels], dtype=int)
