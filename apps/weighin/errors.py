"""Errors whose messages are written for the researcher."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, setting or request that cannot be used. The message gives the place and remedy."""


class MissingFileError(InputError):
    pass


def suggest(word: str, known: Iterable[str]) -> str:
    """A remedy for a word that is not among the known ones."""
    words = list(known)
    folded = {known_word.casefold(): known_word for known_word in words}
    if close := get_close_matches(word[:80].casefold(), folded, n=1, cutoff=0.7):
        return f"Did you mean “{folded[close[0]]}”?"
    listed = ", ".join(words[:15]) + (", …" if len(words) > 15 else "")
    return f"Use one of: {listed}." if words else "There are none to choose from."
