"""Sums over a ball around each row, which are needed again and again with other loads."""

import numpy as np
from scipy import sparse

from ..numerics.features import inverse
from ..numerics.knn import INSIDE, build_tree, sums_in_tree


class LineBalls:
    """In one column a ball is a run of the sorted rows, so its sum is a difference of two."""

    def __init__(self, values: np.ndarray, radii: np.ndarray) -> None:
        self._order = np.argsort(values[:, 0])
        self._ranks = inverse(self._order)
        line, radii = values[self._order, 0], radii[self._order] * INSIDE
        self._starts = line.searchsorted(line - radii)[self._ranks]
        self._stops = line.searchsorted(line + radii, "right")[self._ranks]

    def counts(self) -> np.ndarray:
        return self._stops - self._starts

    def sums(self, loads: np.ndarray) -> np.ndarray:
        running = np.zeros((len(loads) + 1, loads.shape[1]))
        np.cumsum(loads.take(self._order, axis=0), axis=0, out=running[1:])
        return running.take(self._stops, axis=0) - running.take(self._starts, axis=0)

    def received(self, loads: np.ndarray) -> np.ndarray:
        """The transpose of `sums`: for each row, the loads of the balls that hold it."""
        size = len(loads) + 1
        changes = np.bincount(self._starts, loads, size) - np.bincount(self._stops, loads, size)
        return np.cumsum(changes)[self._ranks]


class TreeBalls:
    """In several columns, a node of the tree that lies inside a ball counts by its totals."""

    def __init__(self, values: np.ndarray, radii: np.ndarray) -> None:
        self._tree, self._order = build_tree(values)
        # A ball holds its own centre, however small it is.
        self._radii = np.maximum((radii * INSIDE) ** 2, np.finfo(float).tiny)

    def counts(self) -> np.ndarray:
        return sums_in_tree(self._tree, self._order, self._radii, False)[:, 0]

    def sums(self, loads: np.ndarray | sparse.csr_array) -> np.ndarray:
        return sums_in_tree(self._tree, self._order, self._radii, False, sparse.csr_array(loads))


def balls(values: np.ndarray, radii: np.ndarray) -> LineBalls | TreeBalls:
    """Each holds the rows strictly within its Euclidean radius, its own row included."""
    return (LineBalls if values.shape[1] == 1 else TreeBalls)(values, radii)
