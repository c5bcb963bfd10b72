"""Smooth regression of means and spreads on one column."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np

from ...numerics.features import standardised
from ...numerics.outliers import deskewed
from ...numerics.whitening import Whitening

_COSINES = 24
_PENALTIES = np.logspace(-6, 4, 31)
# Cross-validation undersmooths now and then; counting each degree of freedom extra cures that.
_INFLATION = 1.4
_LEAST_SPREAD = 0.05


class SmoothFit(NamedTuple):
    """One target's fit. `basis` has orthonormal rows; `roots` are the weights' square roots."""

    basis: np.ndarray
    shrinkage: np.ndarray
    roots: np.ndarray

    def smooth(self, target: np.ndarray) -> np.ndarray:
        return self.shrinkage * ((target * self.roots) @ self.basis.T) @ self.basis / self.roots

    @property
    def leverages(self) -> np.ndarray:
        return self.shrinkage @ self.basis**2

    def without_own_row(self, target: np.ndarray) -> np.ndarray:
        left_out = target - (target - self.smooth(target)) / np.maximum(1 - self.leverages, 0.1)
        return np.clip(left_out, target.min(), target.max())


class Smoother:
    """A straight line plus shrunken cosines. Each target picks its penalty by cross-validation."""

    def __init__(self, column: np.ndarray) -> None:
        self._line = np.c_[np.ones(len(column)), standardised(column)]
        self._cosines = _cosines(deskewed(column))
        self._decompose(np.ones(len(column)))

    def weighted(self, weights: np.ndarray) -> Self:
        other = copy(self)
        other._decompose(np.sqrt(weights / weights.mean()))
        return other

    def _decompose(self, roots: np.ndarray) -> None:
        axes, lengths, _ = np.linalg.svd(self._line * roots[:, None], False)
        linear = axes[:, lengths > 1e-7 * lengths[0]].T
        functions = self._cosines * roots
        functions -= functions @ linear.T @ linear
        whitening = Whitening.of(functions @ functions.T, 1e-9 * len(roots))
        self._basis = np.vstack([linear, whitening.matrix() @ functions])
        shrunk = whitening.variances / (whitening.variances + _PENALTIES[:, None])
        self._shrinkages = np.hstack([np.ones((len(shrunk), len(linear))), shrunk])
        self._roots = roots

    def fit(self, target: np.ndarray) -> SmoothFit:
        target = target * self._roots
        explained = (1 - (1 - self._shrinkages) ** 2) @ (self._basis @ target) ** 2
        free = len(target) - _INFLATION * self._shrinkages.sum(axis=1)
        allowed = free >= min(len(target) / 3, free[-1])
        scores = np.where(allowed, (target @ target - explained) / np.maximum(free, 1) ** 2, np.inf)
        return SmoothFit(self._basis, self._shrinkages[scores.argmin()], self._roots)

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
