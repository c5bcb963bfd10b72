"""Smooth regression of means and spreads on one column."""

from typing import NamedTuple

import numpy as np

from .features import standardised

_SKEWED = 1.6
_COSINES = 24
_PENALTIES = np.logspace(-6, 4, 31)
# Cross-validation undersmooths now and then; counting each degree of freedom extra cures that.
_INFLATION = 1.4
_LEAST_SPREAD = 0.05


def deskewed(column: np.ndarray) -> np.ndarray:
    """A smooth increasing function of the column that removes skew and draws in long tails.

    Ranks would do the same, but their roughness would be left in the residuals.
    """
    low, middle, high = np.quantile(np.unique(column), [0.1, 0.5, 0.9])
    if not low < middle < high:
        return standardised(column)
    ratio = (high - middle) / (middle - low)
    if ratio < 1 / _SKEWED:
        return -deskewed(-column)
    if ratio > _SKEWED:
        # The origin from which the three quantiles are evenly spaced on a log scale.
        origin = middle - (high - middle) / (ratio - 1)
        column = np.arcsinh((column - origin) / (0.3 * (low - origin)))
        low, middle, high = np.quantile(np.unique(column), [0.1, 0.5, 0.9])
    return standardised(np.clip(np.arcsinh((column - middle) / (2.5 * (high - low))), -1.5, 1.5))


class Fit(NamedTuple):
    """One target's fit: it is `basis.T @ (shrinkage * (basis @ target))`, with orthonormal rows."""

    basis: np.ndarray
    shrinkage: np.ndarray

    def smooth(self, target: np.ndarray) -> np.ndarray:
        return self.shrinkage * (self.basis @ target) @ self.basis

    @property
    def leverages(self) -> np.ndarray:
        return self.shrinkage @ self.basis**2

    def without_own_row(self, target: np.ndarray) -> np.ndarray:
        left_out = target - (target - self.smooth(target)) / np.maximum(1 - self.leverages, 0.1)
        return np.clip(left_out, target.min(), target.max())


class Smoother:
    """A straight line plus shrunken cosines. Each target picks its penalty by cross-validation."""

    def __init__(self, column: np.ndarray) -> None:
        size = len(column)
        axes, lengths, _ = np.linalg.svd(np.c_[np.ones(size), standardised(column)], False)
        linear = axes[:, lengths > 1e-7 * lengths[0]].T
        functions = _cosines(deskewed(column))
        functions -= functions @ linear.T @ linear
        variances, axes = np.linalg.eigh(functions @ functions.T)
        kept = variances > 1e-9 * size
        self._basis = np.vstack([linear, (axes[:, kept] / np.sqrt(variances[kept])).T @ functions])
        shrunk = variances[kept] / (variances[kept] + _PENALTIES[:, None])
        self._shrinkages = np.c_[np.ones((len(shrunk), len(linear))), shrunk]

    def fit(self, target: np.ndarray) -> Fit:
        explained = (1 - (1 - self._shrinkages) ** 2) @ (self._basis @ target) ** 2
        free = len(target) - _INFLATION * self._shrinkages.sum(axis=1)
        allowed = free >= min(len(target) / 3, free[-1])
        scores = np.where(allowed, (target @ target - explained) / np.maximum(free, 1) ** 2, np.inf)
        return Fit(self._basis, self._shrinkages[scores.argmin()])

    def spreads(self, residuals: np.ndarray) -> np.ndarray:
        """The size of the residuals as a smooth function, in two steps that suit any size."""
        sizes = np.abs(residuals)
        logs = np.log(sizes + _LEAST_SPREAD * np.median(sizes) + 1e-9)
        spreads = np.exp(self.fit(logs).without_own_row(logs))
        relative = np.minimum(sizes / spreads, 10)
        relative /= relative.mean() + 1e-9
        return spreads * np.clip(self.fit(relative).without_own_row(relative), 0.5, 2)


def _cosines(column: np.ndarray) -> np.ndarray:
    """Damped as a cubic smoothing spline damps them."""
    turns = np.arange(1, _COSINES + 1)[:, None]
    # The margins free the curves from the cosines' level ends.
    positions = 0.15 + 0.7 * (column - column.min()) / (np.ptp(column) + 1e-30)
    return np.cos(np.pi * turns * positions) / (1 + (turns / 3) ** 2.5)
