"""Reads the cell that says which words of a text to highlight: a list of words, or their weights."""

import ast
import re
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from weighin.errors import InputError

Highlights = list[str] | dict[str, float]
MAX_CELL_LENGTH = 20_000
CLEAR_AGREEMENT = 0.75
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_WEIGHTED = re.compile(rf"(\S+?)\s*[:=]\s*({_NUMBER})(?:[\s,;|]+|$)", re.IGNORECASE)


def parse_highlights(cell: str) -> Highlights:
    """Raises `ValueError` with a message for the researcher."""
    if len(cell) > MAX_CELL_LENGTH:
        raise ValueError(f"it is over {MAX_CELL_LENGTH:,} characters long")
    if not cell.startswith(("[", "{")):
        pairs = _WEIGHTED.findall(cell)
        if pairs and not _WEIGHTED.sub("", cell):
            return _summed(pairs)
        return [word for word in re.split(r"[\s,;|]+", cell) if word]
    try:
        # LIME prints its pairs through NumPy, as (np.str_('word'), np.float64(0.3)).
        value = ast.literal_eval(re.sub(r"\bnp\.(?:str_|float\d+)\(", "(", cell))
        entries: list[Any] = list(value.items() if isinstance(value, dict) else value)
        return entries if all(isinstance(entry, str) for entry in entries) else _summed(entries)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError) as error:
        raise ValueError("it is neither a list of words nor words with weights") from error


def _summed(pairs: Sequence[tuple[str, str | float]]) -> dict[str, float]:
    """SHAP gives each occurrence of a word its own weight, and keeps the spaces around it."""
    weights: dict[str, float] = {}
    for word, weight in pairs:
        if not isfinite(float(weight)):
            raise ValueError("a weight is not a number")
        key = str(word).strip().lower()
        weights[key] = weights.get(key, 0) + float(weight)
    return weights


def direction(favoured: str, prediction: str) -> int:
    """The sign that makes a weight count in favour of the prediction."""
    return 1 if favoured in ("prediction", prediction) else -1


def infer_favoured(rows: Sequence[tuple[Mapping[str, float], str]], labels: Sequence[str]) -> str:
    """What a positive weight stands for, from rows of weights and prediction.

    Tools differ: it may be each row's own prediction, or always one label. Under the right reading,
    a row's weights usually add up in favour of its prediction.
    """
    totals = [
        (total, prediction) for weights, prediction in rows if (total := sum(weights.values()))
    ]

    def agreement(favoured: str) -> float:
        return sum(total * direction(favoured, prediction) > 0 for total, prediction in totals)

    best = max(["prediction", *labels], key=agreement)
    if agreement(best) < CLEAR_AGREEMENT * len(totals):
        raise InputError(
            "It is unclear what a positive weight means. Add “weights_favour” to this step: "
            f"prediction, {labels[0]} or {labels[1]}."
        )
    return best
