"""Lower bounds on information, and the rule for choosing among them.

No function of x and y has more information than they do, and in many dimensions neighbour
estimates err low. So the largest of several estimates is the best, if it is not the largest by
chance.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..estimators.information import ksg_information
from ..inputs.points import Points
from ..inputs.ties import dequantise, tied_columns
from ..numerics.features import normal_scores
from ..numerics.knn import Window

# An estimate starts to count this many standard errors above the best, and counts fully at that.
_DOUBTFUL, _SURE = 1.75, 3.0
# KSG's standard error on independent data is about this, over the root of n times k.
KSG_NOISE = 1.3


class Noisy(NamedTuple):
    value: float
    error: float


def raised(best: float, candidates: Iterable[Noisy]) -> float:
    """`best`, moved towards each candidate as far as that is clearly larger."""
    for value, error in sorted(candidates, key=lambda candidate: candidate.error):
        best += (value - best) * np.interp((value - best) / error, [_DOUBTFUL, _SURE], [0, 1])
    return float(best)


def ksg(
    x: Points, y: Points, given: Points | None = None, k: int = 4, window: Window | None = None
) -> Noisy:
    k = max(1, min(k, len(x) // 2))
    value = ksg_information(x, y, given or Points.none(len(x)), k, window)
    return Noisy(value, KSG_NOISE / np.sqrt(len(x) * k))


def as_points(functions: np.ndarray) -> Points:
    count = len(functions)
    return Points(functions.T, np.zeros(count, dtype=bool), tuple(range(count)), np.ones(count))


def untied_scores(functions: np.ndarray) -> np.ndarray:
    """Normal scores of (function, row) values, with each function's ties broken on their own."""
    return normal_scores(dequantise(functions.T, tied_columns(functions.T), 0.5).T)


def scrambled_rows(values: np.ndarray, most: int) -> np.ndarray:
    """At most so many rows, as if at random. The order of the rows and columns does not matter."""
    if len(values) <= most:
        return np.arange(len(values))
    keys = np.sin(1e3 * np.sum(normal_scores(values.T) ** 2, axis=0).round(9))
    order = np.argsort(keys)
    # Copies of a row stand together, so every step-th row takes its share of them.
    return order[np.linspace(0, len(order) - 1, most).round().astype(int)]


def smooth_k(size: int) -> int:
    """Summaries are smooth, so they can have more neighbours, and less noise."""
    return int(np.clip(np.cbrt(size) / 2, 4, 16))


def between(x: np.ndarray, y: np.ndarray, window: Window | None = None) -> Noisy:
    """KSG on the normal scores of two sets of summaries."""
    scores = untied_scores(np.vstack([x, y]))
    first, second = np.split(scores, [len(np.atleast_2d(x))])
    return ksg(as_points(first), as_points(second), k=smooth_k(scores.shape[1]), window=window)


def normal_bound(x: np.ndarray, y: np.ndarray) -> float:
    """The information of a normal pair with the correlation of these columns' normal scores.

    No pair with that correlation has less.
    """
    first, second = untied_scores(np.array([x, y]))
    squared = (first @ second) ** 2 / (first @ first) / (second @ second)
    # Equal ranks are all that a sample can show of a correlation nearer to 1.
    return float(-np.log(max(1 - squared, 1 / len(x) ** 2)) / 2)
