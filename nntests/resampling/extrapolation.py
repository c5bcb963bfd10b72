"""P-values below the smallest that a number of arrangements can give."""

import numpy as np

_TAIL = 40
_CAUTION = 3


def null_tail(null: np.ndarray) -> np.ndarray:
    """The largest values of a null distribution, in order."""
    return np.sort(null)[-_TAIL:].copy()


def extrapolated(pvalue: float, statistic: float, tail: np.ndarray) -> float:
    """From an exponential tail, taken as heavier than it looks. Not if the null is lumpy."""
    if len(np.unique(tail.round(6))) < _TAIL * 3 // 4:
        return pvalue
    scale = _CAUTION * np.mean(tail[1:] - tail[0])
    return float(pvalue * np.exp(-np.clip((statistic - tail[-1]) / scale, 0, 600)))
