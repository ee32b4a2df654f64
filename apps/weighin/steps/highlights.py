"""Reads the cell that says which words of a text to highlight: a list of words, or their weights."""

import ast
import re
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from weighin.errors import InputError
from weighin.tables.reader import MISSING

Highlights = list[str] | dict[str, float]
MAX_CELL_LENGTH = 20_000
CLEAR_AGREEMENT = 0.75
_NUMBER = r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:e[+-]?\d++)?"
_TOKENISER_MARKS = re.compile(r"^(?:Ġ|▁|##|\[(?:CLS|SEP|PAD|UNK)\]$|</?s>$|<pad>$)")
_WEIGHTED = re.compile(rf"(\S+?)\s*[:=]\s*({_NUMBER})(?:[\s,;|]+|$)", re.IGNORECASE)


def parse_highlights(cell: str, weights_cell: str = "") -> Highlights:
    """`weights_cell` holds a weight for each word of `cell`. Raises `ValueError` with the cause."""
    entries = _entries(cell)
    try:
        if weights_cell.casefold() not in MISSING:
            return _summed(list(zip(entries, _entries(weights_cell), strict=True)))
        if all(isinstance(entry, str) for entry in entries):
            return [word for entry in entries if (word := _token(entry))]
        return _summed(entries)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError("each word needs exactly one weight, and that a number") from error


def _entries(cell: str) -> list[Any]:
    if len(cell) > MAX_CELL_LENGTH:
        raise ValueError(f"it is over {MAX_CELL_LENGTH:,} characters long")
    if cell.casefold() in MISSING:
        return []
    if not cell.startswith(("[", "{")):
        return _weighted_words(cell) or re.findall(r"[^\s,;|]+", cell)
    # NumPy prints pairs as (np.str_('word'), np.float64(0.3)), and arrays without commas.
    plain = re.sub(r"\bnp\.(?:str_|float\d+)\(", "(", cell)
    plain = (
        re.sub(r"""(?<=['"\d.])\s+(?=['"\d-])""", ",", plain)
        if not re.search(r"""['"\d)]\s*,\s*['"(\[\d-]""", plain)
        else plain
    )
    try:
        value = ast.literal_eval(plain)
        return list(value.items() if isinstance(value, dict) else value)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError) as error:
        raise ValueError("it is neither a list of words nor words with weights") from error


def _weighted_words(cell: str) -> list[Any]:
    """Empty unless the whole cell is such pairs."""
    pairs, place = [], 0
    while pair := _WEIGHTED.match(cell, place):
        pairs.append(pair.groups())
        place = pair.end()
    return pairs if place == len(cell) else []


def _token(token: object) -> str:
    """Without the marks that tokenisers add. Empty for their special tokens."""
    return _TOKENISER_MARKS.sub("", str(token).strip()).lower()


def _summed(pairs: Sequence[tuple[object, str | float]]) -> dict[str, float]:
    """SHAP gives each occurrence of a word its own weight."""
    weights: dict[str, float] = {}
    for token, weight in pairs:
        if not isfinite(float(weight)):
            raise ValueError(weight)
        if word := _token(token):
            weights[word] = weights.get(word, 0) + float(weight)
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
