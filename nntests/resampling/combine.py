"""Puts a statistic's components on one scale and merges them.

Every step treats all arrangements alike, the observed one included, so the test stays exact
however rough the tail probabilities are.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from ..parallel.threads import run_tasks, spans
from ..statistics.contract import Component
from .pvalues import join_ties, tie_tolerance

_LEAST_VARIANCE = 1e-30
_SKEW_RANGE = (0.05, 4.0)
_BLOCK_CELLS = 2**13


class Evidence(NamedTuple):
    extremes: np.ndarray  # (arrangement, component) z-scores, folded if two-sided
    scores: np.ndarray  # Minus the log of each component's tail probability, as observed
    combined: np.ndarray  # Minus the log of the weighted harmonic mean of tail probabilities


def z_scores(values: np.ndarray) -> np.ndarray:
    """Standardise each column over the arrangements. A constant column becomes zero."""
    centred = values - values[0]  # Exactly zero if constant, which the mean need not make it.
    centred -= centred.mean(axis=0)
    spread = np.sqrt(np.mean(centred**2, axis=0))
    return centred * np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)


def neg_log_tail(z: np.ndarray) -> np.ndarray:
    """Minus the log upper tail of each z-score, in a gamma law fitted to the rest of its column.

    Leaving the value out keeps a strong effect from widening its own null. Matching the skew
    keeps long-tailed components from winning by chance.
    """
    size, squares = len(z), z * z
    cubes = squares * z
    mean, second = z / (1 - size), (size - squares) / (size - 1)
    variance = np.maximum(second - mean * mean, 1e-8)
    third = (cubes.sum(axis=0) - cubes) / (size - 1) - mean * (3 * second - 2 * mean * mean)
    return _gamma_neg_log_tail(z, mean, variance, third) * z.any(axis=0)


def _gamma_neg_log_tail(
    values: np.ndarray, mean: np.ndarray, variance: np.ndarray, third: np.ndarray
) -> np.ndarray:
    spread = np.sqrt(variance)
    skew = np.clip(third / (variance * spread), *_SKEW_RANGE)
    # Wilson and Hilferty's cube root makes a gamma variable nearly normal.
    normal = 6 / skew * (np.cbrt(1 + skew / 2 * (values - mean) / spread) - 1) + skew / 6
    return -log_ndtr(-normal)


def combine(values: np.ndarray, components: Sequence[Component]) -> Evidence:
    """Merge (arrangement, component) values. Larger always means stronger evidence."""
    z = z_scores(join_ties(np.asfortranarray(values), [c.resolution for c in components]))
    blocks = spans(len(components), _BLOCK_CELLS / len(z))
    scores = np.hstack(list(run_tasks(lambda block: neg_log_tail(z[:, block]), blocks)))
    for column in np.flatnonzero([component.two_sided for component in components]):
        scores[:, column] = np.logaddexp(scores[:, column], neg_log_tail(-z[:, column])) - np.log(2)
        z[:, column] = np.abs(z[:, column])
    return Evidence(z, scores[0].copy(), _merged(scores, components))


def fitted_combiner(
    pilot: np.ndarray, components: Sequence[Component]
) -> Callable[[np.ndarray], np.ndarray]:
    """Like `combine` for one-sided components, but fixed by `pilot` arrangements of its own.

    Any number of observed and random arrangements can then be scored apart, and still compared.
    """
    mean = pilot.mean(axis=0)
    variance, third = (np.mean((pilot - mean) ** power, axis=0) for power in (2, 3))
    tolerance = tie_tolerance(pilot, [component.resolution for component in components])
    variance += tolerance**2 + _LEAST_VARIANCE

    def score(values: np.ndarray) -> np.ndarray:
        # Or a component that the pilot found constant would magnify its own rounding.
        values = np.where(np.abs(values - mean) <= tolerance, mean, values)
        return _merged(_gamma_neg_log_tail(values, mean, variance, third), components)

    return score


def _merged(scores: np.ndarray, components: Sequence[Component]) -> np.ndarray:
    weights = np.array([component.weight for component in components])
    largest = scores.max(axis=1, keepdims=True)
    mean = np.sum(np.exp(scores - largest) * weights, axis=1) / weights.sum()
    return largest[:, 0] + np.log(mean)
