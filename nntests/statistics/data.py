"""The data that a statistic receives from a test."""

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
    """What a statistic receives in a test of samples: their rows, stacked in order.

    A permutation's first `sizes[0]` indices form the first sample, the next `sizes[1]` the second,
    and so on. Rows that the test leaves out are gone already, and no value is missing.

    Attributes
    ----------
    raw : Variable
        All columns, constant ones included. `raw.values` is a (row, column) float array in the
        user's units, and `raw.names` names its columns. Those that `raw.categorical` marks hold
        codes 0, 1, 2 ..., the commonest first, whose labels are `raw.categories[column]`.
    points : Points
        Only the columns that vary in the pooled rows, centred and scaled. There may be none.
    sizes : tuple of int
        The number of rows in each sample. There are two samples, unless the statistic's
        `Capabilities` have `k_samples`.
    tie_seed : int
        A seed for any random choice, such as breaking ties. It comes from the test's `rng`.
    strata : ndarray or None
        Each row's stratum, if the design has strata. No permutation moves a row out of its own.
    clustering : Clustering or None
        Set only for clusters of unequal size, and only if the statistic's `Capabilities` have
        `clusters`. A permutation then lists clusters, not rows.

    Examples
    --------
    >>> import nntests as nt
    >>> class Show:
    ...     def prepare(self, data):
    ...         print(data.sizes, data.raw.names, data.points.names)
    ...         print(data.raw.values[:, 1], data.points.values[:, 0])
    ...         return nt.Energy().prepare(data)
    >>> x = {"year": [2020] * 3, "colour": ["red", "blue", "red"]}
    >>> y = {"year": [2020] * 3, "colour": ["red", "green", "blue"]}
    >>> result = nt.two_sample_test(x, y, statistic=Show())
    (3, 3) ('year', 'colour') ('colour',)
    [0. 1. 0. 0. 2. 1.] [0. 4. 0. 0. 8. 4.]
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
        """Each row's sample, numbered from 0, in the observed arrangement."""
        return sample_labels(self.sizes)

    @property
    def variables(self) -> tuple[Variable, Variable]:
        """The labels, which stay in place, and the rows, which a permutation moves."""
        return category(self.labels), self.raw

    def only(self, rows: np.ndarray, strata: np.ndarray) -> "Samples":
        sizes = tuple(np.bincount(self.labels[rows]).tolist())
        return Samples(
            self.raw.rows(rows), self.points.varying_rows(rows), sizes, self.tie_seed, strata
        )


@dataclass(frozen=True)
class Pair:
    """What a statistic receives in an independence test: two variables on the same rows.

    A permutation p pairs row i of x with row p[i] of y. Rows that the test leaves out are gone
    already, and no value is missing.

    Attributes
    ----------
    raw_x, raw_y : Variable
        All columns, constant ones included, as in `Samples.raw`. In a test with `given`, a numeric
        column with more than 12 distinct values holds normal scores that are standardised within
        each stratum, in place of the user's units.
    x, y : Points
        Only the columns that vary, centred and scaled. A constant variable has none.
    tie_seed : int
        A seed for any random choice, such as breaking ties. It comes from the test's `rng`.
    strata : ndarray or None
        Each row's stratum, if the design has strata. No permutation moves a row out of its own.
        In a conditional test, the rows of a stratum share their values of `given`.
    given : Points or None
        The discrete confounders of a conditional test. No statistic receives continuous ones.
    clustering : Clustering or None
        As in `Samples`.
    names : tuple of str
        What the user calls `x` and `y`, for the names of components. A test with `given` may swap
        the two variables, and then these are ("y", "x").

    Examples
    --------
    >>> import nntests as nt
    >>> class Show:
    ...     def prepare(self, data):
    ...         print(data.raw_x.values.shape, data.x.values.shape, data.y.values[:, 0])
    ...         return nt.HSIC().prepare(data)
    >>> result = nt.independence_test([5, 5, 5], [1, 2, 6], statistic=Show(), scale=False)
    (3, 1) (3, 0) [-1.  0.  4.]
    """

    raw_x: Variable
    raw_y: Variable
    x: Points
    y: Points
    tie_seed: int
    strata: np.ndarray | None = None
    given: Points | None = None
    clustering: Clustering | None = None
    names: tuple[str, str] = ("x", "y")

    def __len__(self) -> int:
        return len(self.x)

    @property
    def variables(self) -> tuple[Variable, Variable]:
        """`raw_x`, which stays in place, and `raw_y`, which a permutation moves."""
        return self.raw_x, self.raw_y

    def only(self, rows: np.ndarray, strata: np.ndarray) -> "Pair":
        x, y = self.x.varying_rows(rows), self.y.varying_rows(rows)
        raw = self.raw_x.rows(rows), self.raw_y.rows(rows)
        return Pair(*raw, x, y, self.tie_seed, strata, names=self.names)


def category(codes: np.ndarray) -> Variable:
    return Variable(codes[:, None] * 1.0, np.array([True]), ("",), True)


def sample_labels(sizes: tuple[int, ...]) -> np.ndarray:
    return np.arange(len(sizes)).repeat(sizes)


def tie_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**62))
