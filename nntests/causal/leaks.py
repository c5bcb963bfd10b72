"""Rules that look at each variable alone. A suite on which one does well leaks its answers.

Each takes two standardised columns, and is positive if it takes the first for the cause.
"""

import numpy as np
import scipy

_BINS = 20


def _fewer_values(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.log(len(np.unique(y)) / len(np.unique(x))))


def _less_skew(x: np.ndarray, y: np.ndarray) -> float:
    return round(float(abs(np.mean(y**3)) - abs(np.mean(x**3))), 9)


def _larger_entropy(x: np.ndarray, y: np.ndarray) -> float:
    return round(_entropy(x) - _entropy(y), 9)


def _entropy(column: np.ndarray) -> float:
    counts, edges = np.histogram(column, _BINS)
    return float(scipy.stats.entropy(counts) + np.log(edges[1] - edges[0]))


BASELINES = {
    "fewer distinct values": _fewer_values,
    "less skew": _less_skew,
    "larger entropy": _larger_entropy,
}
