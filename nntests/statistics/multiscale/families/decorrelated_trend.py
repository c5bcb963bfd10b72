"""Decorrelated trend: the mean of z²(a, u) over the standardised principal components a.

Among correlated columns, a shift along a minor axis hardly shows in any one of them.
"""

from ..correlations import Features, average
from ..functions import RowFunctions
from ..pair import PairDirection


def axes_to_use(direction: PairDirection) -> int:
    """Axes past a quarter of the rows are mostly noise."""
    points = direction.fixed.points
    return 0 if points.dimension == 1 else max(1, len(points) // 4)


def _axes(direction: PairDirection) -> RowFunctions | None:
    count = axes_to_use(direction)
    return direction.fixed.standardised_axes(count) if count else None


DECORRELATED_TREND = Features(_axes, {"decorrelated trend": average})
