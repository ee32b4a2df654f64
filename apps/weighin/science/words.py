"""Cleans short texts, splits them into words, and finds words in them again."""

import html
from collections.abc import Iterable, Sequence
from hashlib import sha256

import regex

Span = tuple[int, int]
# Whole graphemes, so that no accent, vowel sign or emoji sequence is ever cut.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTERS = rf"(?:(?!{_UNSPACED})(?=[\p{{L}}\p{{N}}])\X)+"
# An emoji is a word, and so is each character of a script that is written without spaces.
_ALONE = rf"(?=\p{{Extended_Pictographic}}|\p{{RI}}|{_UNSPACED})\X"
_WORD = regex.compile(rf"{_LETTERS}(?:['’]{_LETTERS})*|{_ALONE}")
_ENTITY = regex.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,30});", regex.IGNORECASE)
_IDENTIFYING = regex.compile(
    r"""
    (?:https?:|\bwww\.)\S*                                  # links
    | \bht{1,2}p?s?…                                        # links that were cut short
    | (?<![\w.-])[\w.-]+\.[a-z]{2,6}/\S*                    # links without a scheme
    | (?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+              # email addresses
    | (?:\b[RM]T\ ?)?[@＠]+\w+(?:[.-]\w+)*:?                # handles, with a retweet's mark
    | \b(?:ig|insta|instagram|kik|snapchat|sc)\ ?:\ ?[\w.]+ # handles on other networks
    | (?<!\d)\(?\d{3}\)?[-.\ ]\d{3}[-.\ ]\d{4}(?!\d)        # phone numbers
    """,
    regex.IGNORECASE | regex.VERBOSE,
)
_CONTROLS = regex.compile(r"[\p{Cc}\u202a-\u202e\ufffd]")


def clean(text: str) -> str:
    """With entities decoded, and without links, handles, email addresses or phone numbers."""
    for _ in range(2):
        # Scraped text is often escaped twice.
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(_IDENTIFYING.sub(" ", _CONTROLS.sub(" ", text)).split())


def text_id(text: str) -> str:
    """Names an item by its text, so the name outlives a change in the order of the rows."""
    return sha256(text.encode()).hexdigest()[:8]


def _folded(word: str) -> str:
    return word.lower().replace("’", "'")


def split_words(text: str) -> list[str]:
    return [_folded(word) for word in _WORD.findall(text)]


def find_word(text: str, word: str, *, within_words: bool = True) -> list[Span]:
    """Every place it stands as a word. Failing that, the words it is part of, as tokenisers cut them."""
    words = [match.span() for match in _WORD.finditer(text)]
    if spans := [(start, end) for start, end in words if _folded(text[start:end]) == _folded(word)]:
        return spans
    edges = {0, *(grapheme.end() for grapheme in regex.finditer(r"\X", text))}

    def matching(pattern: str) -> list[Span]:
        matches = regex.finditer(pattern, text, regex.IGNORECASE)
        return [match.span() for match in matches if match[0] and edges.issuperset(match.span())]

    if (spans := matching(rf"(?<!\w){regex.escape(word)}(?!\w)")) or not within_words:
        return spans
    touched = (
        [span for span in words if span[0] < end and start < span[1]]
        for start, end in matching(regex.escape(word))
    )
    return [(run[0][0], run[-1][1]) for run in touched if run]


def mark_words(text: str, words: Iterable[str]) -> list[Span]:
    """In order, with overlapping places merged."""
    merged: list[Span] = []
    for start, end in sorted(span for word in words for span in find_word(text, word)):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def pieces(text: str, spans: Iterable[Sequence[int]]) -> list[tuple[str, bool]]:
    """The text cut into runs, each with whether it is marked."""
    cuts = [0, *(edge for span in spans for edge in span), len(text)]
    runs = [(text[cuts[at] : cuts[at + 1]], at % 2 == 1) for at in range(len(cuts) - 1)]
    return [run for run in runs if run[0]]
