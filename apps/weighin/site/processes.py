"""Lets a command hand out parts of its work without a worker."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from weighin.science.work import Result, Start


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_workers(most: int) -> Iterator[Start]:
    pool = ProcessPoolExecutor(min(usable_cores(), most))
    # The processes start now, before there is a database connection or much memory to inherit.
    pool.submit(int)

    def start(part: Callable[[], Result], /) -> Callable[[], Result]:
        return pool.submit(part).result

    try:
        yield start
    finally:
        pool.shutdown(cancel_futures=True)
