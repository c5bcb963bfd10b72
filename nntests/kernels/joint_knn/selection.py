"""The k-th smallest joint distance of each row, found by vectorised counting, never by sorting.

`bracket` makes one pass over a row and keeps the few candidates near a guess. `select` then narrows
a group of rows in step, so that the processor works on one row while it waits for another.
Distances are non-negative float32, Chebyshev or squared Euclidean.
"""

from typing import NamedTuple

import numpy as np

from ..compile import inlined, kernel
from ..permuted_distances import STRIDE, four_distances, four_vectors
from ..simd import (
    WIDTH,
    Floats,
    after,
    append,
    count,
    filled,
    largest,
    load,
    prefetch,
    smallest,
    store,
    where,
)

GROUP = 32
TINY = np.float32(1e-30)
_INTERPOLATIONS = 8
# All rows of a group pass over so many points of y while those are in the first cache.
_CACHED_POINTS = 2048


class Rows(NamedTuple):
    """The distances of a group of points from `first` on. x's are padded to strides with infinity.

    If y's rows are empty, its Euclidean distances are computed from its `permuted` columns.
    """

    x: np.ndarray
    y: np.ndarray
    permuted: np.ndarray
    max_distances: np.ndarray
    first: int


class Brackets(NamedTuple):
    """Each row's sought distance is the `rank`-th of its candidates, and lies in [low, high)."""

    candidates: np.ndarray
    size: np.ndarray
    rank: np.ndarray
    low: np.ndarray
    high: np.ndarray
    below_low: np.ndarray
    below_high: np.ndarray
    unfinished: np.ndarray
    tallies: np.ndarray  # (row, lane): the distances below its first `high`


@kernel
def new_brackets(width: int) -> Brackets:
    counters, limits = np.zeros((5, GROUP), dtype=np.int32), np.zeros((2, GROUP), dtype=np.float32)
    size, rank, below_low, below_high = counters[0], counters[1], counters[2], counters[3]
    candidates = np.empty((GROUP, width + WIDTH), dtype=np.float32)
    tallies = np.zeros((GROUP, WIDTH), dtype=np.float32)
    return Brackets(
        candidates, size, rank, limits[0], limits[1], below_low, below_high, counters[4], tallies
    )


@inlined
def count_below(row: np.ndarray, size: int, limit: np.float32) -> int:
    below = j = 0
    while j < size:
        below += count(load(row, j) < limit)
        j = after(j, WIDTH)
    return below


@inlined
def _around(row: np.ndarray, size: int, limit: np.float32) -> tuple[np.float32, np.float32]:
    """The largest value below `limit`, and the smallest of the others."""
    under, over, j = filled(0), filled(np.inf), 0
    while j < size:
        values = load(row, j)
        under = where(values < limit, max(under, values), under)
        over = where(values < limit, over, min(over, values))
        j = after(j, WIDTH)
    return largest(under), smallest(over)


@inlined
def _joint(
    rows: Rows, x: np.ndarray, y: np.ndarray, point: int, j: int, chebyshev: bool
) -> tuple[Floats, Floats, Floats, Floats]:
    """From a point, whose rows are x and y, to the STRIDE points from j."""
    x0, x1, x2, x3 = four_vectors(x, j)
    if len(y):
        y0, y1, y2, y3 = four_vectors(y, j)
    else:
        y0, y1, y2, y3 = four_distances(rows.permuted, rows.max_distances, point, j, False)
    if chebyshev:
        return max(x0, y0), max(x1, y1), max(x2, y2), max(x3, y3)
    return x0 + y0, x1 + y1, x2 + y2, x3 + y3


