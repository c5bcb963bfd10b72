"""A scenario made by resampling pilot data.

A plain bootstrap repeats rows, and a neighbour test would take the repeats for a strong effect. So
small studies take rows without replacement, and larger ones use a smoothed bootstrap.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from ..inputs.door import NanPolicy, Variable, paired, pooled
from .scenario import Kind, Scenario


def pilot(x: Any, y: Any, kind: Kind, *, nan_policy: NanPolicy = "raise") -> Scenario:
    """A scenario whose data sets resemble x and y. Two samples keep the ratio of their sizes.

    Chance patterns in the pilot count as real, so a small pilot overstates the power.
    """
    if kind == "two-sample":
        variable, (size, other) = pooled(nan_policy, x=x, y=y)
        source = _Source(variable.values, variable.categorical)

        def generate(n: int, rng: np.random.Generator) -> tuple[Any, Any]:
            first = source.draw(slice(size), n, rng)
            second = source.draw(slice(size, None), max(2, round(n * other / size)), rng)
            return _restore(first, variable), _restore(second, variable)

    else:
        left, right = paired(nan_policy, x=x, y=y)
        size = len(left)
        source = _Source(
            np.c_[left.values, right.values], np.r_[left.categorical, right.categorical]
        )

        def generate(n: int, rng: np.random.Generator) -> tuple[Any, Any]:
            first, second = np.split(source.draw(slice(None), n, rng), [len(left.names)], axis=1)
            return _restore(first, left), _restore(second, right)

    return Scenario(generate, kind, "pilot", size)


class _Source:
    """Smooths normal scores, so that the values keep their range, skew and discreteness."""

    def __init__(self, values: np.ndarray, categorical: np.ndarray) -> None:
        self.values, self.numeric = values, ~categorical
        self.ordered = np.sort(values[:, self.numeric], axis=0)
        self.lowest, self.highest = (
            stats.rankdata(values[:, self.numeric], method, axis=0) for method in ("min", "max")
        )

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
        drawn[:, self.numeric] = np.transpose(
            [_quantiles(*pair) for pair in zip(self.ordered.T, special.ndtr(smooth).T, strict=True)]
        )
        return drawn


def _quantiles(ordered: np.ndarray, shares: np.ndarray) -> np.ndarray:
    discrete = len(np.unique(ordered)) < len(ordered) / 2
    return np.quantile(ordered, shares, method="inverted_cdf" if discrete else "linear")


def _restore(values: np.ndarray, like: Variable) -> Any:
    if not like.categorical.any():
        return values[:, 0] if like.flat else values
    frame = pd.DataFrame(values).astype(dict.fromkeys(np.flatnonzero(like.categorical), "category"))
    return frame[0] if like.flat else frame.set_axis(list(like.names), axis=1)
