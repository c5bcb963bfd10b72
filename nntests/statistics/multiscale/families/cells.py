"""Cells: the mean of z²(c, u) over the indicators c of a variable's few distinct rows.

Such a variable has no neighbourhoods, and its columns one by one would miss their interaction.
"""

import numpy as np

from ....numerics.features import indicators, standardised
from ..correlations import Features
from ..pair import Direction


def _cell_indicators(direction: Direction) -> np.ndarray | None:
    variable = direction.fixed
    if variable.cells is None or variable.points.dimension == 1:
        return None
    return standardised(indicators(variable.cells[variable.order]))


CELLS = Features("cells", weight=10, functions=_cell_indicators)
