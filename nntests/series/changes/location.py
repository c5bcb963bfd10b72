"""Where exactly the one change of a stretch lies.

The features that differ at a first guess are merged into a log-likelihood ratio for each row. Its
cumulative sum is the log-likelihood of each place.
"""

import numpy as np
from scipy.special import logit, softmax

from ...numerics.features import standardised
from ...numerics.logistic import logistic_fit
from ...numerics.past_and_steps import step_means
from ...numerics.windows import SHORTEST
from ...temporal.autocorrelation import autocorrelations
from .features import FeatureFamily

_ROUNDS = 3
_RIDGE = 0.5
_FURTHER_EVIDENCE = 16
_PERSISTENT = 0.3


def locate_change(families: list[FeatureFamily], edges: dict[int, np.ndarray], guess: int) -> int:
    size = families[0].features.shape[1]
    for _ in range(_ROUNDS):
        after = np.arange(size) >= guess
        scores = _discriminants(families, edges, after)
        likelihood = _log_likelihood(scores, after)[SHORTEST : size - SHORTEST + 1]
        # The median of the posterior is nearer the truth, on average, than its mode.
        before, guess = guess, SHORTEST + int(softmax(likelihood).cumsum().searchsorted(0.5))
        if guess == before:
            break
    return guess


def _discriminants(
    families: list[FeatureFamily], edges: dict[int, np.ndarray], after: np.ndarray
) -> np.ndarray:
    """For each family that tells the two sides apart, how much each row is like the later one.

    A row has no say in its own score, or the guess would confirm itself.
    """
    side = standardised(after.astype(float)) / np.sqrt(len(after))
    scores, evidence = [], []
    for family in families:
        z = family.features @ side
        kept = np.maximum(1 - max(1, np.log(len(z)), z @ z / len(z) / 4) / (z * z + 1e-12), 0)
        scores.append((kept * z) @ family.features - side * (kept @ family.features**2))
        evidence.append(np.log(sum(family.weights)))
    for pairs in edges.values():
        votes = (np.bincount(pairs[:, i], side[pairs[:, 1 - i]], len(side)) for i in (0, 1))
        scores.append(sum(votes))
        evidence.append(0.0)
    candidates = standardised(np.array(scores))
    # Forward selection: a family is used only if it adds clearly to those before it.
    chosen, left = list[int](), candidates
    while len(chosen) < len(candidates):
        z = np.maximum(left @ side, 0)
        best = int(np.argmax(z * z + 2 * np.array(evidence) * (z > 0)))
        if chosen and z[best] ** 2 + 2 * evidence[best] < _FURTHER_EVIDENCE:
            break
        chosen.append(best)
        left = standardised(left - np.outer(left @ left[best] / len(side), left[best]))
    return candidates[chosen]


def _log_likelihood(scores: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For a change before each row, and after the last."""
    ratios = logistic_fit(scores, after, _RIDGE).log_odds - logit(after.mean())
    residuals = ratios - step_means(ratios, np.array([np.argmax(after)]))
    memory = autocorrelations(standardised(residuals))[1]
    if memory < _PERSISTENT:
        return np.append(0, -ratios.cumsum())
    return _autoregressive(ratios, after, memory, residuals.var())


def _autoregressive(
    ratios: np.ndarray, after: np.ndarray, memory: float, variance: float
) -> np.ndarray:
    """The same for a step under AR(1) noise, where the jump itself says most about its place."""
    low, high = ratios[~after].mean(), ratios[after].mean()
    innovations = np.append(0, (ratios[1:] - low) - memory * (ratios[:-1] - low))
    jump, drift = high - low, (high - low) * (1 - memory)
    gains = drift * (innovations - drift / 2)
    likelihood = jump * (innovations - jump / 2) - gains.cumsum()
    return np.append(likelihood, -np.inf) / (variance * (1 - memory**2) + 1e-12)
