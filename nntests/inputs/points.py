"""Places rows in a space where distance means something: no units, offsets or constant columns."""

import itertools
import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .variables import Variable

# Two rows that differ in a scaled column, numeric or categorical, are this far apart in it (RMS).
TYPICAL_DISTANCE = np.sqrt(2)
# Codes stand this far apart, so that they are still past that distance once ties are spread.
_CODE_SPACING = 4.0
# A value counts towards its column's spread as if it lay at most this many times as far from the
# median as nine tenths of the distinct values do: five standard deviations, for normal data.
_OUTLIER_REACH = 3.0
# A few values are wild if they lie this many times as far from the median as all the others.
_WILD_FACTOR, _MOST_WILD = 3.0, 3
# Squares of coordinates, summed over any number of columns, must stay finite.
_LARGEST = 1e140


@dataclass(frozen=True)
class Points:
    """Rows as points in a space, which is how a statistic receives its data.

    A constant column is dropped, whether it holds numbers or a category. If all are constant,
    `values` has the shape (n, 0) and `dimension` is 0, which a statistic must allow for.

    A numeric column is centred on its median. Unless the test has `scale=False`, up to three wild
    values are drawn in, and it is divided by a robust standard deviation. Booleans, dates and
    ordered categories are numeric.

    An unordered categorical column stays one column. It holds 0, 4, 8 ..., the commonest category
    first, and is neither centred nor scaled. Only the equality of these codes means anything. To
    put all categories equally far apart, limit each column's differences to `max_distances`.

    Attributes
    ----------
    values : ndarray
        The (row, column) float64 coordinates. Ties are not broken.
    categorical : ndarray
        For each column, whether it holds codes.
    names : tuple
        Each column's name, or its position in the input if it has no name.
    units : ndarray
        What each column was divided by. It is 1 for codes, and with `scale=False`.

    Examples
    --------
    >>> import nntests as nt
    >>> class Show:
    ...     def prepare(self, data):
    ...         print(data.x.names, data.x.categorical, data.x.max_distances.round(2))
    ...         print(data.x.values)
    ...         return nt.HSIC().prepare(data)
    >>> x = {"size": [1, 2, 6], "year": [2020] * 3, "colour": ["blue", "red", "red"]}
    >>> result = nt.independence_test(x, [1, 2, 3], statistic=Show(), scale=False)
    ('size', 'colour') [False  True] [ inf 1.41]
    [[-1.  4.]
     [ 0.  0.]
     [ 4.  0.]]
    """

    values: np.ndarray
    categorical: np.ndarray
    names: tuple[Hashable, ...]
    units: np.ndarray

    @classmethod
    def none(cls, rows: int) -> Self:
        return cls(np.empty((rows, 0)), np.empty(0, dtype=bool), (), np.empty(0))

    def __len__(self) -> int:
        return len(self.values)

    def rows(self, chosen: np.ndarray) -> Self:
        return replace(self, values=self.values[chosen])

    def columns(self, chosen: np.ndarray) -> "Points":
        """`chosen` is true for each column to keep."""
        names = tuple(itertools.compress(self.names, chosen))
        return Points(self.values[:, chosen], self.categorical[chosen], names, self.units[chosen])

    def varying_rows(self, chosen: np.ndarray) -> "Points":
        """Some rows, without the columns that are constant in them."""
        part = self.rows(chosen)
        return part.columns((part.values != part.values[0]).any(axis=0))

    @property
    def dimension(self) -> int:
        """The number of columns, which is 0 if nothing varies."""
        return self.values.shape[1]

    @property
    def max_distances(self) -> np.ndarray:
        """The most that each column adds to a distance: all categories are equally far apart."""
        return np.where(self.categorical, TYPICAL_DISTANCE, np.inf)


def locate(variable: Variable, scale: bool) -> Points:
    """Drop constant columns, centre the numeric ones and, if `scale`, give them equal spread.

    Scaling also draws in wild values, which would outweigh the rest in any sum of distances.
    """
    varies = (variable.values != variable.values[0]).any(axis=0)
    columns = np.ascontiguousarray(variable.values.T[varies])
    categorical = variable.categorical[varies]
    units = np.ones(len(columns))
    for position, column in enumerate(columns):
        if categorical[position]:
            column *= _CODE_SPACING
            continue
        ordered = np.sort(column)
        median = ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2
        column -= median
        if scale and not variable.has_metric:
            ordered -= median
            units[position] = _spread(ordered)
            if reach := tame_reach(ordered):
                wild = np.abs(column) > reach
                ranks = np.unique(np.abs(column[wild]), return_inverse=True)[1]
                column[wild] = np.sign(column[wild]) * reach * (1 + ranks / 10)
            limit = _LARGEST * min(units[position], _LARGEST)
            column.clip(-limit, limit, out=column)
            column /= units[position]
        elif not 1 / _LARGEST < np.abs(column).max() < _LARGEST:
            raise ValueError(
                f"Distances between values of size {np.abs(column).max():.0e} cannot be "
                "computed; change their units, or pass scale=True."
            )
    names = tuple(name for name, kept in zip(variable.names, varies, strict=True) if kept)
    return Points(columns.T, categorical, names, units)


def tame_reach(ordered: np.ndarray) -> float | None:
    """The distance beyond which sorted, centred values are wild, if any are."""
    most = min(max(1, len(ordered) // 20), _MOST_WILD)
    ends = ordered[: most + 1].tolist() + ordered[most + 1 :][-most - 1 :].tolist()
    edge = edge_before_gap(sorted(map(abs, ends))[-most - 1 :], _WILD_FACTOR)
    return None if edge is None else _WILD_FACTOR * edge


def edge_before_gap(distances: Iterable[float], factor: float) -> float | None:
    """The first of some rising distances, zeros apart, that the next is over `factor` times."""
    for inner, outer in itertools.pairwise(distances):
        if 0 < factor * inner < outer:
            return inner
    return None


def usual_distance(levels: np.ndarray) -> float:
    """The size that nine tenths of some sorted, centred, distinct values stay within."""
    distances = np.abs(levels)
    distances.sort(kind="stable")  # It merges the falling and the rising run in one pass.
    return distances.item(int(0.9 * (len(distances) - 1)))


def _spread(ordered: np.ndarray) -> float:
    """A standard deviation that one outlier cannot inflate and that ties cannot shrink."""
    size = len(ordered)
    edges = np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]).nonzero()[0]
    levels, counts = ordered[edges[:-1]], edges[1:] - edges[:-1]
    usual = usual_distance(levels[levels != 0])
    bounded = ordered.clip(-_OUTLIER_REACH * usual, _OUTLIER_REACH * usual) / usual
    bounded -= bounded.sum() / size
    chance_to_differ = 1 - int(counts @ counts) / size**2
    return usual * math.sqrt(np.square(bounded).sum() / size / chance_to_differ)
