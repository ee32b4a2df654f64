"""The files and the report of a stimulus build."""

import json
from collections.abc import Iterator

import numpy as np

from weighin.analysis.document import (
    Block,
    Cell,
    Folded,
    Grid,
    Report,
    Section,
    Text,
    json_bytes,
    versions,
)
from weighin.analysis.references import methods_blocks
from weighin.analysis.stimuli.corpus import Corpus
from weighin.analysis.wording import listed, number, percent
from weighin.science.stimuli.build import (
    EVALUATED_SIZES,
    HIGHLIGHTED_WORDS,
    KINDS,
    Stimuli,
    build_stimuli,
)
from weighin.science.stimuli.subsets import CANDIDATES
from weighin.science.words import mark_words, pieces, text_id
from weighin.science.work import Progress
from weighin.tables.writer import csv_bytes

STIMULI_FILE = "stimuli.csv"
USUAL_ACCURACY = {"good": (0.93, 1), "medium": (0.72, 0.8), "bad": (0, 0.07)}
LEAST_FIDELITY = 0.95
SHOWN = EVALUATED_SIZES.index(HIGHLIGHTED_WORDS)


def run_stimuli(corpus: Corpus, seed: int, progress: Progress) -> Report:
    stimuli = build_stimuli(corpus.texts, corpus.labels, seed, progress)
    systems = stimuli.systems
    faithful, placebic = np.array([system.fidelity[:, SHOWN] for system in systems]).T
    lead = (
        f"The {listed([system.name for system in systems])} classifiers are right on "
        f"{listed([percent(system.accuracy) for system in systems])} of {len(stimuli.texts):,} test texts. "
        f"Four faithful words reproduce {listed([percent(share) for share in faithful])} of "
        "their predictions, and four "
        f"placebic ones {listed([percent(share) for share in placebic])}."
    )
    as_shown = [
        percent((system.predictions == stimuli.truth)[stimuli.subsets].mean()) for system in systems
    ]
    cautions = [
        f"The {system.name} classifier is outside its usual range of {low:.0%} to "
        f"{high:.0%}. A larger or easier corpus would help."
        for system, (low, high) in zip(systems, USUAL_ACCURACY.values(), strict=True)
        if not low <= system.accuracy <= high
    ]
    if faithful.min() < LEAST_FIDELITY:
        cautions.append("Four words are too few to explain these classifiers faithfully.")
    sections = [
        Section(
            "Findings",
            [
                Text(lead, "lead"),
                *(Text(text, "caution") for text in cautions),
                Text(
                    f"In the subsets that participants see, they are right on {listed(as_shown)}."
                ),
                Text(corpus.source),
            ],
        ),
        *_evaluations(stimuli),
        Section("Preview", list(_preview(stimuli, corpus))),
        Section("Methods", _methods(stimuli)),
    ]
    return Report(sections, _files(stimuli, corpus), [lead, *cautions])


def _subset_fidelity(stimuli: Stimuli) -> list[list[float]]:
    """A row per subset, and a column per system and kind."""
    return [
        [float(kept[rows].mean()) for system in stimuli.systems for kept in system.reproduced]
        for rows in stimuli.subsets
    ]


def _evaluations(stimuli: Stimuli) -> list[Section]:
    header = [f"{system.name.title()}, {kind}" for system in stimuli.systems for kind in KINDS]

    def by_size(part: str, caption: str) -> Grid:
        values = np.vstack([getattr(system, part) for system in stimuli.systems]).T
        rows = [
            [str(size or "All"), *(number(value, 4) for value in row)]
            for size, row in zip(EVALUATED_SIZES, values, strict=True)
        ]
        return Grid(caption, ["Words kept", *header], rows)

    shares = _subset_fidelity(stimuli)
    rows = [
        [str(place), *(number(value, 4) for value in row)] for place, row in enumerate(shares, 1)
    ]
    rows.append(["Mean", *(number(value, 4) for value in np.mean(shares, axis=0))])
    return [
        Section(
            "Accuracy on reduced texts",
            [
                by_size(
                    "reduced_accuracy",
                    "The share right when each test text is cut down to its explanation's "
                    "words (the thesis's Table 4).",
                )
            ],
        ),
        Section(
            "Reproducing the predictions",
            [
                by_size(
                    "fidelity",
                    "The share of reduced texts that get the same prediction as the whole text (Table 5).",
                )
            ],
        ),
        Section(
            "Within each subset",
            [
                Grid(
                    "The same share with four words, for the texts that participants see (Table 6).",
                    ["Subset", *header],
                    rows,
                )
            ],
        ),
    ]


