"""Radii that hold a share of a group's rows, found around some random rows that stand for all.

A group's density, relative to that of all rows, is taken to be a weighted sum of smooth functions.
An arrangement then matters only through the means of those functions in each group. Random rows
stand for a group when they are weighted to have its means, which is known as calibration.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit

from ...kernels.grouped_sums import sums_by_label, sums_within
from ...kernels.joint_knn.selection import TINY
from ...numerics.distances import TASK_CELLS, Space
from ...numerics.features import leading_axes
from ...numerics.metric_space import MetricSpace
from ...parallel.threads import run_tasks, serial_blas, spans
from ..contract import Evaluate

# Maps some rows to the (row, function) values of smooth functions.
Bumps = Callable[[slice], np.ndarray]

# Each function falls with the distance from one row, and halves at one of these quantiles.
_REACHES = (1 / 2, 1 / 2, 1 / 8, 1 / 64)
_FEWEST_FUNCTIONS, _MOST_FUNCTIONS = 96, 256
# Differences often lie in one column, so a few columns also get functions of their own.
_MOST_SINGLE_COLUMNS, _PER_COLUMN = 12, 10
_ANCHORS_PER_FUNCTION = 10
_FEWEST_REFERENCES, _REFERENCES_IN_A_BALL = 8192, 64
# Combinations of the functions with less than this share of the largest variance are rounding.
_RESOLUTION = 1e-9
# It bounds the weights where a function varies among rows that were not drawn.
_RIDGE = 0.01
# The quantiles at which shares are counted: their step and their reach, in log odds.
_STEP, _REACH = 0.2, 4
_GROUPS_PER_TASK = 32


class Anchors:
    """Balls are centred on the anchors, and the references in them are counted.

    Both are drawn at random, because the rows' positions would reveal their labels. The `space` is
    in float32, and `share` is the smallest that a ball is to hold.
    """

    def __init__(self, space: Space, columns: int, share: float, rng: np.random.Generator) -> None:
        count = min(_FEWEST_FUNCTIONS + 2 * columns, _MOST_FUNCTIONS)
        singles = columns if 1 < columns <= _MOST_SINGLE_COLUMNS else 0
        singles = 0 if isinstance(space, MetricSpace) else singles
        lots = rng.permutation(len(space))
        anchors = lots[: _ANCHORS_PER_FUNCTION * (count + _PER_COLUMN * singles)]
        references = lots[: max(_FEWEST_REFERENCES, int(_REFERENCES_IN_A_BALL / share))]
        self._share, self._origins = share, space.columns.T[anchors]
        self._references = space.rows(references)
        self._tasks = spans(len(anchors), TASK_CELLS / len(references))
        parts = [_bumps(space, anchors[:count], _REACHES, anchors)]
        parts += [_bumps_on_column(space, place, anchors) for place in spans(singles, 1)]
        with serial_blas:
            self._functions = _orthonormal(parts, len(space))
            self._reference_weights = _calibration(self._functions[references]).astype(np.float32)
            # (anchor, function): times a group's means, these are the anchors' weights in it.
            self.weights = _calibration(self._functions[anchors])

    def quantile_radii(self) -> np.ndarray:
        """(anchor, quantile): rising squared radii, from well below the share to nearly all."""
        shares = expit(np.arange(logit(self._share) - _REACH, _REACH + _STEP / 2, _STEP))
        ranks = np.unique(np.maximum(1, shares * len(self._references)).astype(int))
        return self._for_all(lambda _, distances: np.sort(distances)[:, ranks])

    def within(self, radii: np.ndarray) -> np.ndarray:
        """(anchor, radius, function): times a group's means, its share within each radius."""
        return self._for_all(
            lambda rows, distances: sums_within(self._reference_weights, distances, radii[rows])
        )

    def leading_functions(self, count: int) -> np.ndarray:
        """(row, function): those that move the balls' shares most, times the root of how far."""
        table = np.concatenate(self.within(self.quantile_radii()), dtype=float)[:, 1:]
        with serial_blas:
            squares, axes = leading_axes(table.T @ table / len(table), count)
            return np.asarray(self._functions[:, 1:] @ (axes.T * squares**0.25).astype(np.float32))

    def evaluator(
        self,
        labels_of: Callable[[np.ndarray], np.ndarray],
        sizes: np.ndarray,
        values_of: Callable[[np.ndarray], np.ndarray],
    ) -> Evaluate:
        """`labels_of` some permutations puts each row in one of the groups of these `sizes`.

        `values_of` takes the (permutation, group, function) means, and gives the statistic.
        """

        def values(batch: np.ndarray) -> np.ndarray:
            sums = sums_by_label(self._functions, labels_of(batch), len(sizes))
            return values_of(sums / sizes[:, None])

        def evaluate(batch: np.ndarray) -> np.ndarray:
            parts = [batch[rows] for rows in spans(len(batch), _GROUPS_PER_TASK / len(sizes))]
            with serial_blas:
                return np.concatenate(list(run_tasks(values, parts, "permutations")))

        return evaluate

    def _for_all(self, work: Callable[[slice, np.ndarray], np.ndarray]) -> np.ndarray:
        def task(rows: slice) -> np.ndarray:
            return work(rows, self._references.distances_from(self._origins[rows]))

        return np.concatenate(list(run_tasks(task, self._tasks, "anchors")))


