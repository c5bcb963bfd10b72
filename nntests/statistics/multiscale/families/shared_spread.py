"""Shared spread: z²(s, t), where s and t sum the quadratic rank polynomials of x's and y's columns.

It sees a scale that all columns have in common, which is too faint in any one pair of them.
"""

import numpy as np

from ..pair import Evaluator, Partners, RankedPair
from ..projections import Projections
from ..terms import Terms

WEIGHT = 1.5


def shared_spread(pair: RankedPair) -> list[Evaluator]:
    if min(len(direction.curves) for direction in pair.by_columns) == 1:
        return []
    fixed, moving = (
        d.curves[1].sum(axis=0, keepdims=True) / np.sqrt(d.curves.shape[1]) for d in pair.by_columns
    )
    inverse = pair.by_columns[0].inverse
    projections = Projections(pair.by_columns[0].moving.as_responses(moving), fixed)

    def terms(partners: Partners) -> Terms:
        yield "shared spread", WEIGHT, projections.squares(partners[inverse])[0][0, 0]

    return [terms]
