"""The top of a choice report: what the data supports, in plain words."""

from collections.abc import Sequence
from math import log

from weighin.analysis.document import Block, Bullets, Text
from weighin.analysis.wording import counted, listed, p_value, people, percent, words
from weighin.science.choices.analysis import ChoiceAnalysis
from weighin.science.metrics import RAW_RATIOS

SMALL_SAMPLE = 200
STABLE = 0.75


def verdict(analysis: ChoiceAnalysis) -> str:
    count, found = len(analysis.choices.participants), analysis.search
    tasks = counted(len(analysis.choices.person), "choice")
    if analysis.signal == "absent":
        return (
            f"There is no signal: these {tasks} cannot be told from coin flips, allowing for a "
            f"lean to one side ({p_value(analysis.signal_p)}). No preference or segment should be read into them."
        )
    if analysis.signal == "unknown":
        return (
            f"There is too little data to tell: {tasks} by {people(count)} show no signal that "
            f"coin flips could not have given ({p_value(analysis.signal_p)})."
        )
    if count == 1:
        return (
            "These are one person's choices. They say nothing about a population or its segments."
        )
    if forced := analysis.forced_segments:
        beyond = " More were not tried." if found.supported == forced else ""
        return (
            f"You asked for {counted(forced, 'segment')}. Of the counts up to that, the evidence "
            f"supports {found.supported}.{beyond}"
        )
    if analysis.segments == 1:
        caveat = f" With {people(count)}, only large and sharply different ones could have shown."
        return "The evidence supports one population, with no separate segments." + caveat * (
            count < SMALL_SAMPLE
        )
    if not found.firm:
        return (
            f"The {people(count)} seem to fall into {analysis.segments} segments. The evidence is moderate: "
            "one population with a long tail of strong tastes can look the same."
        )
    return (
        f"The {people(count)} fall into {analysis.segments} segments, which want different things."
    )


def cautions(analysis: ChoiceAnalysis) -> list[str]:
    identification = analysis.identification
    notes = [
        f"“{name}” is constant: it never differs within a task, so it was left out."
        for name in identification.constant
    ]
    notes += [
        f"“{found.attribute}” is exactly collinear with {listed([f'“{name}”' for name in found.partners])}, "
        "so it was left out. Whatever weight people give it is counted there."
        for found in identification.redundant
    ]
    notes += [
        f"“{found.attribute}” has a gap of {found.gap:g} in a task of participant {found.participant}, "
        "far beyond the rest. Check for a typing error or a code for “missing”."
        for found in identification.extreme
    ]
    held = analysis.hold_out
    if analysis.signal == "present" and held and held.hierarchical.log_loss > log(2):
        notes.append(
            "The utilities predicted held-out choices no better than coin flips. Treat them with care."
        )
    if not analysis.estimates.converged:
        notes.append("The fit did not converge. Do not rely on the utilities or segments below.")
    return notes


def findings(analysis: ChoiceAnalysis, notes: Sequence[str]) -> list[Block]:
    blocks: list[Block] = [Text(verdict(analysis), "lead")]
    blocks += [Text(note, "caution") for note in notes]
    if analysis.signal != "present":
        return blocks
    estimates, names = analysis.estimates, analysis.segment_names
    points = []
    for place, name in enumerate(names):
        taste = name[0].lower() + name[1:]
        taste = f"shows {taste}" if taste.startswith("no clear") else f"looks most for {taste}"
        if any(f"{words(ratio)} ratio" in taste for ratio in RAW_RATIOS):
            taste += " (a higher ratio is more for the protected group, which need not be fairer)"
        if analysis.segments == 1:
            who = "This person" if len(estimates.random) == 1 else "The average person"
            points.append(f"{who} {taste}.")
        else:
            doubt = " Its membership is unstable." * bool(analysis.stability[place] < STABLE)
            share = percent(estimates.segment_shares.value[place])
            points.append(f"Segment {place + 1}, about {share} of people, {taste}.{doubt}")
    if flagged := int(estimates.flagged.sum()):
        points.append(
            f"{people(flagged)} probably answered at random, and did not shape these results."
        )
    if analysis.segments > 1 and analysis.lifts:
        supported = sorted(
            (cell for cell in analysis.lifts if cell.supported and cell.lift > 1),
            key=lambda cell: cell.adjusted_p,
        )
        points += [
            f"People whose {words(cell.attribute)} is “{cell.value}” are {cell.lift:.1f} times as "
            f"likely as all who answered that question to be in segment {cell.segment + 1}."
            for cell in supported[:3]
        ]
        if not any(cell.supported for cell in analysis.lifts):
            points.append("No group is reliably over- or under-represented in any segment.")
    return [*blocks, Bullets(points)]
