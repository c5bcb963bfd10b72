"""Smooth regression of means and spreads, with the smoothness chosen from the data."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .features import standardised

_SKEWED = 1.6
_MOST_JOINT_COLUMNS = 8
_MOST_CENTRES = 150
_MOST_COSINES, _ALL_COSINES = 24, 120
_PENALTIES = np.logspace(-6, 4, 31)
# Cross-validation undersmooths now and then; counting each degree of freedom extra cures that.
_INFLATION = 1.4
_LEAST_SPREAD = 0.05
# How much better a richer model must score, and how many penalties lower it fits if `unbiased`.
_MARGINS = {"additive": 1.0, "bumps": 1.03, "ridges": 1.06}
_STEPS_CLOSER = {"additive": 0, "bumps": 3, "ridges": 1}
_BUMP_WIDTH = 0.55
_FEWEST_RIDGE_ROWS = 100


def evened(column: np.ndarray) -> np.ndarray:
    """A smooth increasing function of the column that removes skew and draws in long tails.

    Ranks would do the same, but their roughness would be left in the residuals.
    """
    low, middle, high = np.quantile(np.unique(column), [0.1, 0.5, 0.9])
    if not low < middle < high:
        return standardised(column)
    ratio = (high - middle) / (middle - low)
    if ratio < 1 / _SKEWED:
        return -evened(-column)
    if ratio > _SKEWED:
        # The origin from which the three quantiles are evenly spaced on a log scale.
        origin = middle - (high - middle) / (ratio - 1)
        column = np.arcsinh((column - origin) / (0.3 * (low - origin)))
        low, middle, high = np.quantile(np.unique(column), [0.1, 0.5, 0.9])
    return standardised(np.clip(np.arcsinh((column - middle) / (2.5 * (high - low))), -1.5, 1.5))


class Fit(NamedTuple):
    """One target's fit: it is `basis.T @ (shrinkage * (basis @ target))`, with orthonormal rows."""

    score: float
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


class _Model:
    """Ridge regression on `functions`, beside an orthonormal `linear` part that is not shrunk."""

    def __init__(self, kind: str, linear: np.ndarray, *parts: np.ndarray) -> None:
        self._kind, functions = kind, np.vstack(parts)
        functions = functions - functions @ linear.T @ linear
        variances, axes = np.linalg.eigh(functions @ functions.T)
        kept = variances > 1e-9 * functions.shape[1]
        self._basis = np.vstack([linear, (axes[:, kept] / np.sqrt(variances[kept])).T @ functions])
        shrunk = variances[kept] / (variances[kept] + _PENALTIES[:, None])
        self._shrinkages = np.c_[np.ones((len(shrunk), len(linear))), shrunk]

    def fit(self, target: np.ndarray, unbiased: bool) -> Fit:
        explained = (1 - (1 - self._shrinkages) ** 2) @ (self._basis @ target) ** 2
        free = len(target) - _INFLATION * self._shrinkages.sum(axis=1)
        allowed = free >= min(len(target) / 3, free[-1])
        scores = np.where(allowed, (target @ target - explained) / np.maximum(free, 1) ** 2, np.inf)
        best = max(scores.argmin() - unbiased * _STEPS_CLOSER[self._kind], allowed.argmax())
        return Fit(scores.min() * _MARGINS[self._kind], self._basis, self._shrinkages[best])


