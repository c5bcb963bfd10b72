"""The noise that a series may have without any change: its memory, its size and its shocks.

The benchmarks `changes-level` and `changes-slow-level` measure the false alarms that this package's
constants allow. `changes-kinds`, `changes-hard` and `changes-left-out` measure what they lose.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from ...temporal.segments import SHOCK

TINY = 1e-10
# The rows that show the local variance, and the factor by which chance alone moves it.
_WINDOW, _SLACK = 41, 1.5
# The prior shares of white noise, autoregressions, those under white noise, and smooth wandering.
_SHARES = (0.5, 0.15, 0.3, 0.05)
# A slope or a feature that stays put for longer than the rows over this has changed.
_FEWEST_SPELLS = 12
# A curve must bend slowly beside its noise, or it could follow any kink.
_BEND = 0.005
# This bounds the frequencies of a spectrum, and its square the rows of a curve's memory.
_DETAIL = 100


class Noises(NamedTuple):
    """Rows of `models` for `kernels/kalman.py`, white noise first. Innovations have variance 1."""

    models: np.ndarray
    log_priors: np.ndarray


@lru_cache
def noises(size: int, loudest: int, free: bool) -> Noises:
    """A memory has up to e to the `loudest` times the variance of the white noise.

    A `free` series may also have no white noise at all, and wander as far as it likes.
    """
    spell = max(size / _FEWEST_SPELLS, 2)
    lengths = 2 ** np.arange(0.25, np.log2(size if free else spell) + 1, 0.5)
    roots, slow = 1 - 1 / lengths, 1 - 1 / lengths[2::2]
    ratios = np.exp(np.arange(min(loudest - 3, -2), loudest + 1))
    # Each has two coefficients, and its variance over that of the white noise.
    families = [
        [(0.0, 0.0, np.inf)],
        [(a, 0.0, np.inf) for a in [-0.5, *roots[free | (lengths < SHOCK)]]],
        [(a, 0.0, ratio) for a in slow for ratio in ratios],
        _smooth(slow[::-2], roots[lengths < spell][1::2], loudest) if free else [],
    ]
    a, b, ratio = np.transpose([model for family in families for model in family])
    variance = (1 - b) / ((1 + b) * (1 - a - b) * (1 + a - b))
    white = variance / ratio
    # Kolmogorov's formula: the variance of the innovations is the spectrum's geometric mean.
    z = np.exp(1j * np.pi * (np.arange(_DETAIL) + 0.5) / _DETAIL)[:, None]
    unit = np.exp(np.log1p(white * np.abs(1 - a * z - b * z * z) ** 2).mean(axis=0))
    sizes = np.array([np.ones(len(a)), white, variance, variance * a / (1 - b)]) / unit
    priors = [s / len(family) for s, family in zip(_SHARES, families, strict=True) for _ in family]
    return Noises(np.column_stack([a, b, *sizes]), np.log(priors))


def _smooth(slow: np.ndarray, brief: np.ndarray, loudest: int) -> list[tuple[float, float, float]]:
    """Series whose steps have a memory, and curves under noise."""
    return [(a + b, -a * b, np.inf) for a in slow for b in brief if b < a] + [
        (2 * a, -a * a, ratio)
        for a in slow[1 - slow > _DETAIL**-2]
        for ratio in np.exp(2 * np.arange(loudest + 2))
        if ratio * (1 - a) ** 3 < _BEND
    ]


def persistence(model: np.ndarray) -> float:
    """The autocorrelation at lag 1, or 0 if that is negative."""
    *_, white, variance, covariance = model
    return max(0.0, float(covariance / (variance + white)))


def memory(model: np.ndarray) -> float:
    """Roughly for how many rows one row matters, or 0 for white noise."""
    return float(1 / (1 - abs(np.roots([1, *-model[:2]])).max())) if model[0] else 0.0


def variances(values: np.ndarray, robust: bool) -> tuple[np.ndarray, float, float]:
    """The noise's variance at each row, the share of it that the rows fill, and that of rounding.

    The steps from row to row show it, and few changes affect those. It is never below that of the
    whole series, so that a quiet part is judged as a reader of the plot would judge it.
    """
    steps = np.diff(values)
    squares = np.pad((steps - np.median(steps)) ** 2 / 2, (1, 0), "edge")
    tied = np.mean(squares < TINY)
    rounding = tied * (1 - tied) * np.median(squares[squares >= TINY]) if tied < 1 else 0.0
    limit, whole = SHOCK**2 if robust else len(values) ** 2, squares.mean()
    for _ in range(8):
        whole = max(np.minimum(squares, limit * whole).mean(), rounding, TINY)
    local = np.full(len(values), whole)
    for _ in range(4):
        own = scipy.ndimage.uniform_filter1d(np.minimum(squares, limit * local), _WINDOW)
        local = np.maximum(own, whole)
    filled = max(np.minimum(own * _SLACK / whole, 1).mean(), 1 / len(values))
    return np.maximum(local / _SLACK, whole), filled, rounding
