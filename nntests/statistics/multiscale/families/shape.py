"""Shape: the mean of z²(p, q) over the rank polynomials p of x's columns and q of y's.

It is taken up to degree 2, 4 and 8, and sees changes of scale, skew and tails, and links that bend.
"One column" is the largest such mean for one pair of columns.
"""

from ..functions import RowFunctions
from ..pair import Evaluator, Partners, RankedPair
from ..terms import Terms, over_column_pairs

_DEGREES = (2, 4, 8)
# Above the lowest degree, which is always taken.
_MOST_PRODUCTS = 1024


def _products(first: RowFunctions, second: RowFunctions, degree: int) -> int:
    return min(len(first), degree) * first.shape[1] * min(len(second), degree) * second.shape[1]


def shape(pair: RankedPair) -> list[Evaluator]:
    fixed, moving = pair.by_columns
    first, second = fixed.curves, moving.curves
    names = {
        degree: name
        for degree in _DEGREES
        if degree // 2 < max(len(first), len(second))
        and (degree == 2 or _products(first, second, degree) <= _MOST_PRODUCTS)
        and pair.weight(name := f"shape, degree {degree}") + pair.weight(f"{name}, one column")
    }
    if not names:
        return []
    first, second = first.up_to(max(names)), second.up_to(max(names))
    requested = pair.squares_by_columns(first, second)
    axes, weight = (*second.shape, *first.shape), pair.weight

    def terms(partners: Partners) -> Terms:
        (squares,) = requested(partners)
        grid = squares.reshape(*axes, squares.shape[-1])
        for degree, name in names.items():
            part = grid[:degree, :, :degree]
            means = part.sum(axis=(0, 2)) / (part.shape[0] * part.shape[2])
            yield from over_column_pairs(name, weight, means)

    return [terms]
