"""Distances within a permuted variable, a row at a time, in float32."""

from typing import NamedTuple

import numpy as np

from .compile import inlined, kernel
from .simd import WIDTH, after, filled, load, store


class PermutedVariable(NamedTuple):
    """The variable that is permuted. Its distances are looked up if `matrix` has rows."""

    columns: np.ndarray
    max_distances: np.ndarray
    matrix: np.ndarray


@kernel
def aligned_empty(rows: int, width: int) -> np.ndarray:
    """A vector that straddles two cache lines costs two loads."""
    memory = np.empty(rows * width + WIDTH, dtype=np.float32)
    start = (WIDTH - np.int64(memory.ctypes.data) // 4 % WIDTH) % WIDTH
    return memory[start : start + rows * width].reshape(rows, width)


@kernel
def aligned_zeros(rows: int, width: int) -> np.ndarray:
    block = aligned_empty(rows, width)
    block[:] = 0
    return block


@inlined
def permute_columns(out: np.ndarray, y: PermutedVariable, permutation: np.ndarray) -> None:
    if len(y.matrix) == 0:
        for c in range(len(y.columns)):
            for j in range(len(permutation)):
                out[c, j] = y.columns[c, np.uint32(permutation[j])]


@inlined
def fill_y_row(
    out: np.ndarray,
    size: int,
    y: PermutedVariable,
    permuted: np.ndarray,
    permutation: np.ndarray,
    i: int,
    chebyshev: bool,
) -> None:
    """Distances from the permuted y's row i to its first `size` rows."""
    if len(y.matrix):
        source = y.matrix[permutation[i]]
        for j in range(size):
            out[j] = source[np.uint32(permutation[j])]
        return
    for c in range(len(y.columns)):
        column, centre, largest = permuted[c], permuted[c, i], y.max_distances[c]
        j = 0
        while j < size:
            gap = min(abs(load(column, j) - centre), largest)
            so_far = load(out, j) if c else filled(0)
            store(out, j, max(so_far, gap) if chebyshev else so_far + gap * gap)
            j = after(j, WIDTH)