def _preview(stimuli: Stimuli, corpus: Corpus) -> Iterator[Block]:
    yield Text(
        "The texts as participants will see them. Depending on the corpus, they may be offensive."
    )
    header = [
        "Truth",
        *(f"{system.name.title()}, faithful" for system in stimuli.systems),
        "Placebic",
    ]
    for place, rows in enumerate(stimuli.subsets, 1):
        grid: list[list[Cell | str]] = []
        for row in rows:
            text = stimuli.texts[row]
            columns = [
                (system.highlighted[0], f"Verdict: {corpus.names[int(system.predictions[row])]}")
                for system in stimuli.systems
            ]
            columns.append((stimuli.systems[0].highlighted[1], ""))
            cells = [
                Cell("", note, "words", pieces(text, mark_words(text, bags.present(row))))
                for bags, note in columns
            ]
            grid.append([corpus.names[int(stimuli.truth[row])], *cells])
        yield Folded(
            f"Subset {place}",
            [
                Grid(
                    f"Subset {place}, with a summed divergence of {stimuli.divergences[place - 1]:.3f}.",
                    header,
                    grid,
                )
            ],
        )


def _methods(stimuli: Stimuli) -> list[Block]:
    sentences = [
        f"After cleaning and removing duplicates, equal numbers of each label were split into {stimuli.trained_on:,} "
        f"training and {len(stimuli.texts):,} test texts, following Papenmeier et al. 2019.",
        *(
            f"The {system.name} classifier is {system.recipe}, explained by {system.explainer}."
            for system in stimuli.systems
        ),
        "The L2X selector (Chen et al. 2018) learnt from the classifier's predictions "
        "alone. Placebic words were drawn uniformly.",
        f"Of {CANDIDATES} candidate subsets with the test set's class balance and "
        f"accuracies, the {len(stimuli.subsets)} "
        "whose highlighted words had the lowest summed Kullback–Leibler divergence from the test set's were kept, "
        "subject to their having the good classifier's share of errors between them.",
    ]
    return methods_blocks(sentences, stimuli.seed)


def _files(stimuli: Stimuli, corpus: Corpus) -> dict[str, bytes]:
    table = [
        [
            place,
            text_id(stimuli.texts[row]),
            system.name,
            stimuli.texts[row],
            corpus.names[int(stimuli.truth[row])],
            corpus.names[int(system.predictions[row])],
            *(json.dumps(bags.present(row), ensure_ascii=False) for bags in system.highlighted),
        ]
        for place, rows in enumerate(stimuli.subsets, 1)
        for row in rows
        for system in stimuli.systems
    ]
    table[0].append(corpus.source)
    evaluation = [
        [
            system.name,
            kind,
            size or "all",
            system.reduced_accuracy[at, column],
            system.fidelity[at, column],
        ]
        for system in stimuli.systems
        for at, kind in enumerate(KINDS)
        for column, size in enumerate(EVALUATED_SIZES)
    ]
    columns = [(system.name, kind) for system in stimuli.systems for kind in KINDS]
    by_subset = [
        [place, *key, share]
        for place, row in enumerate(_subset_fidelity(stimuli), 1)
        for key, share in zip(columns, row, strict=True)
    ]
    systems = {
        system.name: {
            "accuracy": system.accuracy,
            "recipe": system.recipe,
            "explainer": system.explainer,
            "fidelity": dict(zip(KINDS, system.fidelity[:, SHOWN].tolist(), strict=True)),
        }
        for system in stimuli.systems
    }
    summary = {
        "source": corpus.source,
        "labels": corpus.names,
        "training_texts": stimuli.trained_on,
        "test_texts": len(stimuli.texts),
    }
    header = [
        "subset",
        "item",
        "system",
        "text",
        "truth",
        "prediction",
        "highlights",
        "placebic",
        "source",
    ]
    return {
        STIMULI_FILE: csv_bytes(header, ([*row, None][: len(header)] for row in table)),
        "evaluation.csv": csv_bytes(
            ["system", "explanation", "words", "accuracy", "fidelity"], evaluation
        ),
        "subset_evaluation.csv": csv_bytes(
            ["subset", "system", "explanation", "fidelity"], by_subset
        ),
        "summary.json": json_bytes(
            summary
            | {
                "systems": systems,
                "divergences": stimuli.divergences.tolist(),
                "seed": stimuli.seed,
                "versions": versions(),
            }
        ),
    }
