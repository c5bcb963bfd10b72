"""What the default statistic is made of. Each file has a family's formula, reason and weight.

A weight is a share of the test's level, in about per cent. Where a family looks from x to y and
from y to x, each direction gets half. In the formulas, z²(f, g) is n times the squared correlation
of f and g, and u is the other variable's leading principal scores, at most eight.
"""

from ..correlations import in_one_pass
from .cells import CELLS
from .close_pairs import close_pairs
from .covariance import COVARIANCE
from .decorrelated_trend import DECORRELATED_TREND
from .density import DENSITY
from .neighbourhoods import neighbourhoods
from .period import PERIOD
from .shape import shape
from .shared_spread import shared_spread
from .spread import SPREAD
from .trend import trend

FAMILIES = [
    trend,
    shape,
    shared_spread,
    in_one_pass(DECORRELATED_TREND, COVARIANCE, CELLS, SPREAD, PERIOD, DENSITY),
    neighbourhoods,
    close_pairs,
]
