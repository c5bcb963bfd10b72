"""Nearest-neighbour mutual information as an independence statistic."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import digamma

from ..estimators.entropy import log_ball_volume
from ..inputs.errors import OptionError
from ..kernels.distances import counts_on_line, radii_on_line
from ..kernels.joint_knn.any_dimension import block_radii, new_margins
from ..kernels.joint_knn.plane import guide_ranks, plane_radii
from ..kernels.joint_knn.selection import TINY
from ..kernels.joint_knn.tiles import new_tiles, strip_size
from ..kernels.permuted_distances import STRIDE
from ..numerics.choice_of_k import Ks, frozen_ks, resolve_ks
from ..numerics.distances import TASK_OPERATIONS, Space, refuse_too_many_rows
from ..numerics.float32 import common_unit, padded
from ..numerics.knn import kth_by_partition
from ..numerics.metric_space import Embedded, MetricSpace
from ..parallel.threads import spans
from .approximate.information import approximate_logs
from .approximate.option import HalfK
from .contract import Capabilities, Component, Evaluate, Prepared, side_by_side, uninformative
from .data import Pair
from .pairwise.bandwidths import median_distance
from .pairwise.conditional_information import conditional_information
from .pairwise.spaces import untied_in_float32, untied_space
from .pairwise.tiling import permuted_variable, sum_over_rows, sum_over_tiles
from .tables import table_codes, table_information

# Radii with fewer neighbours than this are too noisy to guess the joint radius from.
_STEADY_K = 32


@dataclass(frozen=True, repr=False)
class MI(HalfK):
    """Mutual information from three Euclidean density estimates. Its name is "mi".

    It is eq. 17 of Pérez-Cruz, with the same k in all three, as an independence statistic.

    Parameters
    ----------
    k : int, float, "sqrt", "half" or a sequence of them, default "half"
        The number of neighbours, or a fraction of the rows. Above sqrt(n) the value can fall
        under dependence, so there the test is two-sided.
    approximate : bool, optional
        Whether to use a form of k="half" whose time is linear in the rows. The test stays exact,
        and its result is marked as `approximated`. By default that form is used past 100,000 rows.
        It is never used below 3,000, where it would save nothing.

    References
    ----------
    F. Pérez-Cruz (2008), "Estimation of information theoretic measures for continuous random
    variables", NIPS.

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x, noise = rng.normal(size=(2, 100))
    >>> result = nt.independence_test(x, 3 * x + noise, statistic=nt.MI([4, "half"]), rng=0)
    >>> result.pvalue, list(result.components.index)
    (0.001, ['k=4', 'k=50'])
    """

    capabilities: ClassVar[Capabilities] = Capabilities(
        "independence", threads=True, sides="none", metric=True
    )

    def prepare(self, data: Pair) -> Prepared:
        n, dx, dy = len(data), data.x.dimension, data.y.dimension
        approximated = self._approximates(n, n)
        ks, components = _scales(self.k, n)
        if not (dx and dy):
            return uninformative(components)
        if codes := table_codes(data.x, data.y):
            return table_information(*codes)
        x, y = _untied_spaces(data, chebyshev=False)
        if approximated:
            logs, others = approximate_logs(data, x, y)
            components = [replace(component, approximated=True) for component in components]
        else:
            logs, others = _logs(x, y, ks, dx, dy), []
        volumes = log_ball_volume(dx) + log_ball_volume(dy) - log_ball_volume(dx + dy)
        constant = volumes + digamma(n) - digamma(ks)
        information = Prepared(lambda batch: constant + logs(batch) / 2, components)
        return side_by_side([information, *others])


@dataclass(frozen=True)
class KSG:
    """The mutual information of Kraskov, Stögbauer and Grassberger. Its name is "ksg".

    It is eq. 11 of Gao et al., as an independence statistic. A conditional test uses its
    conditional form.

    Parameters
    ----------
    k : int, float, "sqrt", "half" or a sequence of them, optional
        The number of neighbours, or a fraction of the rows. By default it is 4, or half the rows
        if that is fewer. Above sqrt(n) the test is two-sided.

    References
    ----------
    A. Kraskov, H. Stögbauer and P. Grassberger (2004), "Estimating mutual information", Physical
    Review E 69(6).

    W. Gao, S. Kannan, S. Oh and P. Viswanath (2016), "Conditional dependence via Shannon capacity:
    axioms, estimators and applications".

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x, noise = rng.normal(size=(2, 100))
    >>> result = nt.independence_test(x, 3 * x + noise, statistic=nt.KSG(), rng=0)
    >>> round(result.statistic, 1), result.pvalue
    (1.1, 0.001)
    """

    k: Ks | None = None

    capabilities: ClassVar[Capabilities] = Capabilities(
        "independence", threads=True, sides="none", metric=True
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", frozen_ks(self.k))

    def prepare(self, data: Pair) -> Prepared:
        n, dx, dy = len(data), data.x.dimension, data.y.dimension
        refuse_too_many_rows(n, "KSG")
        ks, components = _scales(self.k, n)
        if not (dx and dy):
            return uninformative(components)
        if data.given is not None:
            if any(isinstance(variable, Embedded) for variable in data.variables):
                raise OptionError("KSG cannot use both a metric and {given}; use {the_default}.")
            x, y = _untied(data, chebyshev=True)
            y, z = untied_in_float32(y, 1.0), Space.of(data.given, chebyshev=True)
            scales = [conditional_information(x, y, z, int(k), np.arange(n)) for k in ks]
            return Prepared(lambda batch: np.transpose([f(batch) for f in scales]), components)
        if codes := table_codes(data.x, data.y):
            return table_information(*codes)
        x, y = _untied_spaces(data, chebyshev=True)
        digammas = digamma(np.maximum(np.arange(n + 1), 1))
        sums = _joint_sums(x, y, ks, lambda _, counts: digammas[counts].sum(axis=(0, -1)))
        return Prepared(lambda batch: digamma(ks) + digamma(n) - sums(batch) / n, components)


def _scales(k: Ks | None, rows: int) -> tuple[np.ndarray, list[Component]]:
    ks = resolve_ks(k, rows)
    return ks, [Component(f"k={k}", two_sided=bool(k * k > rows)) for k in ks]


def _logs(x: Space, y: Space, ks: np.ndarray, dx: int, dy: int) -> Evaluate:
    """The mean logs of the squared radii in x and in y less the joint ones, times their columns."""
    x_logs, y_logs = (np.log(_own_radii(space, ks), dtype=float) for space in (x, y))
    unchanged = (dx * x_logs + dy * y_logs).mean(axis=1)
    sums = _joint_sums(x, y, ks, lambda radii, _: np.log(radii).sum(axis=-1, dtype=float))
    return lambda batch: unchanged - (dx + dy) * sums(batch) / len(x)


def _untied(data: Pair, chebyshev: bool) -> tuple[Space, Space]:
    return (
        untied_space(data.raw_x, data.x, data.tie_seed, chebyshev),
        untied_space(data.raw_y, data.y, data.tie_seed + 1, chebyshev),
    )


def _untied_spaces(data: Pair, chebyshev: bool) -> tuple[Space, Space]:
    x, y = _untied(data, chebyshev)
    if isinstance(x, MetricSpace) or isinstance(y, MetricSpace):
        # The two kinds of distance have nothing in common, so each is in units of its own median.
        return untied_in_float32(x, _median(x)), untied_in_float32(y, _median(y))
    unit = common_unit(x, y)
    return untied_in_float32(x, unit), untied_in_float32(y, unit)


def _median(space: Space) -> float:
    return median_distance(replace(space, chebyshev=False))


def _own_radii(space: Space, ks: np.ndarray) -> np.ndarray:
    """(k, point): the k-th neighbour's distance within one margin, as `space` measures it."""
    if space.is_line:
        order = np.argsort(space.columns[0])
        line, radii = space.columns[0, order], np.empty((len(ks), len(order)), np.float32)
        radii[:, order] = np.array([radii_on_line(line, k) for k in ks]) ** (2 - space.chebyshev)
    else:
        radii = kth_by_partition(space, ks + 1)
    return np.maximum(radii, TINY)


