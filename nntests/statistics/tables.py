"""Discrete data with few distinct rows, where counting is exact and neighbours add only noise."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from ..inputs.points import Points
from ..inputs.ties import most_cells, row_codes, tied_columns
from ..numerics.distances import TASK_CELLS
from ..parallel.threads import run_tasks, spans
from .contract import Component, Prepared


def table_codes(*variables: Points) -> list[np.ndarray] | None:
    """Each variable's cell numbers, if their full table is small."""
    if not all(tied_columns(points.values).all() for points in variables):
        return None
    codes = [row_codes(points.values) for points in variables]
    cells = np.prod([float(part.max() + 1) for part in codes])
    return codes if cells <= most_cells(len(variables[0])) else None


def _counts(
    cells_of: Callable[[np.ndarray], np.ndarray], batch: np.ndarray, size: int
) -> np.ndarray:
    def count(rows: slice) -> np.ndarray:
        return np.array([np.bincount(cells, minlength=size) for cells in cells_of(batch[rows])])

    tasks = spans(len(batch), TASK_CELLS / batch.shape[1])
    return np.concatenate(list(run_tasks(count, tasks, "permutations")))


def table_information(x: np.ndarray, y: np.ndarray) -> Prepared:
    """The mutual information of the contingency table."""
    n, columns = len(x), y.max() + 1
    margins = entr(np.bincount(x) / n).sum() + entr(np.bincount(y) / n).sum()

    def evaluate(batch: np.ndarray) -> np.ndarray:
        counts = _counts(lambda part: x * columns + y[part], batch, (x.max() + 1) * columns)
        return margins - entr(counts / n).sum(axis=1, keepdims=True)

    return Prepared(evaluate, [Component("table")])


def table_divergence(codes: np.ndarray, n: int) -> Prepared:
    """D(x||y) + D(y||x) of the cells' shares. An empty cell counts as half a row."""
    totals = np.bincount(codes)

    def evaluate(batch: np.ndarray) -> np.ndarray:
        first = _counts(lambda part: codes[part[:, :n]], batch, len(totals))
        p, q = first.clip(min=0.5) / n, (totals - first).clip(min=0.5) / (len(codes) - n)
        return np.sum((first / n - (totals - first) / (len(codes) - n)) * np.log(p / q), axis=1)

    return Prepared(evaluate, [Component("table")])
