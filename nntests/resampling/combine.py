"""Puts a statistic's components on one scale and merges them.

Every step treats all arrangements alike, the observed one included, so the test stays exact.
"""

from collections.abc import Sequence

import numpy as np

from ..statistics.contract import Component

# A component that varies by less than this share of its size varies by rounding alone.
_ROUNDING = 1e-11


def z_scores(values: np.ndarray) -> np.ndarray:
    """Standardise each column over the arrangements. A constant column becomes zero."""
    centred = values - values.mean(axis=0)
    spread = np.sqrt(np.mean(centred**2, axis=0))
    varies = spread > _ROUNDING * np.abs(values).max(axis=0)
    return np.divide(centred, spread, out=np.zeros_like(centred), where=varies)


def evidence(values: np.ndarray, components: Sequence[Component]) -> np.ndarray:
    """(arrangement, component): larger is always more surprising under the null."""
    scores = z_scores(values)
    return np.where([component.two_sided for component in components], np.abs(scores), scores)
