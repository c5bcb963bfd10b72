"""A quick score of what each of many columns might add about a target, from one regression."""

from itertools import chain, islice

import numpy as np

from ..inputs.variables import Variable
from ..numerics import features
from ..parallel.threads import serial_blas
from .learning.covariates import Covariates
from .residuals import adjust_block, blocks_of, selected

_DEGREES = (1, 2, 4, 12)
_MOST_TARGETS = 16


def screening_scores(candidates: Variable, target: Variable, given: Variable) -> np.ndarray:
    """For each candidate, Akaike's gain in the best of a few shapes of link. It is no test.

    The shapes are a curve in the candidate, a change of the target's spread, and a product of the
    candidate with one column of `given`.
    """
    with serial_blas:
        z = Covariates(given)
        each = chain.from_iterable(adjust_block(block, z, 2, None) for block in blocks_of(target))
        fits = [found for found in islice(each, _MOST_TARGETS) if len(found.residuals)]
        if not fits:
            return np.zeros(len(candidates.names))
        basis = z.linear.extended(selected(fits))
        means = np.array([found.residuals[0] for found in fits])
        weighted = [np.vstack([found.residuals[1:] for found in fits])]
        weighted += [np.vstack([means * c for c in axis.curves(2)[:4]]) for axis in z.rank_axes]

        def score(column: np.ndarray, categorical: bool) -> float:
            if categorical:
                return max(
                    _gain(basis.residuals(features.indicators(column)), part)
                    for part in (means, *weighted)
                )
            scores = features.normal_scores(column[None])
            curves = basis.residuals(features.rank_polynomials(scores, max(_DEGREES))[:, 0])
            gains = [_gain(curves[:degree], means) for degree in _DEGREES]
            return max(*gains, *(_gain(curves[:2], part) for part in weighted))

        return np.array([*map(score, candidates.values.T, candidates.categorical)])


def _gain(first: np.ndarray, second: np.ndarray) -> float:
    variances = first**2 @ second.T**2
    varies = variances > 1e-9
    return float(np.sum((first @ second.T)[varies] ** 2 / variances[varies] - 2))
