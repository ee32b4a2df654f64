"""From labelled texts to the stimuli of an explanation study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from weighin.errors import InputError
from weighin.science.arrays import Booleans, Floats, Integers
from weighin.science.stimuli.classifiers import (
    PENALTIES,
    Classifier,
    best_penalty,
    logistic_regression,
    medium_classifier,
)
from weighin.science.stimuli.l2x import train_selector
from weighin.science.stimuli.subsets import divergences, draw_candidates, lowest_divergence
from weighin.science.stimuli.texts import Bags
from weighin.science.words import split_words
from weighin.science.work import Progress, ignore_progress

HIGHLIGHTED_WORDS = 4
SUBSETS, SUBSET_SIZE = 10, 15
TEST_SHARE = 0.2
MIN_TEXTS_A_LABEL = 50
MAX_TEXTS_A_LABEL = 25_000
MAX_WORDS = 100
EVALUATED_SIZES = (1, 2, 3, 4, 5, 6, None)
"""Words kept in the evaluations. None keeps all."""
KINDS = ("faithful", "placebic")


@dataclass(frozen=True)
class System:
    """One classifier on the test texts. Arrays by kind follow `KINDS`."""

    name: str
    recipe: str
    explainer: str
    predictions: Booleans
    accuracy: float
    highlighted: tuple[Bags, Bags]
    reduced_accuracy: Floats
    """(kinds, sizes) against the truth, with each text cut down to its top words."""
    fidelity: Floats
    """(kinds, sizes) against the classifier's own prediction for the whole text."""
    reproduced: Booleans
    """(kinds, texts) whether the highlighted words alone give the same prediction."""


@dataclass(frozen=True)
class Stimuli:
    trained_on: int
    texts: list[str]
    """The test texts, which every array indexes."""
    truth: Booleans
    systems: list[System]
    subsets: Integers
    """(subsets, size), from the lowest divergence."""
    divergences: Floats
    seed: int


def _split(
    texts: Sequence[str], labels: Sequence[bool], generator: np.random.Generator
) -> tuple[list[str], Booleans, Booleans]:
    """Equally many distinct texts of each label, their labels, and which are held for testing."""
    # Copies would put one text on both sides of the split. Those whose labels disagree are dropped.
    copies: dict[tuple[str, ...], list[tuple[str, bool]]] = {}
    for text, label in sorted(zip(texts, labels, strict=True)):
        if 0 < len(words := split_words(text)) <= MAX_WORDS:
            copies.setdefault(tuple(words), []).append((text, label))
    classes = [
        [same[0][0] for same in copies.values() if {label for _, label in same} == {wanted}]
        for wanted in (False, True)
    ]
    count = min(*map(len, classes), MAX_TEXTS_A_LABEL)
    if count < MIN_TEXTS_A_LABEL:
        raise InputError(
            f"One label has only {count} different texts of 1 to {MAX_WORDS} words. "
            f"Each needs at least {MIN_TEXTS_A_LABEL}."
        )
    chosen = [group[row] for group in classes for row in generator.permutation(len(group))[:count]]
    return (
        chosen,
        np.repeat([False, True], count),
        np.tile(np.arange(count) < round(count * TEST_SHARE), 2),
    )


def build_stimuli(
    texts: Sequence[str],
    labels: Sequence[bool],
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> Stimuli:
    """`texts` should be cleaned already. The result does not depend on their order."""
    generator = np.random.default_rng(seed)
    chosen, targets, is_test = _split(texts, labels, generator)
    bags = Bags.of(chosen)
    train, test = bags.rows(np.flatnonzero(~is_test)), bags.rows(np.flatnonzero(is_test))
    truth = targets[is_test]
    # In a text this short every word is highlighted, so faithful and placebic would look the same.
    eligible = np.flatnonzero((test.counts > 0).sum(axis=1) > HIGHLIGHTED_WORDS)
    if len(eligible) < SUBSET_SIZE + 2:
        raise InputError(
            f"Only {len(eligible)} test texts have over {HIGHLIGHTED_WORDS} words. Add longer texts."
        )

    progress(0.2, "Training the classifiers")
    known = targets[~is_test]
    penalty, plain = best_penalty(train, known), logistic_regression(train, known, PENALTIES[0])
    good = logistic_regression(train, known, penalty)
    bad = replace(
        logistic_regression(train, ~known, penalty),
        recipe="the good one's model, trained on reversed labels",
    )
    medium = medium_classifier(plain, test, truth, generator)
    placebic = test.ranks(generator.random(test.words.shape))
    systems = []
    scores: Floats
    for place, (name, classifier) in enumerate(
        {"good": good, "medium": medium, "bad": bad}.items()
    ):
        progress(0.3 + place / 5, f"Explaining the {name} classifier")
        if classifier is medium:
            # Its weights are all one size, so the original sizes break the ties.
            scores = medium.support(test) * (1 + 1e-3 * np.abs(plain.weights[test.words]))
        else:
            scores = train_selector(train, classifier.predict, HIGHLIGHTED_WORDS, generator)[
                test.words
            ]
        explainer = "coefficients" if classifier is medium else "L2X"
        systems.append(
            _evaluate(name, classifier, explainer, test, truth, (test.ranks(scores), placebic))
        )

    progress(0.9, "Choosing the subsets")
    traits = np.column_stack([truth, *(system.predictions == truth for system in systems)])
    candidates = draw_candidates(traits, eligible, SUBSET_SIZE, generator)
    totals = divergences(candidates, [system.highlighted[0] for system in systems])
    best = lowest_divergence(candidates, totals, systems[0].predictions != truth, SUBSETS)
    held = [text for text, tested in zip(chosen, is_test, strict=True) if tested]
    return Stimuli(len(train.words), held, truth, systems, candidates[best], totals[best], seed)


def _evaluate(
    name: str,
    classifier: Classifier,
    explainer: str,
    test: Bags,
    truth: Booleans,
    ranks: tuple[Integers, Integers],
) -> System:
    predictions = classifier.predict(test)
    reduced = np.array(
        [
            [classifier.predict(test.reduced(order, size or MAX_WORDS)) for size in EVALUATED_SIZES]
            for order in ranks
        ]
    )
    return System(
        name=name,
        recipe=classifier.recipe,
        explainer=explainer,
        predictions=predictions,
        accuracy=float(np.mean(predictions == truth)),
        highlighted=(
            test.reduced(ranks[0], HIGHLIGHTED_WORDS),
            test.reduced(ranks[1], HIGHLIGHTED_WORDS),
        ),
        reduced_accuracy=(reduced == truth).mean(axis=2),
        fidelity=(reduced == predictions).mean(axis=2),
        reproduced=reduced[:, EVALUATED_SIZES.index(HIGHLIGHTED_WORDS)] == predictions,
    )
