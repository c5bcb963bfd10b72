"""How far the dependence between consecutive rows reaches."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from scipy import fft

from ..display import warn_caller
from ..inputs.errors import MentionsOptions
from ..inputs.points import Points
from ..inputs.ties import FEW_LEVELS
from ..numerics.features import normal_scores, numeric_columns, standardised

_FORGOTTEN = 0.15
_NOTABLE = 0.3
# Differences of white noise around a smooth curve have an autocorrelation of -0.5.
_ROUGH = -0.35
_MOST_COLUMNS = 64


class SerialDependenceWarning(MentionsOptions, UserWarning):
    """The rows look like a time series, but the test treats them as independent.

    Pass `Serial`, `Clusters` or `Within` as `permute`. If the rows are independent and merely
    ordered, the p-value is right and the warning can be filtered.

    Examples
    --------
    >>> import warnings
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x, y = rng.normal(size=(2, 200)).cumsum(axis=1)
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     result = nt.independence_test(x, y, n_resamples=99, rng=0)
    >>> caught[0].category is nt.SerialDependenceWarning
    True
    """


def memory(values: np.ndarray, categorical: np.ndarray) -> int:
    """The lags until no column's level or spread is still autocorrelated."""
    scores = normal_scores(numeric_columns(values, categorical))
    series, size = standardised(np.vstack([scores, np.abs(scores)])), len(values)
    spectrum = np.abs(fft.rfft(series, 2 * size)) ** 2
    correlations = fft.irfft(spectrum)[:, 1:size] / size
    return int(np.argmax(correlations < _FORGOTTEN, axis=1).max())


def _lag_one(series: np.ndarray) -> np.ndarray:
    series = standardised(series)
    # Two rare values that happen to adjoin must not pass for autocorrelation.
    products = np.minimum(series[:, 1:] * series[:, :-1], 4 + series.shape[1] / 25)
    return products.sum(axis=1) / series.shape[1]


def _looks_serial(values: np.ndarray, sorted_table: bool) -> bool:
    series = np.arcsinh(values.T[:_MOST_COLUMNS])
    size, columns = len(values), max(1, len(series))
    serial = _lag_one(series) > max(_NOTABLE, (3.5 + np.sqrt(np.log(columns))) / np.sqrt(size))
    if sorted_table and serial.any():
        # Sorting by one column makes related columns drift, with independent noise on top.
        serial &= _lag_one(np.diff(series)) > _ROUGH
    return bool(serial.any())


def _sorted_columns(values: np.ndarray) -> np.ndarray:
    """Those in order, and those whose few values each fill one run of rows."""
    steps = np.diff(values[:, :_MOST_COLUMNS], axis=0)
    changes = np.count_nonzero(steps, axis=0)
    ordered = np.asarray((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0))
    for position in np.flatnonzero(changes < FEW_LEVELS):
        ordered[position] |= len(np.unique(values[:, position])) == changes[position] + 1
    return np.flatnonzero(ordered & (changes > 0))


def warn_if_samples_are_serial(points: Points, sizes: Sequence[int]) -> None:
    for values in np.split(points.values, np.cumsum(sizes)[:-1]):
        keys = _sorted_columns(values)
        if len(keys):  # In a sorted table, runs of a category are most likely a second key.
            keys = np.union1d(keys, np.flatnonzero(points.categorical))
        if _looks_serial(np.delete(values, keys, axis=1), len(keys) > 0):
            return _warn("a sample")


def warn_if_both_are_serial(x: Points, y: Points) -> None:
    """Shuffling is right if either variable's rows are independent."""
    x_sorted, y_sorted = (len(_sorted_columns(points.values)) > 0 for points in (x, y))
    if _looks_serial(x.values, y_sorted and not x_sorted) and _looks_serial(
        y.values, x_sorted and not y_sorted
    ):
        _warn("both x and y")


def warn_if_columns_are_serial(columns: Mapping[Hashable, Points]) -> None:
    """A table's columns are tested in pairs, so it takes two."""
    keys = [name for name, points in columns.items() if len(_sorted_columns(points.values))]
    serial = [
        name
        for name, points in columns.items()
        if name not in keys
        and not points.categorical.any()
        and _looks_serial(points.values, bool(keys))
    ]
    if len(serial) > 1:
        _warn(f"the columns {serial[0]!r} and {serial[1]!r}")


def _warn(where: str) -> None:
    message = (
        "Consecutive rows of {where} are alike, which can make the p-value far too small. For a "
        "time series pass {serial}; for repeated measures, {clusters}. "
        "If the rows are independent and merely sorted, the p-value is right."
    )
    warn_caller(SerialDependenceWarning(message, where=where))
