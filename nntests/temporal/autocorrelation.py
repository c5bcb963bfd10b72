"""How alike a series is to itself some steps later."""

import numpy as np
import scipy
from numpy import fft

from ..numerics.features import normal_scores, numeric_columns, standardised

# An autocorrelation below this counts as none in `reach` (benchmarks/run.py series-given).
_FORGOTTEN = 0.15


def periodogram(series: np.ndarray, length: int) -> np.ndarray:
    """Of each row, padded to twice the `length` so that its end does not wrap round."""
    return np.asarray(np.abs(fft.rfft(series, 2 * length)) ** 2 / series.shape[-1])


def autocorrelations(series: np.ndarray) -> np.ndarray:
    """Of each standardised row, from lag 0 on."""
    size = series.shape[-1]
    return fft.irfft(periodogram(series, scipy.fft.next_fast_len(size, real=True)))[..., :size]


def lag_one(values: np.ndarray) -> float:
    """The autocorrelation of the normal scores, which no wild value can sway."""
    scores = standardised(normal_scores(values[None]))[0]
    return float(scores[1:] @ scores[:-1] / len(scores))


def reach(values: np.ndarray, categorical: np.ndarray) -> int:
    """The lags until no column's level or spread is still autocorrelated."""
    scores = normal_scores(numeric_columns(values, categorical))
    correlations = autocorrelations(standardised(np.vstack([scores, np.abs(scores)])))
    return int(np.argmax(correlations[:, 1:] < _FORGOTTEN, axis=1).max())
