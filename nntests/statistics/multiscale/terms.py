"""Statistics that are written as a stream of named terms, computed across permutations."""

from collections.abc import Callable, Iterator

import numpy as np

from ...kernels.simd import WIDTH
from ...parallel.threads import even_spans, run_tasks
from ..contract import Component, Prepared

# Each is a component's name, its weight and its value for each permutation.
Terms = Iterator[tuple[str, float, np.ndarray]]

# A task's small NumPy calls hold the GIL for a millisecond, so tasks are few, but fit the cache.
_USUAL_TASKS, _FEWEST_CELLS, _MOST_CELLS = 16, 2**20, 2**22


def tied(squares: np.ndarray) -> np.ndarray:
    """Arrangements of discrete data that tie must not be told apart by float32 rounding."""
    return squares.astype(float).round(4)


def in_tasks(terms: Callable[[np.ndarray], Terms], size: int, cells: int) -> Prepared:
    """`cells` is the memory that one permutation takes."""

    def evaluate(batch: np.ndarray) -> np.ndarray:
        def values(rows: slice) -> np.ndarray:
            return np.array([v for *_, v in terms(batch[rows])]).T[: len(batch[rows])]

        step = np.clip(len(batch) / _USUAL_TASKS, _FEWEST_CELLS / cells, _MOST_CELLS / cells)
        tasks = even_spans(len(batch), step, WIDTH)
        return np.concatenate(list(run_tasks(values, tasks, "permutations")))

    no_rows = np.empty((0, size), dtype=np.int32)
    return Prepared(evaluate, [Component(name, weight=w) for name, w, _ in terms(no_rows)])


def over_column_pairs(name: str, weight: float, one_column: float, squares: np.ndarray) -> Terms:
    """The mean and the largest of (column, column, permutation) squares; for one pair, the same."""
    if squares.shape[:2] == (1, 1):
        yield name, weight + one_column, tied(squares[0, 0])
    else:
        yield name, weight, tied(squares.mean(axis=(0, 1), dtype=float))
        yield f"{name}, one column", one_column, tied(squares.max(axis=(0, 1)))
