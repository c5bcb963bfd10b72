"""Takes trends and seasons out of the measurements, once for the whole series.

A smooth trend would otherwise be reported as a staircase of changes, and a stretch that is shorter
than a few periods could not fit a season by itself.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import ndimage

from ...inputs.points import Points
from ...inputs.ties import largest_tie
from ...inputs.time import Clock
from ...numerics.outliers import clipped_residuals
from ...numerics.past_and_steps import Past, Splits, step_means
from .seasons import find_periods, robust_season

# Moving a floor or a count with a curve would put the curve into its ranks.
_MOST_TIED = 0.2
# What remains of an exact curve, as a share of its size, is only the error of the fit.
_NEGLIGIBLE = 1e-5
_FEWEST_ROWS = 30
_DEGREES = (1, 2, 3, 6)
# In units of twice the log-likelihood. Steps get the benefit of the doubt.
_ENTRY_PENALTY, _STEP_PENALTY, _PERSISTENT_PENALTY = 6.0, 8.0, 13.0
_LAGS = np.array([1, 2])
_LAG_PENALTIES = np.array([[2, 6, np.inf, np.inf]] * 2)


class Detrended(NamedTuple):
    """The rows, the `periods` of their seasons, and the names of the columns that had `trends`."""

    points: Points
    periods: list[float]
    trends: list[Hashable]


def adjust(points: Points, clock: Clock) -> Detrended:
    times = clock.steps
    adjusted = replace(points, values=points.values.copy())
    measured = {
        place: column
        for place, column in enumerate(adjusted.values.T)
        if not points.categorical[place] and largest_tie(column) < _MOST_TIED
    }
    trends = _remove_trends(measured, times)
    periods = find_periods(adjusted, clock) if points.dimension else []
    if periods:
        for column in measured.values():
            _subtract(column, robust_season(column, periods, times))
        # A strong season can hide a trend.
        trends |= _remove_trends(measured, times)
    return Detrended(adjusted, periods, [points.names[place] for place in sorted(trends)])


def _remove_trends(columns: dict[int, np.ndarray], times: np.ndarray) -> set[int]:
    found = set()
    for place, column in columns.items():
        if (trend := smooth_trend(column, times)) is not None:
            _subtract(column, trend)
            found.add(place)
    return found


def _subtract(column: np.ndarray, curve: np.ndarray) -> None:
    column -= curve
    if np.ptp(column) < _NEGLIGIBLE * np.ptp(curve):
        column[:] = 0


def smooth_trend(column: np.ndarray, times: np.ndarray) -> np.ndarray | None:
    """A polynomial in time, if it and a few steps fit clearly better than steps alone."""
    size = len(column)
    if size < _FEWEST_ROWS:
        return None
    middle = ndimage.median_filter(column, 7, mode="nearest")
    line = middle + clipped_residuals(column - middle, 3, 0.9)
    curves = legvander(2 * times / times[-1] - 1, _DEGREES[-1]).T[1:]
    penalty = 2 * np.log(size)
    if size * (line.var() - _left(line, curves).var()) <= (penalty + _ENTRY_PENALTY) * line.var():
        return None
    best, trend = _with_best_steps(line, curves[:0])[0] - _ENTRY_PENALTY, None
    for degree in _DEGREES:
        cost, coefficients = _with_best_steps(line, curves[:degree])
        if cost + penalty * degree < best:
            best, trend = cost + penalty * degree, coefficients @ curves[:degree]
    return trend


def _left(line: np.ndarray, curves: np.ndarray) -> np.ndarray:
    return _fitted(line, curves, np.empty(0, dtype=np.int64))[1]


def _fitted(
    line: np.ndarray, curves: np.ndarray, cuts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The curves' coefficients beside steps at the `cuts`, and the residuals."""
    line, curves = line - step_means(line, cuts), curves - step_means(curves, cuts)
    coefficients = np.linalg.lstsq(curves @ curves.T, curves @ line)[0]
    return coefficients, line - coefficients @ curves


def _with_best_steps(line: np.ndarray, curves: np.ndarray) -> tuple[float, np.ndarray]:
    """The lowest cost of the curves, steps and an autoregression, and the curves' coefficients."""
    # The floor keeps an exact fit finite, and is far below any real noise.
    size, rest, floor = len(line), _left(line, curves), 1e-12 * line.var()
    splits = Splits(rest, np.log(size) * np.mean(np.diff(rest) ** 2) + size * floor)
    fits = []
    for cuts in [splits.first(0), *splits.ladder()]:
        coefficients, residuals = _fitted(line, curves, cuts)
        variance = residuals.var() + floor
        past = Past(residuals / np.sqrt(variance), _LAGS)
        penalty = _STEP_PENALTY + _PERSISTENT_PENALTY * max(past.first_lag, 0)
        cost = past.fit(_LAG_PENALTIES).cost + size * np.log(variance) + penalty * len(cuts)
        fits.append((cost, coefficients))
    return min(fits, key=lambda fit: fit[0])
