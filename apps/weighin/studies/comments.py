"""Lifts the comments and blank lines out of a YAML file, and sets them into another.

Each belongs to the entry that it stands above or beside, so it can follow that entry anywhere.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import yaml

from weighin.steps.spec import Place
from weighin.studies.yaml_text import parse_yaml


class Comment(NamedTuple):
    place: Place
    """Empty at the top and the end of the file."""
    text: str
    """Empty for a blank line."""
    indent: int
    """From the start of its entry's line, or from the end if it stands beside it."""
    beside: bool = False
    last: bool = False
    """Whether it comes after every entry."""


class _Layout:
    """Lines count from 0."""

    def __init__(self, text: str) -> None:
        self.lines = text.removesuffix("\n").split("\n")
        self.starts = [0]
        for line in self.lines:
            self.starts.append(self.starts[-1] + len(line) + 1)
        self.code_ends: dict[int, int] = {}
        self.unfinished: set[int] = set()
        """Lines on which a “#” would become part of a text."""
        self.after_text: set[int] = set()
        """Lines on which an indented one would."""
        for token in yaml.scan(text, yaml.SafeLoader):
            assert token.start_mark
            assert token.end_mark
            if written := text[token.start_mark.index : token.end_mark.index]:
                self._note(token, token.start_mark.index, written)
        self.line_of = {place: line - 1 for place, line in parse_yaml(text).lines.items() if place}

    def _note(self, token: yaml.Token, start: int, written: str) -> None:
        block = isinstance(token, yaml.ScalarToken) and token.style in ("|", ">")
        header = written.partition("\n")[0].partition("#")[0].rstrip()
        end = start + len(written if block and "+" in header else written.rstrip("\n"))
        first, last = (bisect_right(self.starts, index) - 1 for index in (start, end - 1))
        self.code_ends |= {line: len(self.lines[line]) for line in range(first, last + 1)}
        if block:
            self.code_ends[first] = start + len(header) - self.starts[first]
            self.after_text.add(last + 1)
        else:
            self.code_ends[last] = end - self.starts[last]
            self.unfinished.update(range(first, last))

    def indent(self, line: int) -> int:
        return len(self.lines[line]) - len(self.lines[line].lstrip())


def lifted(text: str) -> tuple[str, list[Comment]]:
    """The file without its comments, and the comments."""
    layout = _Layout(text)
    outermost = {line: place for place, line in reversed(layout.line_of.items())}
    entries = sorted(outermost)
    code, comments = [], []
    for line, written in enumerate(layout.lines):
        following = bisect_right(entries, line)
        end = layout.code_ends.get(line, 0)
        rest = written[end:].strip()
        gap = written.find("#", end) - end if rest else 0
        if line in layout.code_ends:
            code.append(written[:end])
            if rest:
                place = outermost[entries[following - 1]] if following else ()
                comments.append(Comment(place, rest, gap, beside=bool(place)))
        elif 0 < following < len(entries):
            below = entries[following]
            comments.append(Comment(outermost[below], rest, gap - layout.indent(below)))
        else:
            comments.append(Comment((), rest, gap, last=bool(following)))
    return "\n".join(code) + "\n", comments


def with_comments(text: str, comments: Iterable[Comment]) -> str:
    """`text` has none yet."""
    layout = _Layout(text)
    lines = [*layout.lines, ""]
    above: dict[int, list[str]] = defaultdict(list)
    taken = set(layout.unfinished)
    for comment in comments:
        place = comment.place
        while place and place not in layout.line_of:
            place = place[:-1]
        line = layout.line_of.get(place, len(layout.lines) * comment.last)
        if comment.beside and line not in taken:
            lines[line] += " " * comment.indent + comment.text
            taken.add(line)
            continue
        shift = 0 if comment.beside else comment.indent
        shift = min(shift, 0) if line in layout.after_text else shift
        indent = layout.indent(line) if place else 0
        above[line].append((" " * (indent + shift) + comment.text).rstrip())
    return "\n".join(one for line, own in enumerate(lines) for one in (*above[line], own))
