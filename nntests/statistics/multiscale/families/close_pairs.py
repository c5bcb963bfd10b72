"""Close pairs: the sum of c / (c + d²) over each row and its k neighbours, divided by √(nk).

d is their distance in u. Sums over neighbourhoods cancel on a curve with several branches, such as
a circle; this does not. Such a curve is crossed in few rows of one variable, while noise blurs it
in the other. So k is small, c is wide, and each direction is a component of its own. In place of u,
one column takes its own values if they have the lighter tails: ranks make even noise uneven.
"""

import math
from functools import partial

import numpy as np

from ....numerics.features import lighter_tailed
from ....numerics.lanes import Responses
from ..pair import Evaluator, PairDirection, Partners, RankedPair
from ..ranked import RankedVariable
from ..search import MOST_NEAREST
from ..terms import Terms

_C = 0.2


def close_pairs(pair: RankedPair) -> list[Evaluator]:
    if not (weight := pair.weight("close pairs")):
        return []
    directions = [direction for direction in pair.directions if direction.neighbourhoods]
    return [
        partial(_terms, d, Responses(_coordinates(d.moving)), weight / len(directions))
        for d in directions
    ]


def _coordinates(variable: RankedVariable) -> np.ndarray:
    scores = variable.principal_scores
    if variable.numbers == variable.points.dimension == 1:
        scores = lighter_tailed(variable.points.values.T, scores)
    return variable.as_responses(scores)


def _terms(
    direction: PairDirection, responses: Responses, weight: float, partners: Partners
) -> Terms:
    assert direction.neighbourhoods
    size = len(direction.fixed.order)
    k = min(round(0.7 * math.sqrt(size)), MOST_NEAREST)
    # In more dimensions even the closest rows are further apart.
    c = _C * responses.count**2
    sums = direction.neighbourhoods.closeness(responses, partners.lanes[direction.inverse], k, c)
    yield f"k={k}, close pairs{direction.suffix}", weight, sums / math.sqrt(size * k)
