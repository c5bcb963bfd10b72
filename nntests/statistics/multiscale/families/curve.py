"""Curve: the mean of z²(p, u) over the rank polynomials p of a variable's columns.

It is taken up to degree 2 and 4. "One column" is the largest of the columns' means, and also goes
up to degree 8. This is a smooth regression of one variable on the other, which the many products
in "shape" would dilute.
"""

from functools import partial

import numpy as np

from ..correlations import Features, average, largest
from ..functions import RowFunctions
from ..pair import PairDirection


def _polynomials(direction: PairDirection) -> RowFunctions | None:
    # Against labels, which have no curves of their own, this would be the shape again.
    if direction.moving.degree == 1:
        return None
    return direction.curves if direction.curves.shape[1] > 1 else direction.curves.up_to(4)


def _up_to(degree: int, one_column: bool, squares: np.ndarray) -> np.ndarray | None:
    if len(squares) <= degree // 2 or (one_column and squares.shape[1] == 1):
        return None
    return (largest if one_column else average)(average(squares[:degree]))


CURVE = Features(
    _polynomials,
    {f"curve, degree {d}": partial(_up_to, d, False) for d in (2, 4)}
    | {f"curve, degree {d}, one column": partial(_up_to, d, True) for d in (2, 4, 8)},
)
