"""What a column shows at a glance: that it only counts the rows, or that it plainly has steps."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ...analyses.identifiers import bookkeeping
from ...inputs.points import Points
from ...numerics.features import standardised
from ...numerics.past_and_steps import Splits, step_means
from ...numerics.windows import SHORTEST
from ...temporal.autocorrelation import autocorrelations

_FEWEST_TICKS, _LONG_RUN = 10, 10
# In median moves from row to row; and the autocorrelation that a flat segment may have.
_LEAP, _FLAT = 4.5, 0.3
# In standard deviations of the noise; and the chance that random switching is as regular.
_LARGE_STEP, _REGULAR = 3.5, 0.001
_NONE = np.empty(0, dtype=np.int64)


def counters(frame: pd.DataFrame) -> dict[Hashable, str]:
    """The columns that differ between any two segments, and why. One alone is taken as the data."""
    if frame.shape[1] == 1 or len(frame) < 2 * SHORTEST or frame.columns.has_duplicates:
        return {}
    halves = [frame.iloc[: len(frame) // 2], frame.iloc[len(frame) // 2 :]]
    found = bookkeeping(halves, [name for name in frame if isinstance(name, str)])
    for name, column in frame.select_dtypes("number").items():
        values = column.dropna()
        one_way = values.is_monotonic_increasing or values.is_monotonic_decreasing
        if one_way and values.nunique() >= _FEWEST_TICKS:
            found.setdefault(name, "it only rises or only falls")
    return found


def plain_steps(points: Points) -> np.ndarray:
    """The cuts that need no weighing against the dependence between rows."""
    found = [_switches(column) for column in points.values.T]
    found += [_leaps(column) for column in points.values.T[~points.categorical]]
    return np.unique(np.concatenate([_NONE, *found]))


def regular_steps(points: Points) -> np.ndarray:
    """The cuts of large steps that no memory would space so evenly, however close they are."""
    found = map(_noisy_switches, points.values.T[~points.categorical])
    return np.unique(np.concatenate([_NONE, *found]))


def _switches(column: np.ndarray) -> np.ndarray:
    """Where a column that holds its value for long runs takes another.

    A Markov chain has such runs too, but they are many, and some of them are short.
    """
    size, cuts = len(column), np.flatnonzero(np.diff(column)) + 1
    shortest = np.diff(cuts, prepend=0, append=size).min()
    if shortest >= SHORTEST and len(cuts) <= np.log2(size) / 2:
        return cuts
    return cuts if _chance_of_long_runs(cuts, size) < 0.01 else _NONE


def _chance_of_long_runs(cuts: np.ndarray, size: int) -> float:
    """That so many runs of random lengths have none shorter. It is 1 if any run is short."""
    shortest = np.diff(cuts, prepend=0, append=size).min()
    chance = (1 - (len(cuts) + 1) * (shortest - 1) / size) ** len(cuts)
    return float(chance) if shortest >= _LONG_RUN else 1.0


def _noisy_switches(column: np.ndarray) -> np.ndarray:
    """Where a column takes large steps between flat runs that are too regular for a Markov chain.

    Many such steps look like a long memory, since each row is much like the one before.
    """
    size = len(column)
    if size < 2 * _LONG_RUN or not (noise := np.mean(np.diff(column) ** 2) / 2):
        return _NONE
    splits = Splits(column - column.mean(), 2 * np.log(size) * noise)
    if not 0 < len(splits.cuts) < size / SHORTEST / 2:
        return _NONE
    cuts = splits.first(len(splits.cuts))
    means = step_means(column, cuts)
    cuts = cuts[np.abs(means[cuts] - means[cuts - 1]) > _LARGE_STEP * np.std(column - means)]
    regular = _chance_of_long_runs(cuts, size) < _REGULAR
    return cuts if regular and _is_flat(column, cuts) else _NONE


def _is_flat(column: np.ndarray, cuts: np.ndarray) -> bool:
    rest = standardised(column - step_means(column, cuts))
    return bool(rest.any() and autocorrelations(rest)[1] < _FLAT)


def _leaps(column: np.ndarray) -> np.ndarray:
    """Where a column leaps across a wide gap between two flat segments.

    Ranks close the gap, and in a short series what is left looks like a random walk.
    """
    moves = np.abs(np.diff(column))
    cuts = np.flatnonzero(moves > _LEAP * np.median(moves)) + 1
    if not np.median(moves) or not 0 < len(cuts) <= len(column) / SHORTEST:
        return _NONE
    starts = np.append(0, cuts)
    lows, highs = np.minimum.reduceat(column, starts), np.maximum.reduceat(column, starts)
    gaps = np.maximum(lows[1:] - highs[:-1], lows[:-1] - highs[1:])
    long = np.diff(starts, append=len(column)) >= SHORTEST
    widths = np.maximum(highs[1:] - lows[1:], highs[:-1] - lows[:-1])
    return cuts[_is_flat(column, cuts) & long[1:] & long[:-1] & (gaps > widths / 2)]
