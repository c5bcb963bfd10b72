"""The k-th smallest of a list of vectors, in each lane, found by counting."""

import numpy as np

from ..compile import inlined
from ..simd import (
    WIDTH,
    Floats,
    after,
    any_of,
    as_floats,
    filled,
    load,
    new_tally,
    store,
    tallied,
    where,
)

# Counting takes this many vectors at a time, so a list needs room for as many more.
SPARE_VECTORS = 4
_INTERPOLATIONS = 8
_ONE, _HALF = np.float32(1), np.float32(0.5)


@inlined
def _count_below(values: np.ndarray, end: int, limit: Floats) -> Floats:
    below, j = new_tally(), 0
    while j < end:
        for step in range(SPARE_VECTORS):
            below = tallied(below, load(values, j + step * WIDTH) < limit)
        j = after(j, SPARE_VECTORS * WIDTH)
    return as_floats(below)


@inlined
def _ends(values: np.ndarray, end: int, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The smallest and the largest value in [low, high)."""
    least, most, j = high, low, 0
    while j < end:
        row = load(values, j)
        least = min(least, where(row < low, high, row))
        most = max(most, where(row < high, row, low))
        j = after(j, WIDTH)
    return least, most


@inlined
def select_in_lanes(
    values: np.ndarray, end: int, rank: Floats, total: Floats, low: Floats, high: Floats
) -> Floats:
    """The `rank`-th of the `total` values in [low, high), among the vectors before `end`."""
    for spare in range(SPARE_VECTORS):
        store(values, end + spare * WIDTH, filled(np.inf))
    below_low = _count_below(values, end, low)
    rank, below_high, step = rank + below_low, total + below_low, 0
    while True:
        # A lane is finished when the value it seeks is the first or the last in its bracket.
        unfinished, step = (below_low + _ONE < rank) & (rank < below_high), step + 1
        if step <= _INTERPOLATIONS and any_of(unfinished):
            limit = low + (high - low) * ((rank - below_low - _HALF) / (below_high - below_low))
        else:
            least, most = _ends(values, end, low, high)
            if not any_of(unfinished & (least < most)):
                return where(rank < below_high, least, most)
            # Ties or a gap: halve the range of the values that occur.
            middle = least + (most - least) * _HALF
            limit = where(least < middle, middle, most)
        below = _count_below(values, end, limit)
        short = below < rank
        low, below_low = where(short, limit, low), where(short, below, below_low)
        high, below_high = where(short, high, limit), where(short, below_high, below)
