"""How long computations report progress and hand out their independent parts."""

from collections.abc import Callable
from typing import Protocol, TypeVar

MAX_SEED = 2**32 - 1
Result = TypeVar("Result")
Progress = Callable[[float, str], None]
"""Takes the share done and what is happening now."""


class Start(Protocol):
    def __call__(self, part: Callable[[], Result], /) -> Callable[[], Result]:
        """Begin a picklable part somewhere, and return a function that waits for its result."""


def run_here(part: Callable[[], Result], /) -> Callable[[], Result]:
    return part


def ignore_progress(share: float, message: str) -> None:
    pass
