"""Components on whole clusters, which use every row whatever the clusters' sizes.

A cluster is summed up by its means of some functions of its rows. Any two such summaries can trade
places, but a small cluster's is noisier, so their products are studentised. That keeps the level
where sizes differ between the samples (Chung and Romano, 2013), though not exactly.
"""

import numpy as np
from scipy import sparse

from ..inputs.door import Variable
from ..inputs.problems import Clustering, Pair, Samples
from ..kernels.threads import serial_blas, spans
from . import features
from .contract import Prepared
from .shapes import rank_curves, shape_terms
from .strata import aligned_curves, less_means, on_curves
from .terms import Terms, in_tasks

_BATCH_CELLS = 2**25
# No cluster counts for more than this many independent rows, lest a few large ones decide all.
_MOST_ROWS_WORTH = 50
_ROUNDING = 1e-6


class ClusterScores:
    """z-scores of the clusters' means of `fixed` functions against those of `moving` ones.

    Functions are standardised, as (function, row). `clusters` numbers each row's cluster.
    """

    def __init__(self, fixed: np.ndarray, moving: np.ndarray, clusters: np.ndarray) -> None:
        first, (second, weights) = _summaries(fixed, clusters)[0], _summaries(moving, clusters)
        self._fixed = np.vstack([first, first**2]).T.copy()
        self._moving = np.vstack([second, weights, second**2]).T.copy()
        self._totals = self._moving.sum(axis=0).reshape(3, -1)
        self._shape = 2, len(fixed), 3, len(moving)
        self.cells = 2 * (min(self._fixed.size, self._moving.size) + int(np.prod(self._shape)))

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        """(fixed, moving, permutation), for permutations of the clusters."""
        with serial_blas:
            # Moving the side with fewer functions takes less memory, and gives the same sums.
            if self._moving.size <= self._fixed.size:
                sums = self._fixed.T @ self._moving[batch]
            else:
                inverse = np.empty_like(batch)
                np.put_along_axis(inverse, batch, np.arange(batch.shape[1]), axis=1)
                sums = self._fixed[inverse].transpose(0, 2, 1) @ self._moving
        plain, squared = sums.reshape(len(batch), *self._shape).transpose(1, 3, 0, 2, 4)
        centre = plain[1] / self._totals[1]
        # The model's variance holds where values are rare, and the sandwich where the model errs.
        model, sandwich = (
            squared[k] - 2 * centre * plain[k] + centre**2 * self._totals[k] for k in (1, 2)
        )
        scores = plain[0] / np.sqrt(np.maximum(model, sandwich).clip(min=_ROUNDING**2))
        return scores.transpose(1, 2, 0)


def _summaries(functions: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(function, cluster): centred means times their precisions, and those precisions.

    The precisions are a random-intercept model's. They use neither labels nor the other variable.
    """
    sizes, rows = np.bincount(clusters), np.arange(len(clusters))
    means = functions @ sparse.csr_array((1 / sizes[clusters], (rows, clusters)))
    spreads = np.einsum("fi,fi->f", functions, functions, dtype=float) - means**2 @ sizes
    within = spreads.clip(min=0)[:, None] / max(1, len(rows) - len(sizes))
    weights = np.ones_like(means)
    for _ in range(4):
        residuals = means - np.average(means, 1, weights, keepdims=True)
        excess = residuals**2 * len(sizes) / (len(sizes) - 1) - within / sizes
        between = np.average(excess, 1, weights**2, keepdims=True)
        weights = 1 / (np.maximum(between, within / _MOST_ROWS_WORTH) + within / sizes + _ROUNDING)
    residuals = means - np.average(means, 1, weights, keepdims=True)
    varies = np.abs(residuals).max(axis=1, keepdims=True) > _ROUNDING
    return weights * residuals * varies, weights


def between_clusters(x: Variable, y: Variable, clusters: np.ndarray, weight: float) -> Prepared:
    """Trends and shapes, of that total `weight`, for permutations of the clusters."""
    first, second = rank_curves(
        *(features.numeric_columns(v.values, v.categorical) for v in (x, y))
    )
    size, shape = len(clusters), (*first.shape[:2], *second.shape[:2])
    scores = ClusterScores(first.reshape(-1, size), second.reshape(-1, size), clusters)

    def terms(batch: np.ndarray) -> Terms:
        squares = scores(batch).reshape(*shape, len(batch)) ** 2
        return shape_terms(squares, "between clusters", weight)

    return in_tasks(terms, clusters.max() + 1, scores.cells)


def within_clusters(
    traded: Samples | Pair, clustering: Clustering, weight: float
) -> list[Prepared]:
    """Do x and y move together inside a cluster? Nothing, unless both vary there."""
    if isinstance(traded, Samples):
        return []
    curves = aligned_curves(*traded.variables, clustering.clusters[clustering.traded])
    first, second = (less_means(part, clustering.strata) for part in curves)
    if min(np.abs(first).max(), np.abs(second).max()) < _ROUNDING:
        return []
    return [on_curves(first, second, "within clusters", weight)]


def on_traded_rows(prepared: Prepared, clustering: Clustering) -> Prepared:
    """A statistic of the rows that can trade places, for permutations of the clusters."""

    def evaluate(batch: np.ndarray) -> np.ndarray:
        parts = spans(len(batch), _BATCH_CELLS / len(clustering.traded))
        return np.concatenate([prepared.evaluate(clustering.trades(batch[p])) for p in parts])

    return Prepared(evaluate, prepared.components)
