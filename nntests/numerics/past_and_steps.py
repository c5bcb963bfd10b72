"""Two accounts of a series that stays high or low for a while: its own past, or steps."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..kernels.scan import best_split, forward_selection, greedy_splits, past_values
from .windows import SHORTEST

# Exponential means of the past follow slow states under noise, such as a volatility.
RATES = np.array([0.3, 0.08])
# Errors count as at least this share of a feature's variance, so that exact fits stay finite.
_LEAST_ERROR = 1e-3
_RUNG = 1.4


class PastFit(NamedTuple):
    """`cost` is minus twice the log-likelihood, plus the penalties of the terms that were used."""

    coefficients: np.ndarray
    cost: float


class Past:
    """A centred series beside its values at `lags` and its exponential means."""

    def __init__(self, series: np.ndarray, lags: np.ndarray) -> None:
        self.values = past_values(np.asarray(series, dtype=float), lags, RATES)
        self.gram = self.values @ self.values.T

    def fit(
        self, penalties: np.ndarray, skipped: np.ndarray | None = None, error: float = 0
    ) -> PastFit:
        """Select terms by their `penalties`. Any `skipped` rows have a fixed squared `error`."""
        gram, size = self.gram, self.values.shape[1]
        if skipped is not None:
            gram = gram - (rows := self.values[:, skipped]) @ rows.T
        return PastFit(*forward_selection(gram, size, penalties, error + _LEAST_ERROR * size))

    def innovations(self, coefficients: np.ndarray) -> np.ndarray:
        return self.values[-1] - coefficients @ self.values[:-1]

    @property
    def cost_of_no_terms(self) -> float:
        size = self.values.shape[1]
        return float(size * np.log(self.gram[-1, -1] + _LEAST_ERROR * size))

    @property
    def slow_slope(self) -> float:
        """The series' slope on its slowest exponential mean alone."""
        return float(self.gram[-2, -1] / (self.gram[-2, -2] + 1e-12))

    @property
    def first_lag(self) -> float:
        """The autocorrelation at the first of the lags."""
        return float(self.gram[0, -1] / (self.gram[-1, -1] + 1e-12))


def step_means(series: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """At each place along the last axis, the mean between the sorted `cuts` around it."""
    ends = np.concatenate([[0], cuts, series.shape[-1:]])
    lengths = ends[1:] - ends[:-1]
    return np.repeat(np.add.reduceat(series, ends[:-1], axis=-1) / lengths, lengths, axis=-1)


class Splits:
    """A series' `cuts` in the order of their `gains` in squared error, down to `least`."""

    def __init__(self, series: np.ndarray, least: float) -> None:
        self._sums = np.append(0, series.cumsum(dtype=float))
        self.cuts, self.gains = greedy_splits(self._sums, SHORTEST, least)

    def first(self, count: int) -> np.ndarray:
        """The best cuts in order, each moved to its best place between its neighbours."""
        ends = [0, *np.sort(self.cuts[:count]).tolist(), len(self._sums) - 1]
        for i in range(1, len(ends) - 1):
            ends[i] = best_split(self._sums, ends[i - 1], ends[i + 1], SHORTEST)[0]
        return np.array(ends[1:-1], dtype=np.int64)

    def ladder(self) -> Iterator[np.ndarray]:
        """Ever larger sets of the best cuts, which end wherever the gains fall by a rung."""
        rungs = np.floor(np.log(self.gains) / np.log(_RUNG))
        return map(self.first, (np.flatnonzero(np.diff(rungs, append=-np.inf)) + 1).tolist())
