"""Pairwise choices, in the one form that every method here takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from weighin.science.arrays import Booleans, Floats, Integers, number_people

# Tasks handled at once. A block's working arrays stay near the size of the processor's cache.
BLOCK_TASKS = 20_000
OUTLIER_CAP = 4
"""Times the upper quartile of the gaps that are not zero."""


@dataclass(frozen=True)
class Choices:
    """One row per task, grouped by person and in the order of each person's tasks."""

    participants: tuple[str, ...]
    attributes: tuple[str, ...]
    person: Integers
    """(tasks,) index into `participants`, ascending."""
    differences: Floats
    """(tasks, attributes) the chosen alternative minus the other."""
    chose_first: Booleans
    repeat_of: Integers
    """(tasks,) the row where this person last saw the same two alternatives, or -1."""

    @classmethod
    def from_pairs(
        cls,
        participant: Sequence[Any],
        first: ArrayLike,
        second: ArrayLike,
        chose_first: ArrayLike,
        attributes: Sequence[str],
    ) -> "Choices":
        """Build from one entry per task. `first` and `second` are (tasks, attributes)."""
        left, right = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
        picked = np.asarray(chose_first, dtype=bool)
        shape = (len(participant), len(attributes))
        if not all(shape) or left.shape != shape or right.shape != shape:
            raise ValueError(f"first and second must have a row per task and shape {shape}.")
        if picked.shape != shape[:1]:
            raise ValueError("chose_first must have one entry per task.")
        if not (np.isfinite(left).all() and np.isfinite(right).all()):
            raise ValueError("Attribute values must be finite numbers.")
        ids, person = number_people(participant)
        order = np.argsort(person, kind="stable")
        differences = left - right
        differences[~picked] *= -1
        repeat_of = _find_repeats(person[order], _hash_rows(left)[order], _hash_rows(right)[order])
        return cls(
            tuple(ids),
            tuple(attributes),
            person[order],
            differences[order],
            picked[order],
            repeat_of,
        )

    @cached_property
    def task_counts(self) -> Integers:
        return np.bincount(self.person, minlength=len(self.participants))

    @cached_property
    def scales(self) -> Floats:
        """Each attribute's typical gap: its root mean square difference, with outliers capped."""
        scales = np.zeros(len(self.attributes))
        for place, sizes in enumerate(map(np.abs, self.differences.T)):
            if sizes.any():
                cap = OUTLIER_CAP * np.quantile(sizes[sizes > 0], 0.75)
                scales[place] = np.sqrt(np.mean(np.minimum(sizes, cap) ** 2))
        return scales

    @cached_property
    def correlations(self) -> Floats:
        """How the attributes' differences move together. Needs every scale above zero."""
        scaled = self.bounded()
        products = scaled.T @ scaled
        return np.asarray(products / np.sqrt(np.outer(products.diagonal(), products.diagonal())))

    def bounded(self) -> Floats:
        """Differences over their scales, with extreme tasks shrunk whole, which keeps any collinearity."""
        scaled = self.differences / self.scales
        lengths = np.sqrt(np.einsum("td,td->t", scaled, scaled) / len(self.attributes))
        scaled /= np.maximum(lengths / (2 * OUTLIER_CAP), 1)[:, None]
        return scaled

    def sum_by_person(self, values: Floats) -> Floats:
        """(tasks, columns) to (people, columns)."""
        people = len(self.participants)
        return np.column_stack([np.bincount(self.person, column, people) for column in values.T])

    def only_attributes(self, names: Sequence[str]) -> "Choices":
        if tuple(names) == self.attributes:
            return self
        columns = [self.attributes.index(name) for name in names]
        return replace(self, attributes=tuple(names), differences=self.differences[:, columns])

    def only_tasks(self, keep: Booleans) -> "Choices":
        """The same people with some of their tasks. Links between repeats are dropped."""
        return replace(
            self,
            person=self.person[keep],
            differences=self.differences[keep],
            chose_first=self.chose_first[keep],
            repeat_of=np.full(int(keep.sum()), -1),
        )

    def blocks(self) -> Iterator[tuple[Integers, Floats]]:
        """People's indices and their differences as (people, tasks, attributes).

        People with similar numbers of tasks share a block. Rows of zeros, which carry no
        information, fill the rest.
        """
        counts = self.task_counts
        starts = np.cumsum(counts) - counts
        order = np.argsort(-counts, kind="stable")
        done = 0
        while done < len(order):
            width = max(int(counts[order[done]]), 1)
            people = order[done : done + max(BLOCK_TASKS // width, 1)]
            slots = np.arange(width)
            real = slots < counts[people, None]
            block = np.zeros((len(people), width, len(self.attributes)))
            block[real] = self.differences[(starts[people, None] + slots)[real]]
            yield people, block
            done += len(people)


def _hash_rows(values: Floats) -> Integers:
    hashes = np.zeros(len(values), dtype=np.uint64)
    for column in values.T:
        # Adding zero turns -0.0 into 0.0, whose bits differ.
        hashes = (hashes ^ (column + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _find_repeats(person: Integers, left: Integers, right: Integers) -> Integers:
    keys = (np.minimum(left, right), np.maximum(left, right), person)
    order = np.lexsort(keys)
    same = np.logical_and.reduce([key[order[1:]] == key[order[:-1]] for key in keys])
    repeat_of = np.full(len(person), -1)
    repeat_of[order[1:][same]] = order[:-1][same]
    repeat_of[left == right] = -1
    return repeat_of
