"""What a test hands to its statistic."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..inputs.points import Points
from ..inputs.variables import Variable


@dataclass(frozen=True)
class Clustering:
    """Clusters of unequal size. A permutation then lists clusters, not rows.

    `clusters` numbers each row's cluster, and `places` its position there. `trades` turns
    permutations of the clusters into ones of the `traded` rows, which stay within their `strata`.
    """

    clusters: np.ndarray
    places: np.ndarray
    traded: np.ndarray
    strata: np.ndarray
    trades: Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Samples:
    """Samples stacked in order. A permutation's first `sizes[0]` indices form the first sample.

    If there are `strata`, no permutation moves a row out of its own.
    """

    raw: Variable
    points: Points
    sizes: tuple[int, ...]
    tie_seed: int
    strata: np.ndarray | None = None
    clustering: Clustering | None = None

    def __len__(self) -> int:
        return len(self.raw)

    @property
    def labels(self) -> np.ndarray:
        return sample_labels(self.sizes)

    @property
    def variables(self) -> tuple[Variable, Variable]:
        """What stays, and what a permutation moves."""
        return category(self.labels), self.raw

    def only(self, rows: np.ndarray, strata: np.ndarray) -> "Samples":
        sizes = tuple(np.bincount(self.labels[rows]).tolist())
        return Samples(
            self.raw.rows(rows), _varying(self.points, rows), sizes, self.tie_seed, strata
        )


@dataclass(frozen=True)
class Pair:
    """Two variables. A permutation p pairs row i of x with row p[i] of y.

    In a conditional test the `strata` are the rows that share their values of `given`.
    """

    raw_x: Variable
    raw_y: Variable
    x: Points
    y: Points
    tie_seed: int
    strata: np.ndarray | None = None
    given: Points | None = None
    clustering: Clustering | None = None

    def __len__(self) -> int:
        return len(self.x)

    @property
    def variables(self) -> tuple[Variable, Variable]:
        return self.raw_x, self.raw_y

    def only(self, rows: np.ndarray, strata: np.ndarray) -> "Pair":
        x, y = _varying(self.x, rows), _varying(self.y, rows)
        return Pair(self.raw_x.rows(rows), self.raw_y.rows(rows), x, y, self.tie_seed, strata)


def _varying(points: Points, rows: np.ndarray) -> Points:
    """Some rows, without the columns that are constant in them."""
    values = points.values[rows]
    kept = np.flatnonzero((values != values[0]).any(axis=0))
    names = tuple(points.names[position] for position in kept)
    return Points(values[:, kept], points.categorical[kept], names, points.units[kept])


def category(codes: np.ndarray) -> Variable:
    return Variable(codes[:, None] * 1.0, np.array([True]), ("",), True)


def sample_labels(sizes: tuple[int, ...]) -> np.ndarray:
    return np.repeat(np.arange(len(sizes)), sizes)
