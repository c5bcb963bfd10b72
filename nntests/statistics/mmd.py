"""Two-sample statistics that are sums over pairs of rows: MMD and the energy distance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..inputs.problems import Samples
from ..kernels.divergence import label_matrix
from ..kernels.products import DISTANCE
from ..kernels.threads import run_tasks, serial_blas, spans
from .contract import Component, Prepared, uninformative
from .similarity import SHAPES, KernelChoice, dissimilarity
from .space import TASK_OPERATIONS, Space, refuse_too_many_rows

_TILE = 256


@dataclass(frozen=True)
class MMD(KernelChoice):
    """The unbiased squared maximum mean discrepancy (Gretton et al., 2012).

    The kernel is exp(-d² / 2b²) if "gaussian" and exp(-d / b) if "laplace", for the Euclidean
    distance d. The bandwidth b is the "median" distance, a "ladder" from 1/8 to 2 times that, or
    one or several numbers, which are in standard deviations unless the test has `scale=False`.
    """

    def prepare(self, data: Samples) -> Prepared:
        components = [Component(name) for name in self._names()]
        n, m = data.sizes
        return _prepare(
            data, components, SHAPES[self.kernel], self._widths, n * (n - 1), m * (m - 1)
        )


@dataclass(frozen=True)
class Energy:
    """The energy distance 2 E|x - y| - E|x - x'| - E|y - y'| (Székely and Rizzo)."""

    def prepare(self, data: Samples) -> Prepared:
        n, m = data.sizes
        return _prepare(data, [Component("energy")], DISTANCE, lambda _: np.ones(1), n * n, m * m)


def _prepare(
    data: Samples,
    components: list[Component],
    shape: int,
    widths_in: Callable[[Space], np.ndarray],
    x_pairs: int,
    y_pairs: int,
) -> Prepared:
    n, m = data.sizes
    refuse_too_many_rows(n + m, "MMD or Energy")
    if data.points.dimension == 0:
        return uninformative(components)
    space = Space.of(data.points)
    widths = widths_in(space)
    blocks = spans(n + m, min(_TILE, np.sqrt(TASK_OPERATIONS / data.points.dimension)))
    tiles = [(rows, others) for i, rows in enumerate(blocks) for others in blocks[: i + 1]]

    def evaluate(permutations: np.ndarray) -> np.ndarray:
        # Marking the smaller sample leaves the larger one's sum, a difference, accurate.
        labels = label_matrix(permutations, n) ^ np.uint8(n > m)

        def tile_sums(tile: tuple[slice, slice]) -> np.ndarray:
            rows, others = tile
            part = Space(np.ascontiguousarray(space.columns[:, others]), space.caps)
            squared = part.distances_from(space.columns.T[rows])
            left, right = labels[rows].astype(float), labels[others].astype(float)
            sums = np.empty((3, len(widths), len(permutations)))
            for s, width in enumerate(widths):
                gram = dissimilarity(squared, shape, width)
                sums[0, s] = np.einsum("ib,ib->b", left, gram @ right)
                sums[1, s] = (gram.sum(axis=1) @ left + gram.sum(axis=0) @ right) / 2
                sums[2, s] = gram.sum()
            return sums if rows == others else 2 * sums

        sums = np.zeros((3, len(widths), len(permutations)))
        with serial_blas:
            for part in run_tasks(tile_sums, tiles, "permutations"):
                sums += part
        in_smaller, from_smaller, total = sums
        between = from_smaller - in_smaller
        in_larger = total - in_smaller - 2 * between
        within = in_smaller / min(x_pairs, y_pairs) + in_larger / max(x_pairs, y_pairs)
        return (2 * between / (n * m) - within).T

    return Prepared(evaluate, components)
