"""The tasks that an adaptive design chooses among: those whose two models differ most."""

from functools import lru_cache
from random import Random

import numpy as np

from weighin.science.metrics import Case
from weighin.science.tasks import Design, ImpossibleDesignError, Task, predict, task_of

DRAWS = 40_000
POOL_SIZE = 4000
LEAST_OF_A_KIND = 2
"""Of each group and each outcome, so that no rate rests on one case."""
_LETTERS = "0123456789abcdefghijklmnopqrstuv"


def encode(task: Task) -> str:
    """A letter for each row, from its five bits."""
    rows = zip(task.cases, *task.predictions, strict=True)
    return "".join(_LETTERS[g << 4 | q << 3 | o << 2 | a << 1 | b] for (g, q, o), a, b in rows)


def decode(code: str, metrics: tuple[str, ...]) -> Task:
    rows = [_LETTERS.index(letter) for letter in code]
    cases = tuple(Case(row >> 4, row >> 3 & 1, row >> 2 & 1) for row in rows)
    task = task_of(cases, [row >> 1 & 1 for row in rows], [row & 1 for row in rows], metrics)
    assert task is not None
    return task


def _draw(design: Design, random: Random) -> Task | None:
    """With uneven groups and error rates, which give wider gaps than even ones."""
    protected, positive = (0.15 + 0.7 * random.random() for _ in range(2))
    cases = tuple(
        Case(*(int(random.random() < share) for share in (protected, 0.5, positive)))
        for _ in range(design.cases)
    )
    counts = sum(case.protected for case in cases), sum(case.outcome for case in cases)
    least = min(LEAST_OF_A_KIND, design.cases // 4)
    if not all(least <= count <= design.cases - least for count in counts):
        return None
    rates = [2 * design.shared_error_rate * random.random() for _ in range(2)]
    return predict(design, cases, (rates[0], rates[1]), random)


@lru_cache(maxsize=8)
def draw_pool(design: Design) -> tuple[str, ...]:
    """No two have the same differences, so no task can recur under another look."""
    random = Random(0)
    distinct: dict[tuple[float, ...], Task] = {}
    for task in filter(None, (_draw(design, random) for _ in range(DRAWS))):
        ordered = zip(max(task.values), min(task.values), strict=True)
        distinct.setdefault(tuple(round(high - low, 9) for high, low in ordered), task)
    if not distinct:
        raise ImpossibleDesignError("No task with these counts defines every metric.")
    differences = np.array(list(distinct))
    moments = differences.T @ differences / len(differences)
    # Partly whitened, so that directions in which the metrics seldom part are kept too.
    metric = np.linalg.pinv(moments + 0.3 * np.diag(moments.diagonal()))
    sizes = np.einsum("ti,ij,tj->t", differences, metric, differences).round(6)
    tasks = list(distinct.values())
    return tuple(encode(tasks[at]) for at in np.argsort(-sizes, kind="stable")[:POOL_SIZE])
