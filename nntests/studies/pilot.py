"""A scenario made by resampling pilot data.

A plain bootstrap repeats rows, and a neighbour test would take the repeats for a strong effect. So
small studies take rows without replacement, and larger ones use a smoothed bootstrap.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..inputs.ties import Levels
from ..inputs.variables import (
    MissingValuesError,
    NanPolicy,
    Variable,
    paired,
    pooled,
    refuse_including,
)
from ..statistics.contract import Kind
from .scenario import Scenario


def pilot(x: Any, y: Any, kind: Kind, *, nan_policy: NanPolicy = "raise") -> Scenario:
    """Make a scenario whose data sets resemble x and y.

    Chance patterns in the pilot count as real, so a small pilot overstates the power.

    Parameters
    ----------
    x, y : array_like or table
        The pilot data. Two samples keep the ratio of their sizes.
    kind : {"two-sample", "independence"}
        Whether x and y are samples, or variables with paired rows.
    nan_policy : {"raise", "omit", "propagate"}, default "raise"
        As in the tests. With "propagate" and missing values, the data sets hold nothing but NaN.

    Returns
    -------
    Scenario
        For `power` or `sample_size`.

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> scenario = nt.pilot(rng.normal(0, 1, 40), rng.normal(1, 1, 80), "two-sample")
    >>> x, y = scenario.at(n=100).sample(rng=0)
    >>> len(x), len(y)
    (100, 200)
    """
    try:
        return _resembling(x, y, kind, nan_policy)
    except MissingValuesError:
        if nan_policy != "propagate":
            raise
        return Scenario(undefined, kind, "pilot")


def undefined(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    return np.full(n, np.nan), np.full(n, np.nan)


def _resembling(x: Any, y: Any, kind: Kind, nan_policy: NanPolicy) -> Scenario:
    refuse_including(nan_policy)  # Smoothing would turn a blank into a number.
    if kind == "two-sample":
        variable, (size, other) = pooled(nan_policy, x=x, y=y)
        source = _Source(variable)

        def generate(n: int, rng: np.random.Generator) -> tuple[Any, Any]:
            first = source.draw(slice(size), n, rng)
            second = source.draw(slice(size, None), max(2, round(n * other / size)), rng)
            return _restore(first, variable), _restore(second, variable)

    else:
        left, right = paired(nan_policy, x=x, y=y)
        size = len(left)
        source = _Source(left, right)

        def generate(n: int, rng: np.random.Generator) -> tuple[Any, Any]:
            first, second = np.split(source.draw(slice(None), n, rng), [len(left.names)], axis=1)
            return _restore(first, left), _restore(second, right)

    return Scenario(generate, kind, "pilot", size)


class _Source:
    """Smooths normal scores, so that the values keep their range, skew and discreteness."""

    def __init__(self, *variables: Variable) -> None:
        self.values = values = np.hstack([variable.values for variable in variables])
        self.numeric = ~np.concatenate([variable.categorical for variable in variables])
        coded = [labels is not None for variable in variables for labels in variable.categories]
        self.coded = np.array(coded)[self.numeric]
        self.ordered = np.sort(values[:, self.numeric], axis=0)
        levels = Levels.of(values[:, self.numeric].T)
        self.highest = levels.by_row(levels.counts.cumsum(axis=1)).T
        self.lowest = self.highest - levels.by_row(levels.counts).T + 1

    def draw(self, part: slice, n: int, rng: np.random.Generator) -> np.ndarray:
        values, total = self.values[part], len(self.values)
        if n <= len(values) // 2:
            return values[rng.choice(len(values), n, replace=False)]
        rows = rng.integers(0, len(values), n)
        drawn = values[rows]
        if not self.numeric.any():
            return drawn
        ranks = rng.uniform(self.lowest[part] - 0.75, self.highest[part] - 0.25)
        scores = special.ndtri(ranks / total)
        centre, dimension = scores.mean(axis=0), scores.shape[1]
        # Silverman's bandwidth, with the shrinkage that keeps the mean and the covariance.
        bandwidth = (4 / (dimension + 2) / len(values)) ** (1 / (dimension + 4))
        covariance = np.atleast_2d(np.cov(scores.T, bias=True))
        noise = rng.multivariate_normal(np.zeros(dimension), covariance, n)
        smooth = centre + (scores[rows] - centre + bandwidth * noise) / np.hypot(1, bandwidth)
        quantiles = map(_quantiles, self.ordered.T, special.ndtr(smooth).T, self.coded)
        drawn[:, self.numeric] = np.transpose(list(quantiles))
        return drawn


def _quantiles(ordered: np.ndarray, shares: np.ndarray, coded: bool) -> np.ndarray:
    """`np.quantile` would select among the values anew for each share."""
    size = len(ordered)
    if coded or len(np.unique(ordered)) < size / 2:
        return np.asarray(ordered[np.maximum(np.ceil(shares * size).astype(int) - 1, 0)])
    beyond, places = np.modf(shares * (size - 1))
    steps, below = np.diff(ordered, append=ordered[-1]), places.astype(int)
    return np.asarray(ordered[below] + beyond * steps[below])


def _restore(values: np.ndarray, like: Variable) -> Any:
    if all(labels is None for labels in like.categories):
        return values[:, 0] if like.flat else values
    frame = pd.DataFrame(values)
    for place, labels in enumerate(like.categories):
        if labels is not None:
            codes, ordered = values[:, place].astype(int), not like.categorical[place]
            frame[place] = pd.Categorical.from_codes(codes, pd.Index(list(labels)), ordered)
    return frame[0] if like.flat else frame.set_axis(list(like.names), axis=1)
