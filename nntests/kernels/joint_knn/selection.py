"""The k-th smallest joint distance of each row, found by vectorised counting, never by sorting.

`bracket` makes one pass over a row and keeps the few candidates near a guess. `select` then narrows
a group of rows in step, so that the processor works on one row while it waits for another.
Distances are non-negative float32, Chebyshev or squared Euclidean.
"""

from typing import NamedTuple

import numpy as np

from ..compile import inlined, kernel
from ..simd import WIDTH, after, append, count, filled, largest, load, smallest, store, where

GROUP = 32
TINY = np.float32(1e-30)
_INTERPOLATIONS = 8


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


@kernel
def new_brackets(width: int) -> Brackets:
    counters, limits = np.zeros((5, GROUP), dtype=np.int32), np.zeros((2, GROUP), dtype=np.float32)
    size, rank, below_low, below_high = counters[0], counters[1], counters[2], counters[3]
    candidates = np.empty((GROUP, width + WIDTH), dtype=np.float32)
    return Brackets(
        candidates, size, rank, limits[0], limits[1], below_low, below_high, counters[4]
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
def bracket(
    brackets: Brackets,
    slot: int,
    x: np.ndarray,
    y: np.ndarray,
    chebyshev: bool,
    rank: int,
    guess: np.float32,
    margin: np.float32,
) -> None:
    """Keep the candidates for a point's `rank`-th distance, counting itself.

    x and y are its distances in each, and x is padded to whole vectors with infinity. `guess` and
    `margin` affect the speed only.
    """
    candidates = brackets.candidates[slot]
    low, high = max(guess - margin, np.float32(0)), guess + margin
    while True:
        j = below = inside = 0
        while j < len(x):
            dx, dy = load(x, j), load(y, j)
            joint = max(dx, dy) if chebyshev else dx + dy
            inside = append(candidates, inside, joint, (joint >= low) & (joint < high))
            below += count(joint < low)
            j = after(j, WIDTH)
        if below < rank <= below + inside:
            break
        margin = np.float32(2) * margin + TINY
        if rank <= below:
            low, high = max(low - margin, np.float32(0)), low
        else:
            low, high = high, high + margin
    brackets.size[slot] = inside
    brackets.rank[slot] = rank - below
    brackets.low[slot], brackets.high[slot] = low, high
    brackets.below_low[slot], brackets.below_high[slot] = 0, inside


@inlined
def select(brackets: Brackets, rows: int, out: np.ndarray) -> None:
    """Finish the searches in the first `rows` slots, and write their distances to `out`."""
    candidates, sizes, ranks, lows, highs, below_lows, below_highs, unfinished = brackets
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