def _joint_sums(
    x: Space, y: Space, ks: np.ndarray, total: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Evaluate:
    """Map permutations to the `total` over points of their joint radii and marginal counts."""
    if x.is_line and y.is_line:
        return _sums_in_a_plane(x, y, ks, total)
    steady = np.maximum(ks, min(_STEADY_K, len(x) // 2))
    radii = np.stack([_own_radii(x, steady), _own_radii(y, steady)], axis=1).copy()
    margins = new_margins(radii)
    moving = permuted_variable(y)

    def tile_sums(rows: slice, batch: np.ndarray, permuted: np.ndarray) -> np.ndarray:
        x_block = padded(x.distances(rows), np.inf, STRIDE)
        return total(
            *block_radii(x_block, rows.start, moving, batch, permuted, ks, margins, x.chebyshev, 0)
        )

    return lambda batch: sum_over_rows(tile_sums, batch, x, moving, len(ks))


def _sums_in_a_plane(
    x: Space, y: Space, ks: np.ndarray, total: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Evaluate:
    size, columns = len(x), np.vstack([x.columns, y.columns])
    lines, x_order = np.sort(columns), np.argsort(columns[0])
    y_ranks = np.argsort(np.argsort(columns[1])).astype(np.uint32)
    x_line, y_line = (replace(x, columns=line[None]) for line in lines)
    ranks = [guide_ranks(k, size) for k in ks]
    guide_radii = np.array(
        [(_own_radii(x_line, r).T, _own_radii(y_line, r[::-1]).T) for r in ranks]
    )
    cost, strip = np.sum(1000 + 200 * np.sqrt(ks)), strip_size(size)
    blocks = spans(size, strip * max(1, TASK_OPERATIONS // (cost * strip)))

    def tile_sums(rows: slice, batch: np.ndarray) -> np.ndarray:
        partners = y_ranks.take(batch.take(x_order, axis=1))
        radii = plane_radii(
            new_tiles(lines), partners, rows.start, rows.stop, ks, guide_radii, x.chebyshev
        )
        if not x.chebyshev:
            return total(radii, np.empty(0))
        # The float just below a radius leaves out the points on its edge.
        inside = (radii.view(np.int32) - 1).view(np.float32).ravel()
        counts = [
            counts_on_line(line, np.broadcast_to(line[ranks], radii.shape).flatten(), inside)
            for line, ranks in zip(lines, (rows, partners[:, None, rows]), strict=True)
        ]
        return total(radii, np.reshape(counts, (2, *radii.shape)))

    return lambda batch: sum_over_tiles(
        lambda rows, some: tile_sums(rows, batch[some]),
        len(batch),
        blocks,
        cost * blocks[0].stop,
        len(ks),
    )
