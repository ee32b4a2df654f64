"""Puts together the report that compares conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, fields

from weighin.analysis.conditions import people as about_people
from weighin.analysis.conditions.measures import LEVEL, finding, measure_blocks
from weighin.analysis.conditions.outputs import (
    PROXY_COLUMNS,
    comparison_files,
    proxy_rows,
    reliance_files,
)
from weighin.analysis.conditions.sample import Sample
from weighin.analysis.document import (
    Block,
    Bullets,
    Cell,
    Folded,
    Grid,
    Origin,
    Report,
    Section,
    Text,
    json_bytes,
    versions,
)
from weighin.analysis.references import methods_blocks
from weighin.analysis.wording import between, counted, listed, number, people, words
from weighin.fieldwork.counts import Attrition
from weighin.science.reliance import CHANGES, Counts
from weighin.studies.materials import Note
from weighin.tables.writer import csv_bytes

MEANINGS = {
    "proxy_trust": "Of the system's errors, the share on which someone gave up a right label to follow it.",
    "agreement": "The share of all trials whose final label matches the advice.",
    "switch": "Of the trials that began in disagreement, the share changed to the advice.",
    "rair": "Relative AI reliance: when the person was wrong and the system right, the share changed.",
    "rsr": "Relative self-reliance: when the person was right and the system wrong, the share kept.",
}
CHANGE_HEADINGS = (
    "Person wrong, system right",
    "Person right, system wrong",
    "Both wrong",
    "Both right",
)


@dataclass(frozen=True)
class Background:
    """What is known beyond the measures. An uploaded file has little or none of it."""

    demographics: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    alphas: Mapping[str, tuple[float, int]] = field(default_factory=dict)
    attrition: Sequence[Attrition] = ()
    everyone: Sample | None = None


def conditions_report(sample: Sample, background: Background, origin: Origin) -> Report:
    measures = list(sample.measures.values())
    findings = [finding(sample, measure) for measure in measures if measure.featured]
    cautions = [note.text for note in background.notes if note.caution]
    if about_people.uneven_loss_p(background.attrition) < LEVEL:
        cautions.append("Some conditions lost more people than others. See the attrition below.")
    if background.everyone and (
        changed := about_people.changed_by_exclusions(sample, background.everyone)
    ):
        cautions.append(
            f"Which factors matter for {listed(changed)} depends on whether excluded people are kept."
        )
    lead = f"This covers {people(len(sample.participants))} in {counted(len(set(sample.condition)), 'condition')}."
    top: list[Block] = [
        Text(lead, "lead"),
        Bullets(findings),
        *(Text(text, "caution") for text in cautions),
    ]
    top += [Text(note.text, "small") for note in background.notes if not note.caution]

    def explained(name: str) -> list[Block]:
        blocks = list(measure_blocks(sample, sample.measures[name]))
        if name in MEANINGS:
            blocks.insert(1, Text(MEANINGS[name], "small"))
        if name in background.alphas:
            alpha, count = background.alphas[name]
            blocks.insert(
                1,
                Text(
                    f"Cronbach's α is {number(alpha)}, among the {people(count)} who answered every item.",
                    "small",
                ),
            )
        return blocks + ([_proxy_grid(sample)] if name == "proxy_trust" else [])

    def folded(*, rates: bool) -> list[Block]:
        chosen = [
            measure
            for measure in measures
            if not measure.featured and bool(measure.counts) == rates
        ]
        return [Folded(measure.title, explained(measure.name)) for measure in chosen]

    sections = [
        Section("Findings", top),
        *(
            Section(measure.title, explained(measure.name))
            for measure in measures
            if measure.featured
        ),
        Section("Changes of label", [_changes_grid(sample)] if sample.changes else []),
        Section("Reliance", [_rates_grid(sample), *folded(rates=True)] if sample.changes else []),
        Section("Subscales", folded(rates=False)),
        Section("Who took part", about_people.demographics_blocks(background.demographics)),
        *origin.sections(),
        Section("Attrition by condition", about_people.attrition_blocks(background.attrition)),
        Section(
            "Without exclusions",
            about_people.without_exclusions_blocks(sample, background.everyone)
            if background.everyone
            else [],
        ),
        Section("Methods", _methods(sample, background)),
    ]
    return Report(sections, _files(sample, background), [lead, *findings, *cautions])


def _files(sample: Sample, background: Background) -> dict[str, bytes]:
    files = (reliance_files(sample) if sample.changes else {}) | comparison_files(sample)
    if background.everyone:
        files |= comparison_files(background.everyone, "_without_exclusions")
    if background.attrition:
        files["attrition.csv"] = csv_bytes(
            [part.name for part in fields(Attrition)], map(astuple, background.attrition)
        )
    summary = {
        "participants": len(sample.participants),
        "factors": dict(sample.factors),
        "alpha": {
            name: {"value": alpha, "people": count}
            for name, (alpha, count) in background.alphas.items()
        },
        "notes": [note.text for note in background.notes],
        "versions": versions(),
    }
    return files | {"summary.json": json_bytes(summary)}


def _proxy_grid(sample: Sample) -> Grid:
    rows = [
        [label, *(str(value) if isinstance(value, int) else number(value) for value in row)]
        for label, row in zip(sample.labels, proxy_rows(sample), strict=True)
    ]
    caption = (
        "The counts behind proxy trust (the thesis's Table 9). The last two columns are among "
        "those who met an error."
    )
    return Grid(caption, ["Condition", *PROXY_COLUMNS.values()], rows)


def _rate_grid(caption: str, sample: Sample, columns: Mapping[str, Counts], decimals: int) -> Grid:
    pooled = [sample.pooled(counts) for counts in columns.values()]
    rows: list[list[Cell | str]] = [
        [
            label,
            *(
                Cell(
                    number(rate.value, decimals),
                    f"{rate.events}/{rate.chances}\n{between(rate.low, rate.high)}".strip(),
                )
                for rate in rates
            ),
        ]
        for label, *rates in zip(sample.labels, *pooled, strict=True)
    ]
    return Grid(
        f"{caption} Intervals are 95%, and allow for trials coming in people.",
        ["Condition", *columns],
        rows,
    )


def _changes_grid(sample: Sample) -> Grid:
    columns = {
        f"{heading}: {advice} advice, {truth} truth".replace("away", "away from"): sample.changes[
            advice, truth
        ]
        for heading, (advice, truth) in zip(CHANGE_HEADINGS, CHANGES, strict=True)
    }
    caption = (
        "Changes over opportunities, by how a trial began and where a change leads (the "
        "thesis's Tables 10 to 18)."
    )
    return _rate_grid(caption, sample, columns, 4)


def _rates_grid(sample: Sample) -> Grid:
    columns = {
        measure.title: measure.counts
        for measure in sample.measures.values()
        if measure.counts and not measure.featured
    }
    return _rate_grid(
        "Pooled rates. Open a measure below for its meaning and tests.", sample, columns, 3
    )


def _methods(sample: Sample, background: Background) -> list[Block]:
    scored = any(measure.counts is None for measure in sample.measures.values())
    design = " × ".join(f"{words(name)} ({len(levels)})" for name, levels in sample.factors.items())
    sentences = [
        f"We compared {people(len(sample.participants))} across {design}, between subjects."
    ]
    if background.alphas:
        sentences.append(
            "A scale's score is the mean of its answered items, after reversing; “no response” is missing."
        )
    if scored:
        sentences.append(
            "Scores were compared by Mann-Whitney tests, with Welch intervals and Hedges' g."
        )
    if sample.changes:
        sentences.append(
            "Reliance measures follow Papenmeier et al. 2019 where they appear there. Each "
            "person's own rate was the unit, "
            "and people with no opportunity were left out. Rates were compared by a beta-binomial score test, with "
            "Wilson intervals at the effective sample size and Cohen's h."
        )
    sentences.append(
        "P-values were corrected over each measure's pairs (Holm 1979), and not across measures. Main effects and "
        "interactions were tested on unweighted means, allowing unequal variances (Brunner et al. 1997)."
    )
    return methods_blocks([*sentences, *(note.text for note in background.notes)], seed=None)
