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
