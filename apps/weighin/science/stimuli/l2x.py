"""Learning to Explain (Chen et al. 2018): a selector of the few words that carry a prediction.

It sees texts and the classifier's predictions, and nothing of the classifier's insides. A selector
scores the words, k relaxed draws make a soft mask, and a linear approximator must recover the
prediction from the masked text. Both learn together by Adam.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, softmax

from weighin.science.arrays import Booleans, Floats
from weighin.science.stimuli.texts import Bags

TEMPERATURE = 0.5
LEARNING_RATE = 0.05
STEPS, BATCH = 800, 256
WEIGHT_DECAY = 1e-4
DROPPED_WORDS = 0.3


def loss_and_gradient(
    parameters: Floats, bags: Bags, predictions: Booleans, noise: Floats
) -> tuple[float, Floats]:
    """`parameters` is the word scores, the approximator's weights, then its intercept.

    `noise` is Gumbel, as (draws, texts, width).
    """
    size = len(bags.vocabulary)
    scores, weights = parameters[bags.words], parameters[size + bags.words]
    draws = softmax(np.where(bags.counts > 0, (scores + noise) / TEMPERATURE, -np.inf), axis=2)
    mask = draws.max(axis=0)
    logits = (mask * weights * bags.counts).sum(axis=1) + parameters[-1]
    errors = (expit(logits) - predictions) / len(logits)
    per_word = errors[:, None] * bags.counts
    through_draws = (draws == mask) * draws * (per_word * weights)
    through_softmax = through_draws - draws * through_draws.sum(axis=2, keepdims=True)
    gradient = np.concatenate(
        [
            np.bincount(
                bags.words.ravel(), through_softmax.sum(axis=0).ravel() / TEMPERATURE, size
            ),
            np.bincount(bags.words.ravel(), (per_word * mask).ravel(), size),
            [errors.sum()],
        ]
    )
    return float(np.mean(np.logaddexp(0, logits) - logits * predictions)), gradient


def train_selector(
    bags: Bags, predict: Callable[[Bags], Booleans], kept: int, generator: np.random.Generator
) -> Floats:
    """(vocabulary,) scores. A text's explanation is its highest-scoring words."""
    parameters, momentum, spread = np.zeros((3, 2 * len(bags.vocabulary) + 1))
    for step in range(1, STEPS + 1):
        batch = bags.rows(generator.integers(len(bags.words), size=BATCH))
        # Asking about texts with words left out stops a small corpus from being learnt by heart.
        counts = batch.counts * (generator.random(batch.counts.shape) > DROPPED_WORDS)
        counts = np.where(counts.any(axis=1, keepdims=True), counts, batch.counts)
        batch = Bags(batch.vocabulary, batch.words, counts)
        noise = generator.gumbel(size=(kept, *batch.words.shape))
        gradient = loss_and_gradient(parameters, batch, predict(batch), noise)[1]
        gradient += WEIGHT_DECAY * parameters
        momentum += 0.1 * (gradient - momentum)
        spread += 0.001 * (gradient**2 - spread)
        scale = np.sqrt(spread / (1 - 0.999**step)) + 1e-8
        parameters -= LEARNING_RATE * momentum / (1 - 0.9**step) / scale
    return np.asarray(parameters[: len(bags.vocabulary)])
