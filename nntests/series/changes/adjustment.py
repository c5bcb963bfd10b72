"""Takes trends and seasons out of the measurements, once for the whole series.

A stretch that is shorter than a few periods could not fit them by itself.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...inputs.points import Points
from ...inputs.time import Clock
from .seasons import find_periods, robust_season
from .trends import smooth_trend

# Moving a floor or a count with a curve would put the curve into its ranks.
_MOST_TIED = 0.2
# What remains of an exact curve, as a share of its size, is only the error of the fit.
_NEGLIGIBLE = 1e-5


class Adjusted(NamedTuple):
    """The rows, the `periods` of their seasons, and the names of the columns that had `trends`."""

    points: Points
    periods: list[float]
    trends: list[Hashable]


def adjust(points: Points, clock: Clock) -> Adjusted:
    times = clock.steps
    adjusted = replace(points, values=points.values.copy())
    measured = {
        place: column
        for place, column in enumerate(adjusted.values.T)
        if not points.categorical[place]
        and np.unique(column, return_counts=True)[1].max() < _MOST_TIED * len(column)
    }
    trends = _remove_trends(measured, times)
    periods = find_periods(adjusted, clock) if points.dimension else []
    if periods:
        for column in measured.values():
            _subtract(column, robust_season(column, periods, times))
        # A strong season can hide a trend.
        trends |= _remove_trends(measured, times)
    return Adjusted(adjusted, periods, [points.names[place] for place in sorted(trends)])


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