def log_radius(radii: np.ndarray, shares: np.ndarray, wanted: float) -> np.ndarray:
    """(anchor, group): the log of the radius that holds the `wanted` share of a group.

    `shares` is (anchor, radius, group). The result is a mean over nearby shares, because a test
    looks at changes that are far smaller than the steps between the radii.
    """
    logs = np.log(np.maximum(radii, TINY), dtype=float)
    # Each radius stands for those up to halfway to the next.
    edges = np.hstack([logs[:, :1], (logs[:, 1:] + logs[:, :-1]) / 2, logs[:, -1:]])
    lack = wanted - shares
    lack /= _STEP * wanted * (1 - wanted)
    signs = np.tanh(lack, out=lack)
    return np.asarray(edges[:, :1] + edges[:, -1:] + (np.diff(edges)[:, None] @ signs)[:, 0]) / 2


def shares_of(table: np.ndarray, means: np.ndarray) -> np.ndarray:
    """(anchor, radius, group), from a table of `Anchors.within` and (group, function) means."""
    return np.asarray(table.reshape(-1, table.shape[-1]) @ means.T).reshape(*table.shape[:2], -1)


def _calibration(functions: np.ndarray) -> np.ndarray:
    products = functions.T.astype(float) @ functions / len(functions)
    products[1:, 1:] += _RIDGE * np.eye(len(products) - 1)
    return np.asarray(functions @ np.linalg.inv(products) / len(functions))


def _bumps(space: Space, tops: np.ndarray, shares: Sequence[float], anchors: np.ndarray) -> Bumps:
    """Functions that peak at the rows `tops`, and halve past these `shares` of the anchors."""
    peaks = space.rows(tops)
    ordered = np.sort(peaks.distances_from(space.columns.T[anchors]).T)
    ranks = (np.resize(shares, len(peaks)) * len(anchors)).astype(int)
    reaches = np.maximum(ordered[np.arange(len(peaks)), ranks], TINY).astype(float)
    return lambda rows: reaches / (reaches + peaks.distances_from(space.columns.T[rows]))


def _bumps_on_column(space: Space, place: slice, anchors: np.ndarray) -> Bumps:
    """They peak at evenly spaced quantiles, and each reaches about as far as the next peak."""
    line = Space(space.columns[place], space.max_distances[place])
    ranks = ((np.arange(_PER_COLUMN) + 0.5) / _PER_COLUMN * len(anchors)).astype(int)
    tops = anchors[np.argsort(line.columns[0, anchors])[ranks]]
    return _bumps(line, tops, [2 / _PER_COLUMN], anchors)


def _orthonormal(parts: list[Bumps], size: int) -> np.ndarray:
    """(row, function): a constant, and then combinations of the functions of all parts."""
    tasks = spans(size, TASK_CELLS / _MOST_FUNCTIONS)

    def plain(rows: slice) -> np.ndarray:
        return np.hstack([part(rows) for part in parts])

    def moments(rows: slice) -> np.ndarray:
        values = plain(rows)
        return np.vstack([values.sum(axis=0), values.T @ values]) / size

    totals = np.asarray(sum(run_tasks(moments, tasks, "rows")))
    variances, axes = np.linalg.eigh(totals[1:] - np.outer(totals[0], totals[0]))
    kept = variances > _RESOLUTION * variances[-1]
    whitening = axes[:, kept] / np.sqrt(variances[kept])
    functions = np.ones((size, 1 + kept.sum()), dtype=np.float32)

    def fill(rows: slice) -> None:
        functions[rows, 1:] = (plain(rows) - totals[0]) @ whitening

    list(run_tasks(fill, tasks, "rows"))
    return functions
