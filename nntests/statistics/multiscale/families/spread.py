"""Spread: z²(s, u), where s sums the quadratic rank polynomials of all columns.

s is a row's distance from the centre, so this sees a change of scale in many columns at once.
"""

import numpy as np

from ....numerics.features import standardised
from ..correlations import Features
from ..pair import Direction


def _distance_from_centre(direction: Direction) -> np.ndarray | None:
    if len(direction.curves) == 1:
        return None
    return standardised(direction.curves[1].sum(axis=0, keepdims=True))


SPREAD = Features("spread", weight=3, functions=_distance_from_centre)
