"""Covariance: the mean of z²(a², u) over the standardised principal components a.

It sees a change in how the columns correlate, which leaves each column as it was.
"""

import numpy as np

from ....numerics.features import standardised
from ..correlations import Features, average
from ..pair import PairDirection
from .decorrelated_trend import axes_to_use


def _squared_axes(direction: PairDirection) -> np.ndarray | None:
    axes = direction.fixed.axes[: axes_to_use(direction)]
    return standardised(standardised(axes) ** 2) if len(axes) else None


COVARIANCE = Features(_squared_axes, {"covariance": average})
