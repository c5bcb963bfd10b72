"""Simulated values are rounded as the sample was, or its ties would count against any fit."""

import numpy as np

from ...inputs.points import tame_reach

# In standard deviations. A coarser grid is the nature of the variable, and not its rounding.
_FINEST, _COARSEST = 1e-6, 0.6
_OFF_GRID = 0.02


def rounding_step(x: np.ndarray) -> float:
    """The step of the even grid to which `x` seems rounded, or 0."""
    centred = x - np.median(x)
    if reach := tame_reach(np.sort(centred)):  # A wild value need not lie on the grid.
        x = x[np.abs(centred) <= reach]
    levels = np.unique(x)
    if len(levels) in (1, len(x)):
        return 0.0
    gaps = np.diff(levels)
    # Gaps far below the usual one are errors of floating point.
    gaps = gaps[gaps > 1e-6 * np.quantile(gaps, 0.75)]
    smallest = gaps[gaps < 1.5 * gaps.min()].mean()
    for step in smallest / np.arange(1, 4):  # No two values need be neighbours on the grid.
        if np.abs(gaps / step - np.round(gaps / step)).max() < _OFF_GRID:
            return float(step) if _FINEST < 1 / np.std(x / step) <= _COARSEST else 0.0
    return 0.0


def rounded(values: np.ndarray, origin: float | np.ndarray, step: float | np.ndarray) -> np.ndarray:
    """The nearest points of the grid through `origin`. A step of 0 changes nothing."""
    cells = np.round((values - origin) / np.where(step, step, 1))
    return np.where(step, origin + step * cells, values)
