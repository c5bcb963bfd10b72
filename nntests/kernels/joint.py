"""Distances to the k-th neighbour in the joint space of x and a permuted y.

All of it is float32, the observed arrangement included.
"""

from typing import NamedTuple

import numpy as np

from .compile import inlined, kernel
from .selection import GROUP, TINY, Search, bracket, count_below, new_search, select
from .shuffled import Shuffled, aligned_zeros, fill_y_row, permute_columns
from .simd import WIDTH, filled, store

GUESS_BINS = 8


class Margins(NamedTuple):
    """Each point's radii in x and in y alone, (k, x or y, point), and their `GUESS_BINS` quantiles.

    Their sum predicts the joint radius up to a factor, which is learnt for each pair of bins.
    """

    radii: np.ndarray
    bins: np.ndarray


@inlined
def _learn(cell: np.ndarray, margins: np.float32, radius: np.float32) -> None:
    """Update a cell's factor, its mean relative error, and how fast it learns."""
    factor, error, rate = cell[0], cell[1], cell[2]
    miss = min(radius / max(factor * margins, TINY), np.float32(4)) - np.float32(1)
    cell[0] = max(factor + rate * miss * factor, np.float32(1e-6))
    cell[1] = error + rate * (abs(miss) + np.float32(1e-4) - error)
    cell[2] = max(rate * np.float32(0.9), np.float32(0.04))


@inlined
def _group_radii(
    out: np.ndarray,
    search: Search,
    x: np.ndarray,
    y: np.ndarray,
    first: int,
    partners: np.ndarray,
    plane: bool,
    chebyshev: bool,
    k: int,
    radii: np.ndarray,
    bins: np.ndarray,
    cells: np.ndarray,
) -> None:
    """The radii of points `first` onwards, whose rows of y are `partners`."""
    for slot in range(len(out)):
        i, j = first + slot, partners[slot]
        cell = cells[bins[0, i], bins[1, j]]
        guess = max(cell[0] * (radii[0, i] + radii[1, j]), TINY)
        margin = np.float32(2.8) * cell[1] * guess
        row = 0 if plane else slot
        bracket(search, slot, x[row], y[row], i, plane, chebyshev, k + 1, guess, margin)
    select(search, len(out), out)
    for slot in range(len(out)):
        i, j = first + slot, partners[slot]
        _learn(cells[bins[0, i], bins[1, j]], radii[0, i] + radii[1, j], out[slot])


@kernel
def plane_radii(
    x: np.ndarray,
    y: np.ndarray,
    partners: np.ndarray,
    first: int,
    stop: int,
    ks: np.ndarray,
    margins: Margins,
    chebyshev: bool,
) -> np.ndarray:
    """(permutation, k, point) for points `first` to `stop`, where x and y are one column each.

    x is (1, n), sorted and padded.
    """
    batch, size = partners.shape
    radii = np.empty((batch, len(ks), stop - first), dtype=np.float32)
    permuted, search = aligned_zeros(1, x.shape[1]), new_search(x.shape[1])
    cells = np.full((len(ks), GUESS_BINS, GUESS_BINS, 3), 0.7, dtype=np.float32)
    for b in range(batch):
        for j in range(size):
            permuted[0, j] = y[np.uint32(partners[b, j])]
        for s in range(len(ks)):
            for i in range(first, stop, GROUP):
                _group_radii(
                    radii[b, s, i - first :][:GROUP], search, x, permuted, i, partners[b, i:], True,
                    chebyshev, ks[s], margins.radii[s], margins.bins[s], cells[s],
                )  # fmt: skip
    return radii


@kernel
def line_counts(line: np.ndarray, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """How many points of a sorted line lie strictly within each radius of its centre."""
    starts, stops = np.zeros(len(radii), dtype=np.int32), np.zeros(len(radii), dtype=np.int32)
    # All the binary searches advance together, so that they vectorise.
    left = len(line)
    while left:
        half = np.int32((left + 1) // 2)
        for i in range(len(radii)):
            start, stop = np.int32(starts[i] + half), np.int32(stops[i] + half)
            starts[i] = start if centres[i] - line[np.uint32(start - 1)] >= radii[i] else starts[i]
            stops[i] = stop if line[np.uint32(stop - 1)] - centres[i] < radii[i] else stops[i]
        left -= int(half)
    for i in range(len(radii)):
        stops[i] -= starts[i]
    return stops


@kernel
def block_radii(
    x_block: np.ndarray,
    first: int,
    y: Shuffled,
    permutations: np.ndarray,
    ks: np.ndarray,
    margins: Margins,
    chebyshev: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """(permutation, k, point) for up to GROUP points from `first`, given their distances in x.

    If `chebyshev`, also (x or y, permutation, k, point): how many points lie within the radius.
    """
    (rows, width), (batch, size) = x_block.shape, permutations.shape
    radii = np.empty((batch, len(ks), rows), dtype=np.float32)
    counts = np.zeros((2, batch, len(ks), rows), dtype=np.int32)
    permuted, y_block = aligned_zeros(len(y.columns), width), aligned_zeros(rows, width + WIDTH)
    search = new_search(width)
    cells = np.full((len(ks), GUESS_BINS, GUESS_BINS, 3), 0.7, dtype=np.float32)
    for b in range(batch):
        permute_columns(permuted, y, permutations[b])
        for i in range(rows):
            fill_y_row(y_block[i], size, y, permuted, permutations[b], first + i, chebyshev)
            store(y_block[i], size, filled(np.inf))
        for s in range(len(ks)):
            _group_radii(
                radii[b, s], search, x_block, y_block, first, permutations[b, first:], False,
                chebyshev, ks[s], margins.radii[s], margins.bins[s], cells[s],
            )  # fmt: skip
            for i in range(rows if chebyshev else 0):
                counts[0, b, s, i] = count_below(x_block[i], size, radii[b, s, i])
                counts[1, b, s, i] = count_below(y_block[i], size, radii[b, s, i])
    return radii, counts
