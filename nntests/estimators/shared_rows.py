"""Finds the rows that two samples share, as a subset and the whole do."""

import numpy as np

from ..inputs.ties import row_codes, tied_columns
from ..numerics.knn import nearby_cells

# Distinct rows over which the ratio of two densities is taken as constant.
_BLOCK = 32
_STANDARD_ERRORS = 3


def find_twins(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each row of y, the row of x that is the same record, or -1."""
    values, twins = np.concatenate([x, y]), np.full(len(y), -1)
    if not tied_columns(values).all():
        return twins
    codes = row_codes(values)
    parts = np.split(codes, [len(x)])
    in_x, in_y = (np.bincount(part, minlength=codes.max() + 1) for part in parts)
    possible = np.minimum(in_x, in_y)
    if not possible.any():
        return twins
    distinct = values[np.unique(codes, return_index=True)[1]]
    # Rounding the running total gives each cell a whole number of rows, in proportion.
    totals = np.round(np.cumsum(possible) * _shared_fraction(distinct, in_x, in_y))
    shared = np.diff(totals, prepend=0)

    def leading_rows(part: np.ndarray) -> np.ndarray:
        order = np.argsort(part, kind="stable")
        cells = part[order]
        return order[np.arange(len(part)) - cells.searchsorted(cells) < shared[cells]]

    twins[leading_rows(parts[1])] = leading_rows(parts[0])
    return twins


def _shared_fraction(distinct: np.ndarray, in_x: np.ndarray, in_y: np.ndarray) -> float:
    """The share of the matches between two samples that rounding does not explain.

    Equal pairs within each sample show how many to expect between independent samples.
    """
    blocks = nearby_cells(distinct.T, np.zeros(len(distinct), dtype=int), _BLOCK)
    n, m = (np.bincount(blocks, counts)[blocks] for counts in (in_x, in_y))
    chance = (in_x * (in_x - 1) + in_y * (in_y - 1)) * n * m / (n**2 + m**2)
    # The pairs of a crowded cell would outweigh the rest, though a shared row matters least there.
    weights = 1 / np.maximum(in_x + in_y - 1, 1)
    excess = weights @ (in_x * in_y - chance)
    if excess <= _STANDARD_ERRORS * np.sqrt(weights**2 @ chance):
        return 0.0
    if (in_x <= in_y).all() or (in_y <= in_x).all():  # A subset shares every row.
        return 1.0
    return min(1.0, float(excess / (weights @ np.minimum(in_x, in_y))))
