"""Cuts the work of an independence statistic into tiles of rows and permutations."""

import math
from collections.abc import Callable

import numpy as np

from ..kernels.selection import GROUP
from ..kernels.shuffled import Shuffled
from ..kernels.simd import WIDTH
from ..kernels.threads import even_spans, run_tasks, spans
from .space import TASK_OPERATIONS, Space

# Up to this many columns, computing a distance is faster than looking it up.
_FEW_COLUMNS = 6
_MOST_MATRIX_ROWS = 12_000
# float32 must hold the sum of many squares, however wild an outlier is.
_LARGEST = 1e15


def common_unit(*spaces: Space) -> float:
    """A power of two near the largest column's typical size, to bring it into float32's range."""
    sizes = [np.median(np.abs(c[c != 0])) for space in spaces for c in space.columns]
    return float(2.0 ** np.round(np.log2(max(sizes))))


def single_precision(space: Space, unit: float) -> Space:
    columns = np.clip(space.columns / unit, -_LARGEST, _LARGEST).astype(np.float32)
    return Space(columns, (space.caps / unit).astype(np.float32), space.chebyshev)


def shuffled(space: Space) -> Shuffled:
    """Prepare the permuted variable, storing its distances where that pays and fits."""
    stored = len(space.columns) > _FEW_COLUMNS and len(space) <= _MOST_MATRIX_ROWS
    matrix = np.empty((len(space) * stored, len(space)), dtype=np.float32)
    if stored:
        blocks = space.blocks()
        for rows, block in zip(blocks, run_tasks(space.distances, blocks), strict=True):
            matrix[rows] = block
    return Shuffled(space.columns, space.caps, matrix)


def padded(block: np.ndarray, fill: float) -> np.ndarray:
    """A float32 copy whose rows are whole vectors and start on a cache line."""
    *leading, width = block.shape
    shape = (*leading, width + -width % WIDTH)
    memory = np.full(math.prod(shape) + WIDTH, fill, dtype=np.float32)
    result = memory[-memory.ctypes.data // 4 % WIDTH :][: math.prod(shape)].reshape(shape)
    result[..., :width] = block
    return result


def sum_over_rows(
    tile_sums: Callable[[slice, np.ndarray], np.ndarray],
    permutations: np.ndarray,
    x: Space,
    y: Shuffled,
    components: int,
) -> np.ndarray:
    """Add `tile_sums(rows, some permutations)` over all rows: (permutation, component)."""
    size = len(x)
    rows = max(1, min(GROUP, TASK_OPERATIONS // (size * len(x.columns))))
    cost = rows * size * (4 * components + (2 if len(y.matrix) else len(y.columns)))
    return sum_over_tiles(tile_sums, permutations, spans(size, rows), cost, components)


def sum_over_tiles(
    tile_sums: Callable[[slice, np.ndarray], np.ndarray],
    permutations: np.ndarray,
    blocks: list[slice],
    cost: float,
    components: int,
) -> np.ndarray:
    """The same for given blocks of rows, each of which takes `cost` operations a permutation."""
    batches = even_spans(len(permutations), TASK_OPERATIONS / cost)
    tiles = [(block, batch) for block in blocks for batch in batches]
    parts = run_tasks(lambda tile: tile_sums(tile[0], permutations[tile[1]]), tiles, "permutations")
    sums = np.zeros((len(permutations), components))
    for (_, batch), part in zip(tiles, parts, strict=True):
        sums[batch] += part
    return sums
