"""Period: the largest z²(cos ωa, u) + z²(sin ωa, u) over frequencies ω and numeric columns a.

Each wave is standardised. This sees an oscillation, which neighbourhoods find only when each of
its turns holds many rows.
"""

import numpy as np

from ....numerics.features import waves
from ..correlations import Features
from ..pair import PairDirection

_MOST_COLUMNS = 3


def _waves(direction: PairDirection) -> np.ndarray | None:
    points = direction.fixed.points
    numeric = points.values.T[~points.categorical]
    if direction.fixed.cells is not None or not 0 < len(numeric) <= _MOST_COLUMNS:
        return None
    return np.concatenate([waves(column) for column in numeric])


def _strongest_wave(squares: np.ndarray) -> np.ndarray:
    return (squares[::2] + squares[1::2]).max(axis=0)


PERIOD = Features(_waves, {"period": _strongest_wave})
