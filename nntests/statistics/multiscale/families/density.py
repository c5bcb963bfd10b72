"""Density: z²(d, u), where d is the normal score of a row's distance to its nearest neighbours.

It sees that one sample is more concentrated than the other, whatever the shape that they lie on.
"""

import numpy as np

from ....numerics.features import normal_scores, standardised
from ..correlations import Features, average
from ..pair import PairDirection


def _local_radii(direction: PairDirection) -> np.ndarray | None:
    if not direction.neighbourhoods or direction.neighbourhoods.log_radii is None:
        return None
    return standardised(normal_scores(direction.neighbourhoods.log_radii[None]))


DENSITY = Features(_local_radii, {"density": average})