class Smoother:
    """Regression on additive curves or, for several columns, also on joint bumps and ridges.

    `numeric` and `indicators` are (column, row). Each target picks its own model and penalty by
    generalised cross-validation.
    """

    def __init__(self, numeric: np.ndarray, indicators: np.ndarray) -> None:
        size = numeric.shape[1]
        self.warped = np.array([evened(column) for column in numeric]).reshape(-1, size)
        linear = np.vstack([np.ones(size), standardised(numeric), indicators])
        axes, lengths, _ = np.linalg.svd(linear.T, full_matrices=False)
        self._linear = axes[:, lengths > 1e-7 * lengths[0]].T
        self._additive = _cosines(self.warped)
        self._models = [_Model("additive", self._linear, self._additive)]
        joint = np.vstack([self.warped, indicators])
        if len(joint) > 1:
            first, second = np.triu_indices(min(len(joint), _MOST_JOINT_COLUMNS), 1)
            self._products = joint[first] * joint[second]
            parts = self._additive, self._products, _bumps(joint)
            self._models.append(_Model("bumps", self._linear, *parts))

    def fit(self, target: np.ndarray, unbiased: bool = False) -> Fit:
        """If `unbiased`, try harder to leave no pattern behind, at the cost of a noisier fit."""
        models = self._models
        if (
            unbiased
            and 1 < len(self.warped) <= _MOST_JOINT_COLUMNS
            and len(target) >= _FEWEST_RIDGE_ROWS
        ):
            models = [*models, self._ridges(target)]
        return min((model.fit(target, unbiased) for model in models), key=lambda fit: fit.score)

    def _ridges(self, target: np.ndarray) -> _Model:
        """Curves along the oblique directions in which the target bends most."""
        rest = target - target @ self._linear.T @ self._linear
        ridges = standardised(_steepest_directions(self.warped, rest) @ self.warped)
        curves = _cosines(ridges)
        # A curve times a column lets the direction turn a little.
        turns = (curves[: 8 * len(ridges), None] * self.warped).reshape(-1, len(target)) / 10
        return _Model("ridges", self._linear, self._additive / 2, self._products, curves, turns)

    def spreads(self, residuals: np.ndarray) -> np.ndarray:
        """The size of the residuals as a smooth function, in two steps that suit any size."""
        sizes = np.abs(residuals)
        logs = np.log(sizes + _LEAST_SPREAD * np.median(sizes) + 1e-9)
        spreads = np.exp(self.fit(logs).without_own_row(logs))
        relative = np.minimum(sizes / spreads, 10)
        relative /= relative.mean() + 1e-9
        return spreads * np.clip(self.fit(relative).without_own_row(relative), 0.5, 2)


def _central_rows(columns: np.ndarray) -> np.ndarray:
    """Rows spread through the data, chosen by value so that their order does not matter."""
    size = columns.shape[1]
    places = np.linspace(0, size - 1, min(_MOST_CENTRES, size // 3 + 1)).astype(int)
    return columns.T[np.lexsort(columns[::-1])[places]]


def _steepest_directions(columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The two main axes of the slopes of local planes (Xia et al., 2002)."""
    count = len(columns)
    centres, metric = _central_rows(columns), np.eye(count)
    design = np.vstack([np.ones(len(target)), columns])
    squares = (design[:, None] * design).reshape(-1, len(target))
    for _ in range(3):
        squared = cdist(centres @ metric, columns.T @ metric, "sqeuclidean")
        near = min(6 * count + len(target) // 50, len(target) - 1)
        weights = np.exp(-squared / (np.partition(squared, near, axis=1)[:, near, None] + 1e-9))
        grams = (weights @ squares.T).reshape(-1, count + 1, count + 1) + 1e-3 * np.eye(count + 1)
        slopes = np.linalg.solve(grams, (weights @ (design * target).T)[..., None])[:, 1:, 0]
        sizes, axes = np.linalg.eigh(slopes.T @ slopes)
        # Distances that count the steep directions most sharpen the next round.
        metric = axes * np.sqrt(np.abs(sizes) / (sizes[-1] + 1e-30) + 0.01)
    return axes[:, -2:].T


def _cosines(columns: np.ndarray) -> np.ndarray:
    """Functions of one column each, damped as a cubic smoothing spline damps them."""
    count, size = columns.shape
    turns = np.arange(1, np.clip(_ALL_COSINES // max(count, 1), 3, _MOST_COSINES) + 1)
    # The margins free the curves from the cosines' level ends.
    positions = 0.15 + 0.7 * (columns.T - columns.min(axis=1)) / (np.ptp(columns, axis=1) + 1e-30)
    cosines = np.cos(np.pi * turns[:, None, None] * positions.T)
    return (cosines / (1 + (turns[:, None, None] / 3) ** 2.5)).reshape(-1, size)


def _bumps(columns: np.ndarray) -> np.ndarray:
    centres = _central_rows(columns)
    squared = cdist(centres, columns.T, "sqeuclidean") / columns.var(axis=1).sum()
    return np.exp(-squared / (2 * _BUMP_WIDTH**2)) * 10 / np.sqrt(len(centres))
