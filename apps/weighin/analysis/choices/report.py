"""The sections of a choice report. Each gives its finding, then its figure, then its table."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np

from weighin.analysis.charts import bars_with_intervals
from weighin.analysis.choices.displays import bar_rows, lift_cell, lift_grid
from weighin.analysis.choices.findings import STABLE, findings
from weighin.analysis.choices.methods import methods
from weighin.analysis.choices.published import published_blocks
from weighin.analysis.document import Block, Bullets, Cell, Figure, Grid, Origin, Section, Text
from weighin.analysis.wording import (
    between,
    counted,
    listed,
    number,
    p_value,
    people,
    percent,
    percent_between,
    words,
)
from weighin.science.choices.analysis import TASKS_A_PERSON, ChoiceAnalysis
from weighin.science.choices.estimates import Estimate
from weighin.science.choices.lift import HIGH_MARK, LOW_MARK, Lift
from weighin.science.metrics import RAW_RATIOS


def sections(analysis: ChoiceAnalysis, origin: Origin, cautions: Sequence[str]) -> list[Section]:
    return [
        Section("Findings", findings(analysis, cautions)),
        Section("What people value", _tastes(analysis)),
        Section("Who is in each segment", _who(analysis)),
        Section("Averages and spreads", _population(analysis)),
        Section("What the tasks can tell apart", _design(analysis)),
        Section("Quality of the answers", _quality(analysis)),
        Section("How well it predicts", _prediction(analysis)),
        *origin.sections(),
        Section("The published method", published_blocks(analysis)),
        Section("Methods", methods(analysis)),
    ]


def _tastes(analysis: ChoiceAnalysis) -> list[Block]:
    choices, estimates, names = analysis.choices, analysis.estimates, analysis.segment_names
    means, shares = estimates.segment_means, estimates.segment_shares
    per_gap = Estimate(
        means.value * choices.scales, means.low * choices.scales, means.high * choices.scales
    )
    panels = [
        fill(f"{place + 1}. {name} ({percent(shares.value[place])})", 32)
        for place, name in enumerate(names)
    ]
    blocks: list[Block] = [
        Text(
            "A utility is the weight that someone gives an attribute. Here it is scaled to the "
            "typical gap between two alternatives, so the bars can be compared: at 1, such a gap "
            "lifts the chance of being chosen from 50% to 73%, and at 2 to 88%."
        ),
        Figure(
            "segments",
            "Mean utilities, with 95% intervals.",
            bars_with_intervals(
                bar_rows(panels if len(panels) > 1 else ["Everyone"], choices.attributes, per_gap),
                "Utility of a typical gap",
            ),
        ),
    ]
    if ratios := [words(name) for name in RAW_RATIOS if name in choices.attributes]:
        blocks.append(
            Text(
                f"A positive utility for {' or '.join(ratios)} means “more for the protected "
                "group”, not “fairer”: the ratio goes on rising past parity at 1.",
                "small",
            )
        )
    if analysis.segments == 1:
        return blocks
    rows: list[list[Cell | str]] = []
    for place, name in enumerate(names):
        members = estimates.segment == place
        certainty = estimates.membership[members, place].mean() if members.any() else np.nan
        rows.append(
            [
                f"{place + 1}. {name}",
                Cell(
                    percent(shares.value[place]),
                    percent_between(shares.low[place], shares.high[place]),
                ),
                f"{members.sum():,}",
                f"{(members & estimates.flagged).sum():,}",
                percent(certainty),
                number(analysis.stability[place]),
            ]
        )
    caption = (
        "People are counted in their most probable segment, and certainty is the mean of that "
        "probability. Stability runs from 0 to 1: it is how far a segment keeps its members when "
        f"the sample is redrawn. Treat one under {STABLE} with care."
    )
    header = ["Segment", "Share", "People", "Of whom random", "Certainty", "Stability"]
    return [*blocks, Grid(caption, header, rows)]


def _who(analysis: ChoiceAnalysis) -> list[Block]:
    if not analysis.lifts:
        return []
    if analysis.segments == 1:
        return [Text("With one population there are no segments to compare, so every lift is 1.")]

    def cell(lift: Lift) -> Cell:
        note = f"{between(lift.low, lift.high)}\n{p_value(lift.adjusted_p)}, n = {lift.count}"
        mark = "▲▼" if lift.supported else "△▽" * lift.beyond_marks
        return lift_cell(lift, note.strip("\n, "), mark=mark, strong=lift.supported)

    supported = sum(lift.supported for lift in analysis.lifts)
    caption = (
        "Lift, its 95% interval, the false-discovery-adjusted p, and the number of people. "
        f"▲ and ▼ mark supported differences. △ and ▽ mark lifts above {HIGH_MARK} or below "
        f"{LOW_MARK} that could be chance."
    )
    headings = [f"Segment {place + 1}" for place in range(analysis.segments)]
    return [
        Text(
            "A lift of 2 means that a group is twice as likely as all who answered that question to be in a "
            f"segment. The evidence supports {supported} of these {len(analysis.lifts)} as differing from 1."
        ),
        lift_grid(caption, headings, analysis.lifts, cell),
    ]


def _population(analysis: ChoiceAnalysis) -> list[Block]:
    mean, sd, pooled = (
        analysis.estimates.population_mean,
        analysis.estimates.population_sd,
        analysis.pooled,
    )

    def cell(value: float, low: float, high: float) -> Cell:
        return Cell(number(value, None), between(low, high, None))

    rows: list[list[Cell | str]] = [
        [
            words(name),
            cell(mean.value[place], mean.low[place], mean.high[place]),
            cell(sd.value[place], sd.low[place], sd.high[place]),
            *([cell(pooled.coefficients[place], *pooled.intervals[:, place])] if pooled else []),
            number(analysis.choices.scales[place], None),
        ]
        for place, name in enumerate(analysis.choices.attributes)
    ]
    text = (
        "The mean and the spread describe the utilities of those who did not answer at random. "
        + (
            "The pooled logit treats everybody as one person, which tends to pull it towards zero."
            if pooled
            else "There is no pooled logit, because each person's tasks follow their own tastes, as "
            "adaptive ones do, and on such tasks it can give a utility the wrong sign."
        )
    )
    if len(analysis.choices.participants) == 1:
        text = "One person shows no spread, and the mean is simply their own estimate."
    if pooled and np.isnan(pooled.coefficients).any():
        places = np.flatnonzero(np.isnan(pooled.coefficients))
        endless = [words(analysis.choices.attributes[place]) for place in places]
        text += f" There is no finite pooled estimate for {listed(endless)}: no choice contradicts an ever larger one."
    if np.median(analysis.choices.task_counts) < TASKS_A_PERSON:
        text += " With so few tasks a person, the spreads rest more on the prior than on the data."
    header = ["Attribute", "Mean", "Spread (SD)", *["Pooled logit"] * bool(pooled), "Typical gap"]
    return [
        Text(text),
        Grid("Utilities per unit of each input column, with 95% intervals.", header, rows),
    ]


def _design(analysis: ChoiceAnalysis) -> list[Block]:
    entangled = analysis.identification.entangled
    rare: list[Block] = [
        Text(f"“{words(name)}” differs in very few tasks, so little is known of it.")
        for name in analysis.identification.rare
    ]
    if not entangled:
        return rare or [
            Text("Each fitted attribute varies freely enough to be told from the others.")
        ]
    return [
        *rare,
        Text(
            "Some attributes move together in these tasks, so weight on one is hard to tell from "
            "weight on the others. Read them as a group. The intervals allow for this."
        ),
        Bullets(
            [
                f"“{words(found.attribute)}” is {percent(min(found.explained, 0.99))} predictable "
                f"from the others, mainly {listed([words(name) for name in found.partners])}."
                for found in entangled
            ]
        ),
    ]


def _quality(analysis: ChoiceAnalysis) -> list[Block]:
    side, again = analysis.responding.first_side, analysis.responding.consistency
    flagged, total = int(analysis.estimates.flagged.sum()), len(analysis.choices.participants)
    set_aside = int(analysis.responding.set_aside.sum())
    leaning = "a real lean to one side" if side.low > 0.5 or side.high < 0.5 else "no clear lean"
    interval = percent_between(side.low, side.high)
    points = [
        f"Random answering: {flagged:,} of {people(total)} flagged as more likely random than not.",
        f"Left or right: the first (left) alternative was chosen {percent(side.value)} of the time"
        + (f" (95% interval {interval}), which is {leaning}." if interval else "."),
        f"Straight-lining: {people(int(analysis.responding.straight_liner.sum()))} kept to one "
        "side far more than chance allows."
        + f" {set_aside:,} of them count as random and were left out of the hierarchical fit."
        * bool(set_aside),
        f"Consistency: {counted(again.chances, 'task')} repeated the attribute values of an earlier "
        f"one, and {percent(again.value)} got the same answer. Coin flips would give 50%."
        if again.chances
        else "Consistency: no task was repeated.",
    ]
    return [Bullets(points)]


def _prediction(analysis: ChoiceAnalysis) -> list[Block]:
    held = analysis.hold_out
    if held is None:
        return [Text("Nobody answered enough tasks for some to be held out.")]
    scores = {
        "This analysis": held.hierarchical,
        "Pooled logit": held.pooled,
        "Published method": held.published,
    }
    rows = [
        [name, percent(score.hit_rate), number(score.log_loss, 3)]
        for name, score in scores.items()
        if score
    ]
    return [
        Text(
            f"Each method was fitted again without people's last two tasks, then predicted those "
            f"{held.tasks:,} choices. This analysis got {percent(held.hierarchical.hit_rate)} right."
        ),
        Grid(
            "A lower log-loss is better. It punishes confident mistakes.",
            ["Method", "Predicted right", "Log-loss"],
            [*rows, ["Coin flips", "50%", "0.693"]],
        ),
    ]
