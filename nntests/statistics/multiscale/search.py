"""Every row's neighbourhoods from k = 1 to n/2, in time and memory linear in n.

Rows stand in the order of a k-d tree. Small neighbourhoods are searched for within a window of that
order, and large ones are made of whole leaves, which are searched as if they were rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...kernels.kdtree import LEAF
from ...kernels.neighbourhood_sums import ball_squares, cell_sums
from ...numerics.choice_of_k import doubling_ks
from ...numerics.distances import TASK_CELLS, TASK_OPERATIONS, Space
from ...numerics.float32 import common_unit, single_precision
from ...numerics.knn import build_tree
from ...parallel.threads import run_tasks, spans

_MOST_EXACT_ROWS = 512
_WINDOW = 2048
DENSE_K = 8


@dataclass(frozen=True)
class Level:
    """The neighbours of cells of `cell` rows, nearest first, and the `ks` that are evaluated."""

    cell: int
    neighbours: np.ndarray
    ks: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        """The number of other rows in each ball, or, for larger cells, of all its rows."""
        return self.ks if self.cell == 1 else (self.ks + 1) * self.cell


def tree_order(values: np.ndarray) -> np.ndarray:
    return build_tree(values)[1] if len(values) > _MOST_EXACT_ROWS else np.arange(len(values))


class Neighbourhoods:
    """For rows in `tree_order`."""

    def __init__(self, space: Space) -> None:
        space = single_precision(space, common_unit(space))
        largest = len(space) // 2 if len(space) <= _MOST_EXACT_ROWS else LEAF
        neighbours, squared = nearest_rows(space, largest)
        self.levels = [Level(1, neighbours, doubling_ks(largest).astype(np.uint64))]
        self.log_radii = np.log(squared[:, 2:10] + 1e-30).mean(axis=1) if largest > 2 else None
        self.dense_place = int(np.abs(doubling_ks(largest) - DENSE_K).argmin())
        radii = squared[:, doubling_ks(largest)[self.dense_place] - 1]
        typical = np.median(radii[radii > 0]) if radii.any() else 1
        density = 1 / (radii / typical + 0.02)
        self._weights = (density / density.mean()).astype(np.float32)
        while len(space) > _MOST_EXACT_ROWS:
            starts = np.arange(0, len(space), LEAF)
            centres = np.add.reduceat(space.columns, starts, axis=1) / np.diff(
                [*starts, len(space)]
            )
            space = Space(centres.astype(np.float32), space.max_distances)
            cells = doubling_ks(len(space) // 2 if len(space) <= _MOST_EXACT_ROWS else LEAF)[1:]
            neighbours, _ = nearest_rows(space, int(cells[-1]) - 1)
            cell = self.levels[-1].cell * LEAF
            self.levels.append(Level(cell, neighbours, (cells - 1).astype(np.uint64)))

    @property
    def sizes(self) -> list[int]:
        return [int(size) for level in self.levels for size in level.sizes]

    def squares(self, responses: np.ndarray) -> Iterator[np.ndarray]:
        """For each size, (merge, response, permutation), as in `ball_squares`.

        Sums are divided by about what they would be by chance.
        """
        for level in self.levels:
            if level.cell > 1:
                responses = cell_sums(responses, LEAF)
            squares = ball_squares(level.neighbours, level.ks, self._weights, responses)
            squares[:, :, :, :2] /= len(level.neighbours)
            squares = squares.transpose(2, 3, 1, 0, 4).reshape(
                len(level.ks), 3, squares.shape[1], -1
            )
            yield from squares / ((level.ks + 1.0) * level.cell)[:, None, None, None]


def nearest_rows(space: Space, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest rows within its window, and their squared distances to 12 bits."""
    size, width = len(space), min(len(space), _WINDOW)
    place_bits = np.int32(_WINDOW - 1)

    def search(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        start = min(rows.start - rows.start % _WINDOW, size - width)
        window = Space(
            np.ascontiguousarray(space.columns[:, start : start + width]), space.max_distances
        )
        own = np.arange(rows.start - start, rows.stop - start, dtype=np.int32)[:, None]
        keys = window.distances_from(space.columns.T[rows]).view(np.int32)
        # The place goes in the last bits. XOR with the row's own place makes tied rows choose
        # different neighbours, and puts the row itself first.
        keys += place_bits // 2
        keys &= ~place_bits
        keys |= own ^ np.arange(width, dtype=np.int32)
        if width > 4 * count:
            keys.partition(count, axis=1)
            keys = keys[:, : count + 1]
        keys = np.sort(keys, axis=1)[:, 1 : count + 1]
        return (keys & place_bits ^ own) + start, (keys & ~place_bits).view(np.float32)

    # A power of two, so that no task straddles two windows.
    step = 2 ** int(np.log2(max(1, min(TASK_CELLS, TASK_OPERATIONS / len(space.columns)) / width)))
    neighbours, squared = zip(*run_tasks(search, spans(size, step), "neighbours"), strict=True)
    return np.concatenate(neighbours).astype(np.uint32), np.concatenate(squared)
