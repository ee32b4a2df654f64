"""Names each segment for what it values."""

import numpy as np

from weighin.science.choices.data import Choices
from weighin.science.choices.estimates import Estimate
from weighin.science.metrics import RAW_RATIOS

NAMED_ATTRIBUTES = 2
LEAST_RELATIVE_WEIGHT = 0.5


def segment_names(means: Estimate, choices: Choices) -> list[str]:
    """From the weightiest attributes per typical gap, among those clearly not zero."""
    names = []
    for value, low, high in zip(means.value, means.low, means.high, strict=True):
        weights = np.where((low > 0) | (high < 0), np.abs(value) * choices.scales, 0)
        words, previous = [], ""
        for column in np.argsort(-weights)[:NAMED_ATTRIBUTES]:
            if weights[column] > LEAST_RELATIVE_WEIGHT * weights.max():
                direction = "higher " if value[column] > 0 else "lower "
                name = choices.attributes[column]
                name = name.replace("_", " ") + " ratio" * (name in RAW_RATIOS)
                words.append(name if direction == previous else direction + name)
                previous = direction
        phrase = " and ".join(words) or "no clear priority"
        names.append(phrase[0].upper() + phrase[1:])
    return names
