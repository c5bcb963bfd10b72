"""The nearest-neighbour estimate of the Kullback-Leibler divergence, in nats."""

import numpy as np
from scipy.special import digamma

from ..inputs.points import Points
from ..inputs.ties import dequantise, row_codes, rows_without_copies, tied_columns
from ..numerics.choice_of_k import K, resolve_k
from ..numerics.knn import counts_inside, kth_radii
from .entropy import is_small_table, log_radii, rows_by_code
from .shared_rows import find_twins


def divergence(pooled: Points, sizes: tuple[int, ...], k: K | None) -> float:
    """Eq. 2 of Pérez-Cruz inside each category, plus the divergence of the categories' shares."""
    most = min(sizes[0] - 1, sizes[1])
    resolve_k(k, min(sizes), most)
    if pooled.dimension == 0:
        return 0.0
    categorical = pooled.categorical
    x, y = (
        part[rows_without_copies(part, categorical)] if tied_columns(part).all() else part
        for part in np.split(pooled.values, [sizes[0]])
    )
    neighbours = resolve_k(k, min(len(x), len(y)), most)
    twins = find_twins(x, y)
    own = twins < 0
    # A row of both samples is one point, and must stay one when ties are spread.
    values = np.concatenate([x, y[own]])
    in_y = np.arange(len(values)) >= len(x)
    in_y[twins[~own]] = True
    in_x, tied = np.arange(len(values)) < len(x), tied_columns(values)
    if is_small_table(values, tied):
        categorical = np.ones_like(categorical)
    # Each row's samples go along as a column, so that tied rows get their offsets in one order.
    marked = np.column_stack([values, in_y * (1 + in_x)])
    spread = dequantise(marked, np.append(tied & ~categorical, False), 1.0)
    numeric = spread[:, :-1][:, ~categorical]
    total = 0.0
    for rows in rows_by_code(row_codes(values[:, categorical])):
        part, first, second = numeric[rows], in_x[rows], in_y[rows]
        if first.any():
            # A category that y lacks counts as half a row, which keeps the estimate finite.
            ratio = (first.sum() / len(x)) / (max(second.sum(), 0.5) / len(y))
            within = (
                _numeric_divergence(part[first], part[second], neighbours)
                if own.all()
                else _overlapping_divergence(part, first, second, neighbours)
            )
            total += first.sum() * (np.log(ratio) + within)
    return float(total / len(x))


def _numeric_divergence(x: np.ndarray, y: np.ndarray, k: int) -> float:
    k = min(k, len(x) - 1, len(y))
    if k == 0 or x.shape[1] == 0:
        return 0.0
    log_ratios = log_radii(kth_radii(y, k, queries=x)) - log_radii(kth_radii(x, k))
    return float(x.shape[1] * log_ratios.mean() + np.log(len(y) / (len(x) - 1)))


def _overlapping_divergence(rows: np.ndarray, in_x: np.ndarray, in_y: np.ndarray, k: int) -> float:
    """Eq. 2 with each ball measured by the rows in it, of which no row is its own neighbour.

    A subset is much smaller than the whole, so its balls are much larger. Their volumes would
    mislead wherever the rows fill fewer dimensions than they have columns.
    """
    k = min(k, in_x.sum() - 1, in_y.sum() - (in_x & in_y).any())
    if k == 0 or rows.shape[1] == 0:
        return 0.0

    def log_mass(sample: np.ndarray) -> float:
        radii = np.zeros(len(rows))
        for asking, rank in ((in_x & ~sample, k), (in_x & sample, k + 1)):
            if asking.any():
                radii[asking] = kth_radii(rows[sample], rank, rows[asking], chebyshev=True)
        return digamma(counts_inside(rows, radii)[in_x]).mean() + np.log(sample.sum())

    return float(log_mass(in_y) - log_mass(in_x))
