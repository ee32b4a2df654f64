"""Texts as bags of words, in arrays that pad every text to one width."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from weighin.science.arrays import Floats, Integers
from weighin.science.words import split_words


@dataclass(frozen=True)
class Bags:
    vocabulary: Sequence[str]
    words: Integers
    """(texts, width) each text's distinct words, as indices into the vocabulary."""
    counts: Floats
    """(texts, width) how often each occurs. Zero marks padding."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Bags":
        bags = [Counter(split_words(text)) for text in texts]
        index = {word: place for place, word in enumerate(sorted(set().union(*bags)))}
        words = np.zeros((len(bags), max(map(len, bags))), dtype=np.intp)
        counts = np.zeros(words.shape, dtype=np.float32)
        for row, bag in enumerate(bags):
            words[row, : len(bag)] = [index[word] for word in bag]
            counts[row, : len(bag)] = list(bag.values())
        return cls(list(index), words, counts)

    def rows(self, rows: Integers) -> "Bags":
        return Bags(self.vocabulary, self.words[rows], self.counts[rows])

    def matrix(self) -> "csr_matrix[np.float64]":
        rows, slots = np.nonzero(self.counts)
        entries: Any = (self.counts[rows, slots].astype(float), (rows, self.words[rows, slots]))
        return csr_matrix(entries, shape=(len(self.words), len(self.vocabulary)))

    def ranks(self, scores: Floats) -> Integers:
        """(texts, width) each word's place in its text by falling score, from 0. Padding is last."""
        order = np.argsort(np.where(self.counts > 0, -scores, np.inf), axis=1, kind="stable")
        return np.argsort(order, axis=1)

    def reduced(self, ranks: Integers, kept: int) -> "Bags":
        return Bags(self.vocabulary, self.words, self.counts * (ranks < kept))

    def present(self, row: int) -> list[str]:
        return [self.vocabulary[word] for word in self.words[row, self.counts[row] > 0]]
