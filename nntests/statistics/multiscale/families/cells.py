"""Cells: the mean of z²(c, u) over the indicators c of a variable's few distinct rows.

Such a variable has no neighbourhoods, and smooth functions of single columns would miss a level
that stands out, or an interaction.
"""

import numpy as np

from ....numerics.features import indicators, standardised
from ..correlations import Features, average
from ..pair import PairDirection


def _cell_indicators(direction: PairDirection) -> np.ndarray | None:
    variable = direction.fixed
    # The trend and the lowest shape say all about one category, or about three numbers.
    if variable.cells is None or (variable.points.dimension == 1 and variable.degree <= 2):
        return None
    return standardised(indicators(variable.cells[variable.order]))


CELLS = Features(_cell_indicators, {"cells": average})