@inlined
def _scan(
    brackets: Brackets, slot: int, rows: Rows, start: int, stop: int, chebyshev: bool
) -> None:
    """Add the points from `start` to `stop` to a slot's candidates and its tally."""
    x, y, candidates = rows.x[slot], rows.y[slot], brackets.candidates[slot]
    low, high, point = brackets.low[slot], brackets.high[slot], rows.first + slot
    j, inside, tally = start, np.int64(brackets.size[slot]), load(brackets.tallies, slot * WIDTH)
    # Distances are computed two rounds before they are appended, so that their loads need not
    # wait behind stores whose addresses are not yet known.
    far = filled(np.inf)
    current = following = far, far, far, far
    # The next permutation's columns follow these in memory. Each slot asks for its share of them.
    ahead, pace = rows.permuted.size * (GROUP + slot) // GROUP, len(rows.permuted)
    while j < stop + 2 * STRIDE:
        prefetch(rows.permuted, ahead + j * pace // GROUP)
        newest = _joint(rows, x, y, point, j, chebyshev) if j < stop else following
        if j >= start + 2 * STRIDE:
            for step in range(4):
                joint = current[step]
                near = joint < high
                inside = append(candidates, inside, joint, near & (joint >= low))
                tally = where(near, tally + np.float32(1), tally)
        current, following, j = following, newest, after(j, STRIDE)
    brackets.size[slot] = inside
    store(brackets.tallies, slot * WIDTH, tally)


@inlined
def aim(brackets: Brackets, slot: int, low: np.float32, high: np.float32) -> None:
    """Start a slot's search with a guess, which affects the speed only."""
    brackets.low[slot], brackets.high[slot] = max(low, np.float32(0)), high
    brackets.size[slot] = 0
    store(brackets.tallies, slot * WIDTH, filled(0))


@inlined
def bracket(brackets: Brackets, rows: Rows, rank: int, chebyshev: bool) -> None:
    """Keep the candidates for each row's `rank`-th distance, counting itself."""
    slots, width = rows.x.shape
    for start in range(0, width, _CACHED_POINTS):
        for slot in range(slots):
            _scan(brackets, slot, rows, start, min(start + _CACHED_POINTS, width), chebyshev)
    for slot in range(slots):
        while True:
            below = -np.int64(brackets.size[slot])
            for lane in range(WIDTH):
                below += int(brackets.tallies[slot, lane])
            if below < rank <= below + brackets.size[slot]:
                break
            low, high = brackets.low[slot], brackets.high[slot]
            step = np.float32(2) * (high - low) + np.float32(1e-4) * high + TINY
            low, high = (low - step, low) if rank <= below else (high, high + step)
            aim(brackets, slot, low, high)
            _scan(brackets, slot, rows, 0, width, chebyshev)
        brackets.rank[slot] = rank - below
        brackets.below_low[slot], brackets.below_high[slot] = 0, brackets.size[slot]


@inlined
def select(brackets: Brackets, rows: int, out: np.ndarray) -> None:
    """Finish the searches in the first `rows` slots, and write their distances to `out`."""
    candidates, sizes, ranks, lows, highs, below_lows, below_highs, unfinished, _ = brackets
    # Lists are padded to one length, because a loop whose length varies is mispredicted.
    size = 0
    for slot in range(rows):
        size = max(size, sizes[slot])
        unfinished[slot] = slot
    for slot in range(rows):
        j = np.int64(sizes[slot])
        while j < size + -size % WIDTH:
            store(candidates[slot], j, filled(np.inf))
            j = after(j, WIDTH)
    left, step = rows, 0
    while left:
        step, still = step + 1, 0
        for place in range(left):
            at = np.uint32(unfinished[place])
            row, rank, low, high = candidates[at], ranks[at], lows[at], highs[at]
            below_low, below_high = below_lows[at], below_highs[at]
            if step <= _INTERPOLATIONS:
                share = np.float32(2 * (rank - below_low) - 1) / np.float32(below_high - below_low)
                limit = low + (high - low) * share * np.float32(0.5)
            else:
                # Ties or a gap: shrink the bracket to values that occur, and halve it in bits.
                least, most = _around(row, size, low)[1], _around(row, size, high)[0]
                if least == most:
                    continue
                middle = np.float32(least).view(np.int32) + np.float32(most).view(np.int32) + 1
                limit = np.int32(middle // 2).view(np.float32)
            below = count_below(row, size, limit)
            # Indexing by the outcome keeps an unpredictable branch out of this loop.
            (lows, highs)[np.int64(below >= rank)][at] = limit
            (below_lows, below_highs)[np.int64(below >= rank)][at] = below
            unfinished[still] = at
            still += int(np.uint64(rank - below) > 1)
        left = still
    for slot in range(rows):
        from_above = below_highs[slot] == ranks[slot]
        under, over = _around(candidates[slot], size, highs[slot] if from_above else lows[slot])
        out[slot] = max(under if from_above else over, TINY)
