"""Components on whole clusters, which use every row whatever the clusters' sizes.

A cluster is summed up by its means of some functions of its rows. Any two such summaries can trade
places, but a small cluster's is noisier, so their products are studentised. That keeps the level
where sizes differ between the samples, though not exactly.
"""

import numpy as np
import scipy

from ....numerics import features
from ....parallel.threads import serial_blas, spans
from ...contract import Prepared
from ...data import Clustering, Pair, Samples
from ..terms import Terms, in_tasks
from .curves import columns_of, rank_curves, shape_terms
from .strata import aligned_curves, less_means, on_curves

_BATCH_CELLS = 2**25
# No cluster counts for more than this many independent rows, lest a few large ones decide all.
_MOST_ROWS_WORTH = 50
_DRIFT_DEGREE = 3
_ROUNDING = 1e-6


class ClusterScores:
    """z-scores of the clusters' means of `fixed` functions against those of `moving` ones.

    RowFunctions are standardised, as (function, row). `clusters` numbers each row's cluster.
    """

    def __init__(self, fixed: np.ndarray, moving: np.ndarray, clusters: np.ndarray) -> None:
        first, (second, weights) = _summaries(fixed, clusters)[0], _summaries(moving, clusters)
        log_sizes = features.standardised(np.log(np.bincount(clusters)))
        self._fixed = np.vstack([first, first**2]).T.copy()
        self._moving = np.vstack([second, weights, second**2, log_sizes]).T.copy()
        self._totals = self._moving[:, :-1].sum(axis=0).reshape(3, -1)
        self._squares = np.sum(first**2, axis=1, keepdims=True)
        self.count, self._shape = len(log_sizes), (2, len(fixed), 3, len(moving))
        self.cells = 2 * (min(self._fixed.size, self._moving.size) + int(np.prod(self._shape)))

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        """(fixed, moving, permutation), for permutations of the clusters."""
        sums, count = self._sums(batch), self.count
        plain, squared = sums[..., :-1].reshape(len(batch), *self._shape).transpose(1, 3, 0, 2, 4)
        centre = plain[1] / self._totals[1]
        sandwich = squared[2] - 2 * centre * plain[2] + centre**2 * self._totals[2]
        # A few clusters of a size unlike the others' can look steady by chance. So as far as a
        # fixed function follows the sizes, the variance is at least what the model expects.
        model = self._squares + centre**2 * count
        follows = sums[:, : self._shape[1], -1:] ** 2 / (count * self._squares + _ROUNDING**2)
        variance = sandwich + follows * (model - sandwich).clip(min=0)
        return (plain[0] / np.sqrt(variance.clip(min=_ROUNDING**2))).transpose(1, 2, 0)

    def _sums(self, batch: np.ndarray) -> np.ndarray:
        with serial_blas:
            # Moving the variable with fewer functions takes less memory, for the same sums.
            if self._moving.size <= self._fixed.size:
                return self._fixed.T @ self._moving[batch]
            inverse = np.empty_like(batch)
            np.put_along_axis(inverse, batch, np.arange(batch.shape[1]), axis=1)
            return self._fixed[inverse].transpose(0, 2, 1) @ self._moving


def _summaries(functions: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(function, cluster): centred means in their standard errors, and the inverses of those.

    The errors are a random-intercept model's. They use neither labels nor the other variable.
    """
    sizes, means = np.bincount(clusters), _means(functions, clusters)
    spreads = np.einsum("fi,fi->f", functions, functions, dtype=float) - means**2 @ sizes
    within = spreads.clip(min=0)[:, None] / max(1, len(clusters) - len(sizes))
    precisions = np.ones_like(means)
    for _ in range(4):
        residuals = means - np.average(means, 1, precisions, keepdims=True)
        excess = residuals**2 * len(sizes) / (len(sizes) - 1) - within / sizes
        between = np.average(excess, 1, precisions**2, keepdims=True)
        between = np.maximum(between, within / _MOST_ROWS_WORTH)
        precisions = 1 / (between + within / sizes + _ROUNDING)
    weights = np.sqrt(precisions)
    residuals = means - np.average(means, 1, weights, keepdims=True)
    varies = np.abs(residuals).max(axis=1, keepdims=True) > _ROUNDING
    return weights * residuals * varies, weights


def _means(functions: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    shares = 1 / np.bincount(clusters)[clusters]
    return functions @ scipy.sparse.csr_array((shares, (np.arange(len(clusters)), clusters)))


def cluster_scores(x: np.ndarray, y: np.ndarray, data: Samples | Pair) -> ClusterScores:
    """For (function, row) arrays of the two variables of `data`, which has a clustering."""
    assert data.clustering
    clusters = data.clustering.clusters
    if isinstance(data, Pair):
        # Rows that trade places keep their position, so a drift over the visits that x and y
        # share is no evidence there. Here it would be, through the clusters' lengths.
        places = features.normal_scores(data.clustering.places[None])
        drifts = features.rank_polynomials(places, _DRIFT_DEGREE)[:, 0].astype(float)
        with serial_blas:
            slopes = np.linalg.pinv(drifts - _means(drifts, clusters)[:, clusters], _ROUNDING)
            x, y = (side - side @ slopes @ drifts for side in (x, y))
    return ClusterScores(x, y, clusters)


def between_clusters(data: Samples | Pair, weight: float) -> Prepared:
    """Trends and shapes, of that total `weight`, for permutations of the clusters."""
    first, second = rank_curves(*map(columns_of, data.variables))
    size, shape = len(data), (*first.shape[:2], *second.shape[:2])
    scores = cluster_scores(first.reshape(-1, size), second.reshape(-1, size), data)

    def terms(batch: np.ndarray) -> Terms:
        squares = scores(batch).reshape(*shape, len(batch)) ** 2
        return shape_terms(squares, "between clusters", weight)

    return in_tasks(terms, scores.count, scores.cells)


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
