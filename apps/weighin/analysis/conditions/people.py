"""The report's sections on who took part, who was lost, and what excluding them changes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np
from scipy.special import chdtrc

from weighin.analysis.conditions.measures import LEVEL, finding
from weighin.analysis.conditions.sample import Sample
from weighin.analysis.document import Block, Bullets, Cell, Grid, Text
from weighin.analysis.wording import listed, number, p_value, percent, words
from weighin.fieldwork.counts import Attrition

MOST_CATEGORIES = 12
LEAST_EXPECTED = 3


def demographics_blocks(attributes: Mapping[str, Sequence[str | None]]) -> list[Block]:
    rows = []
    for name, values in attributes.items():
        given = [value for value in values if value is not None]
        try:
            numbers = np.array(given, dtype=float)
        except ValueError:
            numbers = np.empty(0)
        if len(set(numbers)) > 2 and np.isfinite(numbers).all():
            rows.append(
                [
                    words(name),
                    f"{len(given):,}",
                    f"mean {number(numbers.mean(), 1)}, SD {number(numbers.std(ddof=1), 1)}",
                ]
            )
            continue
        counts = sorted(Counter(given).items(), key=lambda pair: (-pair[1], pair[0]))
        others = [("other answers", sum(count for _, count in counts[MOST_CATEGORIES:]))]
        for value, count in (
            counts[:MOST_CATEGORIES] + others + [("no answer", len(values) - len(given))]
        ):
            rows += [
                [f"{words(name)}: {value}", f"{count:,}", percent(count / len(values))]
            ] * bool(count)
    return [
        Grid("The people in this analysis.", ["Attribute", "People", "Share or mean"], rows)
    ] * bool(rows)


def uneven_loss_p(rows: Sequence[Attrition]) -> float:
    """Pearson's test that every condition keeps the same share. NaN if too few are lost or kept."""
    table = np.array(
        [[row.included, row.left + row.excluded] for row in rows if row.assigned > row.in_progress]
    )
    if len(table) < 2 or table.mean(axis=0).min() < LEAST_EXPECTED:
        return np.nan
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(chdtrc(len(table) - 1, ((table - expected) ** 2 / expected).sum()))


def attrition_blocks(rows: Sequence[Attrition]) -> list[Block]:
    if not rows:
        return []
    p = uneven_loss_p(rows)
    text = (
        f"There is no clear sign that some conditions lost more people than others ({p_value(p)})."
    )
    if p < LEVEL:
        text = f"Some conditions lost more people than others ({p_value(p)}), which can bias the comparisons."
    header = ["Condition", "Assigned", "In progress", "Dropped out", "Excluded", "Included"]
    grid = Grid(
        "Dropping out covers abandoning, withdrawing and being screened out.",
        header,
        [list(map(str, astuple(row))) for row in rows],
    )
    return [grid] if np.isnan(p) else [Text(text, "caution" if p < LEVEL else ""), grid]


def changed_by_exclusions(included: Sample, everyone: Sample) -> list[str]:
    """Titles of the featured measures whose factorial conclusions differ between the two samples."""

    def conclusions(sample: Sample, name: str) -> set[tuple[str, ...]]:
        return {
            effect.factors
            for effect in sample.measures[name].comparison.effects
            if effect.p_value < LEVEL
        }

    featured = [
        measure
        for measure in included.measures.values()
        if measure.featured and measure.name in everyone.measures
    ]
    return [
        measure.title
        for measure in featured
        if conclusions(included, measure.name) != conclusions(everyone, measure.name)
    ]


def without_exclusions_blocks(included: Sample, everyone: Sample) -> list[Block]:
    measures = [measure for measure in everyone.measures.values() if measure.featured]
    changed = changed_by_exclusions(included, everyone)
    rows: list[list[Cell | str]] = [
        [
            label,
            *(
                Cell(number(group.mean, 3), f"n = {group.people}")
                for group in (measure.comparison.groups[place] for measure in measures)
            ),
        ]
        for place, label in enumerate(everyone.labels)
    ]
    return [
        Text(
            "A check that comes after the treatment can be affected by it, so excluding on it can bias the "
            "comparisons. Here everyone who gave an answer and did not withdraw is kept. "
            + (
                f"That changes which factors matter for {listed(changed)}."
                if changed
                else "The same factors matter as above."
            )
        ),
        Bullets([finding(everyone, measure) for measure in measures]),
        Grid(
            "Means without exclusions. The files ending in _without_exclusions have every test.",
            ["Condition", *(measure.title for measure in measures)],
            rows,
        ),
    ]
