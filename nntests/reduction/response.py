"""A lower bound on conditional information, from how a target responds to the values of a source.

Residuals of the source blur a curve in its values wherever the confounders predict it, as a
target's past predicts a source with a memory. Residuals of the curves do not.
"""

import numpy as np

from ..conditioning.learning.covariates import Covariates
from ..inputs.points import Points
from ..numerics import features

_DEGREES, _SPREAD_DEGREES = (2, 3, 5, 8), (1, 2, 4)
# What a bend or a change of spread must add to twice the log likelihood, beyond its penalty.
_MARGIN = 5
_CONFOUNDER_DEGREE, _ROWS_PER_FUNCTION, _SCORING_STEPS = 6, 10, 4


def response_bound(source: Points, residual: np.ndarray, z: Covariates, tied: bool) -> float:
    """For a target's `residual` from its regression on `z`.

    Its normal scores have the entropy of a normal variable. Given the source, they have at most
    that of a normal variable with the fitted mean and spread. A `tied` target has no such entropy,
    and gets half the share of its variance that is explained, as a weak link would.
    """
    size = len(residual)
    # What the regression missed of the confounders must not be credited to a source that shares it.
    blocks = [axis.curves(_CONFOUNDER_DEGREE) for axis in z.rank_axes]
    bends = [block[k] for k in range(_CONFOUNDER_DEGREE) for block in blocks if k < len(block)]
    known = z.linear.extended(np.array(bends[: size // _ROWS_PER_FUNCTION]))
    scores = residual if tied else features.normal_scores(residual[None])[0]
    scores = features.standardised(known.residuals(scores))
    ranks = features.normal_scores(source.values.T[~source.categorical])
    curves = features.rank_polynomials(ranks, max(_DEGREES)).astype(float)
    lines = np.vstack([ranks, *map(features.indicators, source.values.T[source.categorical])])

    def span(degree: int) -> np.ndarray:
        shapes = [ranks**2, *curves[2:degree]] if degree > 1 else []
        return known.extended(np.vstack([lines, *shapes])).vectors[len(known.vectors) :]

    spans = {degree: span(degree) for degree in {1, *_DEGREES, *_SPREAD_DEGREES}}
    spans = {d: vectors for d, vectors in spans.items() if len(vectors) * _ROWS_PER_FUNCTION < size}
    if not spans or not scores.any():
        return 0.0
    free = size - known.rank
    errors = {d: scores - spans[d] @ scores @ spans[d] for d in (1, *_DEGREES) if d in spans}
    gains = {d: -np.log(max(np.mean(e**2), 1 / size**2)) / 2 for d, e in errors.items()}
    mean = max(gains, key=lambda d: 2 * free * gains[d] - 2 * len(spans[d]) - _MARGIN * (d > 1))
    bound = gains[mean] - len(spans[mean]) / (2 * free)
    if tied:
        return max(float(-np.expm1(-2 * bound) / 2), 0.0)
    spreads = [
        (_spread_gain(errors[mean], spans[d]), len(spans[d])) for d in _SPREAD_DEGREES if d in spans
    ]
    gain, count = max(spreads, key=lambda pair: free * pair[0] - pair[1])
    # A spread is easily overfitted, most of all with heavy tails, so it pays Schwarz's penalty.
    if 2 * free * gain > (np.log(size) * count + _MARGIN) * max(
        1, _kurtosis(errors[mean]) / 2 - 0.5
    ):
        bound += gain - count / (2 * free)
    return max(float(bound), 0.0)


def _kurtosis(values: np.ndarray) -> float:
    return float(np.mean(features.standardised(values) ** 4))


def _spread_gain(errors: np.ndarray, vectors: np.ndarray) -> float:
    """The log likelihood for each row that a log variance along orthonormal `vectors` adds."""
    squares, logs = features.standardised(errors) ** 2, np.zeros(len(errors))
    if not squares.any():
        return 0.0
    for _ in range(_SCORING_STEPS):
        ratios = squares * np.exp(-logs)
        logs += np.clip(vectors @ (ratios / ratios.mean()) @ vectors, -1, 1)
    return float(-(logs.mean() + np.log(np.mean(squares * np.exp(-logs)))) / 2)
