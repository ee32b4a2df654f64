"""Long writes, cut up so that participants get their turn in between."""

from collections.abc import Iterator, Sequence
from time import sleep
from typing import TypeVar

ROWS_A_TURN = 1000
# SQLite keeps no queue of writers. Each asks again, at least every tenth of a second.
PAUSE_SECONDS = 0.11
Row = TypeVar("Row")


def in_turns(rows: Sequence[Row], *, together: int = 0) -> Iterator[Sequence[Row]]:
    """Commit each batch before taking the next. The first holds at least `together` rows."""
    start = 0
    while start < len(rows):
        end = max(start + ROWS_A_TURN, together)
        yield rows[start:end]
        start = end
        if start < len(rows):
            sleep(PAUSE_SECONDS)
