"""Trends and smooth shapes between two variables, for the components that a design adds."""

import numpy as np

from ....inputs.variables import Variable
from ....numerics import features
from ....parallel.threads import serial_blas
from ..terms import Terms

_MOST_PAIRS, _MOST_AXES = 2048, 32
_MOST_INDICATOR_CELLS = 2**24
# Shares of the components' weight, by degree, and the part of each that the best pair gets.
_SHARES, _ONE_COLUMN = {1: 0.8, 2: 0.12, 4: 0.08}, 0.2


def columns_of(variable: Variable) -> np.ndarray:
    """(column, row): the numbers, then as many indicators as take a modest amount of memory."""
    most = _MOST_INDICATOR_CELLS / len(variable)
    return features.numeric_columns(variable.values, variable.categorical, most)


def rank_curves(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(degree, column, row) for each of two (column, row) arrays, as many as are affordable."""
    scores = [features.normal_scores(columns) for columns in (x, y)]
    if min(len(x), len(y)) > _MOST_AXES:
        with serial_blas:
            axes = [features.principal_components(s, _MOST_AXES) for s in scores]
        scores = [features.normal_scores(part) for part in axes]
    # Indicators, such as the samples' labels, have no curves.
    bends = [bool(((s > s.min(1)[:, None]) & (s < s.max(1)[:, None])).any()) for s in scores]
    degree = max(_SHARES)
    while degree > 1 and len(scores[0]) * len(scores[1]) * degree ** sum(bends) > _MOST_PAIRS:
        degree //= 2
    first, second = (
        features.rank_polynomials(part, degree if bent else 1)
        for part, bent in zip(scores, bends, strict=True)
    )
    return first, second


def shape_terms(squares: np.ndarray, where: str, weight: float) -> Terms:
    """`squares` holds z² by (degree, column, other degree, other column, permutation)."""
    for degree, share in _SHARES.items():
        if degree <= max(squares.shape[0], squares.shape[2]):
            name = f"shape {where}, degree {degree}" if degree > 1 else f"trend {where}"
            by_pair = squares[:degree, :, :degree].mean(axis=(0, 2), dtype=float)
            best = _ONE_COLUMN * (by_pair.shape[:2] != (1, 1))
            yield name, weight * share * (1 - best), by_pair.mean(axis=(0, 1))
            if best:
                yield f"{name}, one column", weight * share * best, by_pair.max(axis=(0, 1))
