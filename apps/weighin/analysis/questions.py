"""Summaries of every question."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import nan
from typing import NamedTuple

import numpy as np

from weighin.analysis.document import Block, Cell, Folded, Grid, Text
from weighin.analysis.wording import number, percent
from weighin.steps.base import Column
from weighin.tables.writer import csv_bytes


class Asked(NamedTuple):
    step: str
    """The title of its page."""
    column: Column


class Spread(NamedTuple):
    mean: float = nan
    sd: float = nan
    median: float = nan
    minimum: float = nan
    maximum: float = nan


@dataclass(frozen=True)
class Summary:
    step: str
    column: Column
    cells: Counter[str]

    @property
    def answered(self) -> int:
        return self.cells.total() - self.cells[""]

    @property
    def numeric(self) -> bool:
        return self.column.type in ("integer", "number")

    @cached_property
    def spread(self) -> Spread:
        if not (self.numeric and self.answered):
            return Spread()
        given = {cell: count for cell, count in self.cells.items() if cell}
        values = np.repeat(list(map(float, given)), list(given.values()))
        sd = values.std(ddof=1) if len(values) > 1 else nan
        return Spread(*map(float, (values.mean(), sd, np.median(values), min(values), max(values))))

    def options(self) -> Iterator[tuple[str, str, int, float]]:
        """Each one's code, label, count, and share of those who answered."""
        counts = self.cells
        if self.column.type == "list":
            counts = Counter()
            for cell, count in self.cells.items():
                counts.update(dict.fromkeys(json.loads(cell or "[]"), count))
        for code, label in self.column.codes.items() if self.column.type != "text" else ():
            yield code, label, counts[code], counts[code] / self.answered if self.answered else nan


def summarise(questions: Sequence[Asked], people: Iterable[Mapping[str, str]]) -> list[Summary]:
    summaries = [Summary(step, column, Counter()) for step, column in questions]
    for person in people:
        for summary in summaries:
            summary.cells[person[summary.column.name]] += 1
    return summaries


def question_files(summaries: Sequence[Summary]) -> dict[str, bytes]:
    if not summaries:
        return {}
    return {
        "questions.csv": csv_bytes(
            ["question", "wording", "type", "answered", "unanswered", *Spread._fields],
            ([*one.column[:3], one.answered, one.cells[""], *one.spread] for one in summaries),
        ),
        "options.csv": csv_bytes(
            ["question", "code", "label", "count", "share"],
            ([one.column.name, *option] for one in summaries for option in one.options()),
        ),
    }


def question_blocks(summaries: Sequence[Summary]) -> list[Block]:
    pages: list[Block] = [
        Folded(step, [_grid(list(alike)) for _, alike in groupby(on_page, _layout)])
        for step, on_page in groupby(summaries, lambda summary: summary.step)
    ]
    lead = "Open a page to see how the included people answered. Shares are of those who answered."
    return [Text(lead), *pages] if pages else []


def _layout(summary: Summary) -> object:
    """Neighbours with the same layout share a table."""
    name, _, kind, codes = summary.column
    if summary.numeric:
        return dict(codes)
    return kind == "text" or name


def _grid(alike: Sequence[Summary]) -> Grid:
    first = alike[0]
    if first.column.type == "text":
        return Grid(
            "What people typed is only in the export.",
            ["Question", "Answered"],
            [[one.column.wording, f"{one.answered:,}"] for one in alike],
        )
    if not first.numeric:
        several = " Each could choose several." * (first.column.type == "list")
        return Grid(
            f"{first.column.name}: {first.answered:,} of {first.cells.total():,} answered.{several}",
            [first.column.wording, "People", "Share"],
            [[label, f"{count:,}", percent(share)] for _, label, count, share in first.options()],
        )
    points = [f"{code}: {label}" for code, label in first.column.codes.items()]
    statistics = ["Mean", "SD", "Median", *([] if points else ["Least", "Most"])]
    rows: list[list[Cell | str]] = [
        [
            one.column.wording,
            f"{one.answered:,}",
            *map(number, one.spread[: len(statistics)]),
            *(Cell(percent(share), f"{count:,}") for *_, count, share in one.options()),
        ]
        for one in alike
    ]
    caption = (
        "The share and number of people at each point, as answered."
        if points
        else "Numbers as typed."
    )
    return Grid(caption, ["Question", "Answered", *statistics, *points], rows)
