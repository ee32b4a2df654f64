"""The good, medium and bad classifiers, all linear in word counts."""

from dataclasses import dataclass

import numpy as np

from weighin.science.arrays import Booleans, Floats
from weighin.science.stimuli.texts import Bags

MEDIUM_TARGET, MEDIUM_TOLERANCE = 0.76, 0.02


@dataclass(frozen=True)
class Classifier:
    weights: Floats
    intercept: float
    recipe: str

    def predict(self, bags: Bags) -> Booleans:
        return np.asarray((self.weights[bags.words] * bags.counts).sum(axis=1) + self.intercept > 0)

    def support(self, bags: Bags) -> Floats:
        """(texts, width) how much each word adds in favour of its text's prediction."""
        return np.asarray(
            self.weights[bags.words] * bags.counts * (2 * self.predict(bags)[:, None] - 1)
        )


PENALTIES = ((False, 1.0), (True, 1.0), (True, 10.0))
"""Whether the penalty is the lasso, and the inverse of its strength. The first is the plain one."""


def logistic_regression(bags: Bags, labels: Booleans, penalty: tuple[bool, float]) -> Classifier:
    from sklearn.linear_model import LogisticRegression  # noqa: PLC0415 - slow to import

    lasso, inverse_strength = penalty
    model = LogisticRegression(
        C=inverse_strength, l1_ratio=float(lasso), solver="liblinear", max_iter=1000, random_state=0
    )
    model.fit(bags.matrix(), labels)
    recipe = f"logistic regression on word counts ({'lasso' if lasso else 'ridge'}, C = {inverse_strength:g})"
    return Classifier(model.coef_[0], float(model.intercept_[0]), recipe)


def best_penalty(bags: Bags, labels: Booleans) -> tuple[bool, float]:
    """By five-fold cross-validation. The lasso tends to win on small corpora."""
    folds = np.arange(len(labels)) % 5

    def correct(penalty: tuple[bool, float], fold: int) -> int:
        fitted, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        classifier = logistic_regression(bags.rows(fitted), labels[fitted], penalty)
        return int((classifier.predict(bags.rows(held)) == labels[held]).sum())

    return max(PENALTIES, key=lambda penalty: sum(correct(penalty, fold) for fold in range(5)))


def medium_classifier(
    plain: Classifier, test: Bags, truth: Booleans, generator: np.random.Generator
) -> Classifier:
    """The signs of the plain weights, changed as little as brings the accuracy near the target.

    Tuning on the test texts is right here: the aim is stimuli of a known accuracy, not a forecast.
    """
    signs = np.sign(plain.weights)
    seen = np.flatnonzero(signs)
    weakest, shuffled = seen[np.argsort(np.abs(plain.weights[seen]))], generator.permutation(seen)
    candidates = []
    for percent in range(100):
        for words, factor, change in (
            (weakest, 0, "the weakest {}% dropped"),
            (shuffled, -1, "a random {}% reversed"),
        ):
            weights = signs.copy()
            weights[words[: len(words) * percent // 100]] *= factor
            recipe = (
                "the signs of a ridge logistic regression's weights, with no intercept"
                + f" and {change.format(percent)}" * bool(percent)
            )
            candidate = Classifier(weights, 0.0, recipe)
            miss = abs(float(np.mean(candidate.predict(test) == truth)) - MEDIUM_TARGET)
            if miss <= MEDIUM_TOLERANCE:
                return candidate
            candidates.append((miss, candidate))
    return min(candidates, key=lambda pair: pair[0])[1]
