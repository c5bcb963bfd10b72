"""Independence statistics that are sums over pairs of rows: HSIC and distance covariance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..inputs.problems import Pair
from ..kernels.products import DISTANCE, product_sums
from ..kernels.threads import run_tasks
from .contract import Component, Prepared, uninformative
from .joint import common_unit, padded, shuffled, single_precision, sum_over_rows
from .similarity import SHAPES, KernelChoice, decay_rate, dissimilarity
from .space import Space, refuse_too_many_rows


@dataclass(frozen=True)
class HSIC(KernelChoice):
    """The Hilbert-Schmidt independence criterion tr(KHLH) / n² (Gretton et al., 2008).

    `bandwidth` and `kernel` are as for `MMD`. x and y each have their own median.
    """

    def prepare(self, data: Pair) -> Prepared:
        components = [Component(name) for name in self._names()]
        return _prepare(data, components, SHAPES[self.kernel], self._widths)


@dataclass(frozen=True)
class DistanceCovariance:
    """The squared distance covariance of Székely, Rizzo and Bakirov (2007)."""

    def prepare(self, data: Pair) -> Prepared:
        return _prepare(data, [Component("distance covariance")], DISTANCE, lambda _: np.ones(1))


def _prepare(
    data: Pair, components: list[Component], shape: int, widths_in: Callable[[Space], np.ndarray]
) -> Prepared:
    n = len(data)
    refuse_too_many_rows(n, "HSIC or DistanceCovariance")
    if not (data.x.dimension and data.y.dimension):
        return uninformative(components)
    x, y = Space.of(data.x), Space.of(data.y)
    x_unit, y_unit = common_unit(x), common_unit(y)
    x_widths = widths_in(x) / x_unit
    rates = np.array([decay_rate(shape, w) / np.log(2) for w in widths_in(y) / y_unit], np.float32)
    x, moving = single_precision(x, x_unit), shuffled(single_precision(y, y_unit))

    def grams(rows: slice, width: int | None = None) -> np.ndarray:
        squared = x.distances(rows, width).astype(float)
        return np.stack([dissimilarity(squared, shape, w) for w in x_widths])

    means = np.hstack(list(run_tasks(lambda rows: grams(rows).mean(axis=2), x.blocks(), "margins")))
    # Centring one of the two matrices is enough, and x's never moves.
    means -= means.mean(axis=1, keepdims=True) / 2

    def tile_sums(rows: slice, permutations: np.ndarray) -> np.ndarray:
        centred = grams(rows, rows.stop) - means[:, rows, None] - means[:, None, : rows.stop]
        centred[:, :, rows] = np.tril(centred[:, :, rows], -1)
        return product_sums(padded(centred, 0), rows.start, moving, permutations, shape, rates)

    factor = 2 / n**2 * (x_unit * y_unit if shape == DISTANCE else 1)
    return Prepared(
        lambda permutations: factor * sum_over_rows(tile_sums, permutations, x, moving, len(rates)),
        components,
    )
