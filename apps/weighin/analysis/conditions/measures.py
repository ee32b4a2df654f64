"""The report's section on one measure: finding, figure, tables, then the pairwise matrices."""

from collections.abc import Iterator
from math import isfinite

from django.utils.text import slugify

from weighin.analysis.conditions.figures import (
    MAX_MATRIX_CONDITIONS,
    matrices,
    means_chart,
    ordered_by,
    stars,
)
from weighin.analysis.conditions.sample import Measure, Sample
from weighin.analysis.document import Block, Cell, Figure, Folded, Grid, Text
from weighin.analysis.wording import between, counted, listed, number, p_value, words
from weighin.science.comparisons.analysis import MAX_PAIRED_CONDITIONS

LEVEL = 0.05
VIEWS = {"Holm-corrected": "holm_p", "Uncorrected": "p_value"}


def finding(sample: Sample, measure: Measure) -> str:
    comparison = measure.comparison
    groups = list(zip(comparison.groups, sample.labels, strict=True))
    known = [
        (group.mean, f"{label} ({number(group.mean)}, n = {group.people})")
        for group, label in groups
        if group.people
    ]
    if not known:
        return f"{measure.title}: nobody has a value."
    if len(known) == 1:
        where = f" It has values only in {known[0][1]}." * (len(groups) > 1)
        return f"{measure.title} averages {number(known[0][0])}.{where}"
    tested = [pair for pair in comparison.pairs if isfinite(pair.holm_p)]
    if not tested and not comparison.effects:
        return f"{measure.title}: there are too few people in each condition to compare them."
    gap = ""
    if thin := [label for group, label in groups if group.people < 2]:
        named = listed(thin) if len(thin) <= 4 else f"{len(thin)} conditions"
        gap = f" Under two people have a value in {named}, so those pairs and the factorial test are left out."
    effects = [
        " × ".join(map(words, effect.factors))
        for effect in comparison.effects
        if effect.p_value < LEVEL
    ]
    starred = sum(pair.holm_p < LEVEL for pair in tested)
    if not effects and not starred:
        return f"{measure.title} shows no reliable difference between the conditions.{gap}"
    claim = (
        f"depends on {listed(effects)}"
        if effects and len(sample.factors) > 1
        else "differs between conditions"
    )
    pairs = (
        f" After correction, {starred} of {counted(len(tested), 'pair')} differ{'s' * (starred == 1)}."
        * bool(tested)
    )
    return f"{measure.title} {claim}. It is highest in {max(known)[1]} and lowest in {min(known)[1]}.{pairs}{gap}"


def measure_blocks(sample: Sample, measure: Measure) -> Iterator[Block]:
    yield Text(finding(sample, measure))
    comparison, count = measure.comparison, len(sample.conditions)
    if not any(group.people for group in comparison.groups):
        return
    # The number keeps apart two names that differ only in letters a file name cannot hold.
    name = slugify(measure.name)[:60]
    name = (
        name if name == measure.name else f"{name}-{list(sample.measures).index(measure.name) + 1}"
    )
    if measure.featured and 1 < count <= MAX_PAIRED_CONDITIONS:
        yield Figure(
            f"{name}_means",
            f"{measure.title}: means with 95% intervals.",
            means_chart(sample, measure),
        )
    yield _means(sample, measure)
    if comparison.effects:
        yield _effects(measure)
    if comparison.pairs and count <= MAX_MATRIX_CONDITIONS and (measure.featured or measure.counts):
        factors = list(sample.factors)[: 2 if measure.featured else 1]
        for place, factor in enumerate(factors):
            caption = (
                f"{measure.title}, row minus column, ordered by {words(factor)}. Blue is "
                "positive and orange negative. * p < 0.05, ** p < 0.01."
            )
            chart = matrices(sample, measure, ordered_by(sample, factor), VIEWS)
            figure = Figure(f"{name}_matrix_{place + 1}", caption, chart)
            yield Folded(f"The same, ordered by {words(factor)}", [figure]) if place else figure
        if measure.featured and measure.counts:
            chart = matrices(
                sample, measure, range(count), {"Mann-Whitney, uncorrected": "mann_whitney_p"}
            )
            caption = (
                "For replication only: the test that the thesis is assumed to have used. When conditions give "
                "different numbers of opportunities, it stars pairs whose true rates are equal."
            )
            yield Folded("As in the thesis", [Figure(f"{name}_matrix_published", caption, chart)])
    if comparison.pairs:
        yield Folded("Every pair, with its effect size", [_pairs(sample, measure)])
    elif count > MAX_PAIRED_CONDITIONS:
        yield Text(
            f"Pairs are not compared among more than {MAX_PAIRED_CONDITIONS} conditions.", "small"
        )


def _means(sample: Sample, measure: Measure) -> Grid:
    rows: list[list[Cell | str]] = [
        [
            label,
            str(group.people),
            Cell(number(group.mean, 3), between(group.low, group.high, 3)),
            number(group.sd(), 3),
            number(group.sd(ddof=0), 3),
        ]
        for label, group in zip(sample.labels, measure.comparison.groups, strict=True)
    ]
    header = ["Condition", "People", "Mean", "SD", "Population SD"]
    caption = (
        f"{measure.title}, with 95% intervals. The population SD divides by n, as the thesis does."
    )
    if measure.counts:
        header.append("Pooled")
        for row, rate in zip(rows, sample.pooled(measure.counts), strict=True):
            row.append(
                Cell(
                    f"{number(rate.value, 3)} ({rate.events}/{rate.chances})",
                    between(rate.low, rate.high, 3),
                )
            )
        caption = (
            f"{measure.title}, with 95% intervals. The mean is of people's own rates, leaving out anyone with no "
            "opportunity; it is what the tests compare. Pooled is all events over all opportunities."
        )
    return Grid(caption, header, rows)


def _effects(measure: Measure) -> Grid:
    rows: list[list[Cell | str]] = [
        [
            " × ".join(map(words, effect.factors)),
            Cell(number(effect.f), f"df {effect.numerator_df:.1f}, {effect.denominator_df:.1f}"),
            p_value(effect.p_value),
            Cell(number(effect.partial_eta_squared), between(effect.low, effect.high)),
        ]
        for effect in measure.comparison.effects
    ]
    return Grid(
        f"{measure.title}: the factorial test. Partial η² is the effect's size, from 0 to 1.",
        ["Effect", "F", "p", "Partial η²"],
        rows,
    )


def _pairs(sample: Sample, measure: Measure) -> Grid:
    labels = sample.labels
    rows: list[list[Cell | str]] = [
        [
            f"{labels[pair.first]} minus {labels[pair.second]}",
            Cell(number(pair.difference), between(pair.low, pair.high)),
            Cell(number(pair.effect), between(pair.effect_low, pair.effect_high)),
            f"{p_value(pair.holm_p)} {stars(pair.holm_p)}",
            p_value(pair.p_value),
        ]
        for pair in measure.comparison.pairs
    ]
    header = ["Pair", "Difference", "Cohen's h" if measure.counts else "Hedges' g", *VIEWS]
    return Grid(
        f"{measure.title}, pair by pair. The 95% intervals are not corrected.", header, rows
    )
