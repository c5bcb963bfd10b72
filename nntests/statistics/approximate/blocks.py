"""`MI` as a mean over random blocks of rows, each with half its own rows for k."""

import numpy as np

from ...kernels.distances import radii_on_line
from ...kernels.joint_knn.any_dimension import Margins, block_radii, new_margins
from ...kernels.joint_knn.selection import GROUP, TINY
from ...kernels.permuted_distances import STRIDE, permuted_columns
from ...numerics.distances import Space
from ...numerics.float32 import padded
from ...parallel.threads import run_tasks, spans
from ..contract import Evaluate
from ..pairwise.tiling import permuted_variable, sum_over_tiles

# The variance of the mean exceeds that of the full statistic by 10 to 70 parts in this many.
BLOCK_ROWS = 1500
# A block moves all rows' radii together, so a steady `chance_share` needs many blocks.
_TRIAL_ROWS, _TRIAL_BLOCKS = 256, 32


def chance_share(space: Space, rng: np.random.Generator) -> float:
    """The share of the variance of the rows' log radii that comes from the draw of their block."""
    origins = space.columns.T[rng.integers(len(space), size=_TRIAL_ROWS)]
    blocks = map(space.rows, rng.integers(len(space), size=(_TRIAL_BLOCKS, BLOCK_ROWS)))
    radii = [np.sort(block.distances_from(origins))[:, BLOCK_ROWS // 2].copy() for block in blocks]
    logs = np.log(np.maximum(radii, TINY), dtype=float)
    return float(logs.var(axis=0).mean() / logs.var()) if np.ptp(logs) else 1.0


class Blocks:
    """They are drawn at random, because rows that are sorted would make them differ."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._order, count = rng.permutation(size), size // BLOCK_ROWS
        self._spans = [slice(size * i // count, size * (i + 1) // count) for i in range(count)]

    def own_radii(self, space: Space) -> np.ndarray:
        """Each row's squared distance to the row that is halfway out in its block."""

        def radii(block: slice) -> np.ndarray:
            distances = space.rows(self._order[block]).distances(slice(None))
            distances.partition(len(distances) // 2)
            return distances[:, len(distances) // 2].copy()

        found = np.empty(len(space), dtype=np.float32)
        found[self._order] = np.concatenate(list(run_tasks(radii, self._spans, "neighbours")))
        return np.maximum(found, TINY)

    def mean_log_radii(self, x: Space, y: Space, own: list[np.ndarray]) -> Evaluate:
        """(permutation, 2): the mean log of the squared radii in y, and in the joint space.

        A permutation brings other rows of y into a block. What that alone does to the joint radii
        would drown the dependence, so the radii in y must be found again too.
        """
        x, moving = x.rows(self._order), permuted_variable(y)
        radii = np.array([[own[0][self._order], own[1]]])
        only_y = np.array([[np.zeros_like(own[1]), own[1]]])
        joint_margins, y_margins = new_margins(radii), new_margins(only_y)

        def tile_sums(block: slice, batch: np.ndarray) -> np.ndarray:
            partners, own_x = batch.take(self._order[block], axis=1), x.rows(block)
            permuted, size = permuted_columns(moving, partners), len(own_x)
            ks, sums = np.array([size // 2]), np.zeros((len(batch), 2))

            def log_sums(rows: slice, in_x: np.ndarray, margins: Margins) -> np.ndarray:
                in_x = padded(in_x, np.inf, STRIDE)
                found, _ = block_radii(
                    in_x, rows.start, moving, partners, permuted, ks, margins, False, block.start
                )
                return np.asarray(np.log(found).sum(axis=(1, 2), dtype=float))

            if y.is_line:
                found = [radii_on_line(line, ks[0]) for line in np.sort(permuted[:, 0, :size])]
                sums[:, 0] = np.log(np.maximum(np.square(found), TINY)).sum(axis=1, dtype=float)
            for rows in spans(size, GROUP):
                in_x = own_x.distances(rows)
                sums[:, 1] += log_sums(rows, in_x, joint_margins)
                if not y.is_line:
                    sums[:, 0] += log_sums(rows, np.zeros_like(in_x), y_margins)
            return sums / len(x)

        return lambda batch: sum_over_tiles(
            lambda block, some: tile_sums(block, batch[some]),
            len(batch),
            self._spans,
            BLOCK_ROWS**2 * (1 + len(y.columns)) / 2,
            2,
        )
