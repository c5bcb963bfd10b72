"""What a series' own past and a trend predict of it."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.polynomial.legendre import legvander

# The longest order that is tried (benchmarks/run.py series-pairs)
_MOST_LAGS, _ROWS_PER_LAG = 30, 6
_LEAST_VARIANCE = 1e-12


class Autoregression(NamedTuple):
    """`cost` is Schwarz's criterion, and `lags` the filter that leaves the `innovations`."""

    cost: float
    lags: np.ndarray
    innovations: np.ndarray

    def spectrum(self, size: int) -> np.ndarray:
        """At the frequencies of a real transform of this size, on the scale of a periodogram."""
        gain = np.abs(scipy.fft.rfft(self.lags, size)) ** 2
        return np.asarray(self.innovations.var() / np.maximum(gain, _LEAST_VARIANCE))


def autoregression(series: np.ndarray, most: int = _MOST_LAGS) -> Autoregression:
    """Burg's fit, whose lattice also gives the innovations of the first rows."""
    size, forward = len(series), series - series.mean()
    backward, variance = forward, max(forward @ forward / size, _LEAST_VARIANCE)
    lags, start, penalty = np.ones(1), [], 0.0
    best = Autoregression(size * np.log(variance), lags, forward)
    for order in range(1, min(most, size // _ROWS_PER_LAG) + 1):
        start.append(forward[0] / np.sqrt(variance))
        forward, backward = forward[1:], backward[:-1]
        step = 2 * (forward @ backward) / (forward @ forward + backward @ backward + 1e-300)
        forward, backward = forward - step * backward, backward - step * forward
        lags = np.concatenate([lags, [0]])
        lags = lags - step * lags[::-1]
        kept = max(1 - step**2, _LEAST_VARIANCE)
        variance = max(variance * kept, _LEAST_VARIANCE)
        penalty += np.log(size) - order * np.log(kept)
        if (cost := size * np.log(variance) + penalty) < best.cost:
            best = Autoregression(
                cost, lags, np.append(np.sqrt(variance) * np.array(start), forward)
            )
    return best


def trend(series: np.ndarray, steps: np.ndarray, degree: int) -> np.ndarray:
    """The least-squares fit of a polynomial in time."""
    terms = legvander(2 * (steps - steps[0]) / max(steps[-1] - steps[0], 1) - 1, degree)
    return np.asarray(terms @ np.linalg.lstsq(terms.T @ terms, terms.T @ series, rcond=1e-10)[0])
