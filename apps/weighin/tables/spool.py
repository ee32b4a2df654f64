"""Keeps rows on disk, for whatever has to go over them twice."""

import os
import pickle
import weakref
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from tempfile import TemporaryFile
from typing import Generic, TypeVar

Item = TypeVar("Item")
BATCH = 1000


class Spool(Generic[Item]):
    """A list of batches, in a nameless file that goes when the spool does."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 - closed by the finalizer
        weakref.finalize(self, self._file.close)
        self._extents: list[tuple[int, int]] = []
        self.count = 0
        remaining = iter(items)
        while batch := list(islice(remaining, BATCH)):
            self.append(batch)

    def append(self, batch: list[Item]) -> None:
        start = self._file.seek(0, os.SEEK_END)
        self._extents.append((start, self._file.write(zlib.compress(pickle.dumps(batch), 1))))
        self.count += len(batch)

    def __len__(self) -> int:
        return len(self._extents)

    def __getitem__(self, place: int) -> list[Item]:
        start, size = self._extents[place]
        self._file.seek(start)
        batch: list[Item] = pickle.loads(zlib.decompress(self._file.read(size)))
        return batch

    def items(self) -> Iterator[Item]:
        for place in range(len(self)):
            yield from self[place]
