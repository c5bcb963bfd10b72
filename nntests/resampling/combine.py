"""Puts a statistic's components on one scale and merges them.

Every step treats all arrangements alike, the observed one included, so the test stays exact
however rough the tail probabilities are.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.gamma_tails import NORMAL_TABLE, fill_gamma_tails
from ..statistics.contract import Component
from .pvalues import excess, tie_tolerance

_LEAST_VARIANCE = 1e-30


class Evidence(NamedTuple):
    extremes: np.ndarray  # (arrangement, component) z-scores, folded if two-sided
    pvalues: np.ndarray  # Those that the components would have alone
    scores: np.ndarray  # Minus the log of each component's tail probability, as observed
    combined: np.ndarray  # Minus the log of the weighted harmonic mean of tail probabilities


def z_scores(values: np.ndarray, resolution: ArrayLike = 0) -> np.ndarray:
    """Standardise each column over the arrangements. A constant column becomes zero."""
    centred = excess(values, resolution)  # Exactly zero if constant, unlike a gap to the mean.
    centred -= centred.sum(axis=0) / len(values)
    spread = np.sqrt(np.vecdot(centred.T, centred.T) / len(values))
    centred *= 1 / np.where(spread > 0, spread, np.inf)
    return centred


def neg_log_tail(z: np.ndarray) -> np.ndarray:
    """Minus the log upper tail of each z-score, in a gamma law fitted to the rest of its column.

    Leaving the value out keeps a strong effect from widening its own null. Matching the skew
    keeps long-tailed components from winning by chance.
    """
    skews = np.vecdot(np.square(z).T, z.T) / len(z)
    scores, doubtful = _gamma_neg_log_tail(z, skews, 1 / (len(z) - 1)), (skews == 0).nonzero()[0]
    if len(doubtful):  # A constant column is no evidence.
        scores[:, doubtful] *= z[:, doubtful].any(axis=0)
    return scores


def _gamma_neg_log_tail(z: np.ndarray, skews: np.ndarray, share: float) -> np.ndarray:
    scores, room = np.empty(z.T.shape), np.empty(len(z))
    fill_gamma_tails(scores, room, np.ascontiguousarray(z.T), skews, share, NORMAL_TABLE)
    return scores.T


def combine(values: np.ndarray, components: Sequence[Component]) -> Evidence:
    """Merge (arrangement, component) values. Larger always means stronger evidence."""
    z = z_scores(np.asfortranarray(values), [c.resolution for c in components])
    scores = neg_log_tail(z)
    if both := [place for place, component in enumerate(components) if component.two_sided]:
        scores[:, both] = np.logaddexp(scores[:, both], neg_log_tail(-z[:, both])) - np.log(2)
        z[:, both] = np.abs(z[0, both]) + excess(np.abs(z[:, both]))
    pvalues = (z >= z[0]).sum(axis=0, dtype=np.int32) / len(z)
    return Evidence(z, pvalues, scores[0].copy(), _merged(scores, components))


def fitted_combiner(
    pilot: np.ndarray, components: Sequence[Component]
) -> Callable[[np.ndarray], np.ndarray]:
    """Like `combine` for one-sided components, but fixed by `pilot` arrangements of its own.

    Any number of observed and random arrangements can then be scored apart, and still compared.
    """
    mean = pilot.mean(axis=0)
    squares = np.square(pilot - mean)
    variance, third = squares.mean(axis=0), np.mean(squares * (pilot - mean), axis=0)
    tolerance = tie_tolerance(pilot, [component.resolution for component in components])
    spread = np.sqrt(variance + tolerance**2 + _LEAST_VARIANCE)

    def score(values: np.ndarray) -> np.ndarray:
        z = values - mean
        # Or a component that the pilot found constant would magnify its own rounding.
        z[np.abs(z) <= tolerance] = 0
        z /= spread
        return _merged(_gamma_neg_log_tail(z, third / spread**3, 0.0), components)

    return score


def _merged(scores: np.ndarray, components: Sequence[Component]) -> np.ndarray:
    """This overwrites the scores."""
    weights = np.array([component.weight for component in components], dtype=float)
    largest = scores.max(axis=1)
    scores -= largest[:, None]
    mean = np.einsum("ac,c->a", np.exp(scores, out=scores), weights / weights.sum())
    return largest + np.log(mean)
