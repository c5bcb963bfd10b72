"""Shape: the mean of z²(p, q) over the rank polynomials p of x's columns and q of y's.

It is taken up to degree 2, 4 and 8, and sees changes of scale, skew and tails, and links that bend.
"Curve in x" keeps only q of degree 1 and p up to degree 4: a smooth regression of y on x, which
the many other products would dilute.
"""

from ..pair import Evaluator, Partners, RankedPair
from ..projections import Projections
from ..terms import Terms, over_column_pairs

WEIGHTS = {2: (5, 2), 4: (5, 2), 8: (2, 0.5)}  # By degree: for all columns, and for one column.
CURVE_WEIGHT = 3
_CURVE_DEGREE = 4


def shape(pair: RankedPair) -> list[Evaluator]:
    fixed, moving = pair.by_columns
    degrees, size = (len(fixed.curves), len(moving.curves)), fixed.curves.shape[2]
    if max(degrees) == 1:
        return []
    responses = fixed.moving.as_responses(moving.curves.reshape(-1, size))
    projections = Projections(responses, fixed.curves.reshape(-1, size))
    axes = *moving.curves.shape[:2], *fixed.curves.shape[:2]
    inverse, suffixes = fixed.inverse, (fixed.suffix, moving.suffix)

    def terms(partners: Partners) -> Terms:
        (squares,) = projections.squares(partners[inverse])
        grid = squares.reshape(*axes, squares.shape[-1])
        for degree, weights in WEIGHTS.items():
            if degree // 2 < max(degrees):
                by_pair = grid[:degree, :, :degree].mean(axis=(0, 2))
                yield from over_column_pairs(f"shape, degree {degree}", *weights, by_pair)
        if min(degrees) > 1:
            curves = grid[0, :, :_CURVE_DEGREE], grid[:_CURVE_DEGREE, :, 0]
            for suffix, curve in zip(suffixes, curves, strict=True):
                yield "curve" + suffix, CURVE_WEIGHT / 2, curve.mean(axis=(0, 1, 2))

    return [terms]
