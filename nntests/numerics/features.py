"""Functions of one variable's rows that the default statistic correlates with the other.

Each array holds one function in each row, with mean zero and, unless it is constant, variance one.
None looks at the other variable or at the samples' labels, which keeps the test exact.
"""

from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from ..kernels.multiscale.polynomials import fill_polynomials
from ..parallel.threads import spans

MOST_LEVELS, _FEWEST_LEVELS = 64, 3
# Rank polynomials oscillate evenly in the normal score divided by this. Above 1, they reach
# into the tails, where a change of scale or shape shows.
_STRETCH = 1.5
_FASTEST_WAVE = 26
_BLOCK_CELLS = 2**15
_QUICKLY_SORTED, _PROBED = 1000, 16


def standardised(functions: np.ndarray) -> np.ndarray:
    size = functions.shape[-1]
    centred = functions - functions.sum(axis=-1, keepdims=True) / size
    variance = np.einsum("...i,...i", centred, centred)[..., None] / size
    variance[variance <= 1e-12] = np.inf
    centred *= variance**-0.5
    return centred


def group_means(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the mean of the rows with its code."""
    return (np.bincount(codes, values) / np.bincount(codes))[codes]


def inverse(order: np.ndarray) -> np.ndarray:
    """The place of each row in an order."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def common_levels(codes: np.ndarray, most: int = MOST_LEVELS, fewest: float = 1) -> np.ndarray:
    """The levels that get indicators, the commonest first. Two levels need only one.

    Each must have the `fewest` rows.
    """
    levels, counts = np.unique(codes, return_counts=True)
    common = (-counts).argsort(kind="stable")[: 1 if len(levels) == 2 else most]
    return levels[common[counts[common] >= fewest]]


def indicators(codes: np.ndarray, most: int = MOST_LEVELS) -> np.ndarray:
    """One for each of the commonest levels."""
    return (codes == common_levels(codes, most)[:, None]).astype(float)


def indicated_levels(columns: np.ndarray, total: float) -> list[np.ndarray]:
    """Each column's common levels: fewer, but at least three, if there are more than `total`."""
    levels = [common_levels(column) for column in columns]
    counts, most = [len(found) for found in levels], MOST_LEVELS
    while most > _FEWEST_LEVELS and sum(min(count, most) for count in counts) > total:
        most -= 1
    return [found[:most] for found in levels]


def numeric_columns(
    values: np.ndarray, categorical: np.ndarray, most_indicators: float = np.inf
) -> np.ndarray:
    """(column, row), with each categorical column replaced by indicators."""
    codes = values.T[categorical]
    return with_indicators(values.T[~categorical], codes, indicated_levels(codes, most_indicators))


def with_indicators(numbers: np.ndarray, codes: np.ndarray, levels: list[np.ndarray]) -> np.ndarray:
    """The (column, row) `numbers`, and after them indicators of each column's `levels`."""
    written = (column == own[:, None] for column, own in zip(codes, levels, strict=True))
    return np.concatenate([numbers, *written], dtype=float)


def normal_scores(columns: np.ndarray) -> np.ndarray:
    """The normal quantile of each value's rank. Tied values share their mean rank."""
    scores, size = np.empty(columns.shape), columns.shape[1]
    if size <= _QUICKLY_SORTED:
        for block in _blocks(columns):
            _score_by_sorting(columns[block], scores[block])
        return scores
    for column, out in zip(columns, scores, strict=True):
        if not _score_two_values(column, out):
            _score_by_sorting(column[None], out)
    return scores


def _blocks(columns: np.ndarray) -> list[slice]:
    """Short columns are taken together, which saves calls, and long ones apart, for the cache."""
    return spans(len(columns), _BLOCK_CELLS / columns.shape[1]) if columns.size else []


def _score_by_sorting(columns: np.ndarray, out: np.ndarray) -> None:
    size, order = columns.shape[1], columns.argsort()
    if len(columns) > 1:
        order += np.arange(0, order.size, size)[:, None]
    line, new = columns.take(order.ravel()), np.empty(order.size + 1, dtype=bool)
    np.not_equal(line[1:], line[:-1], out=new[1:-1])
    new[::size] = True
    edges = new.nonzero()[0]
    if len(edges) == len(new):
        out.ravel()[order] = _untied_scores(size)
        return
    counts = edges[1:] - edges[:-1]
    out.ravel()[order.ravel()] = ndtri((edges[:-1] % size + counts / 2) / size).repeat(counts)


@lru_cache(4)
def _untied_scores(size: int) -> np.ndarray:
    return ndtri(np.arange(0.5, size) / size)


def _score_two_values(column: np.ndarray, out: np.ndarray) -> bool:
    """Indicators need no sort. This returns False for any other column."""
    if len(set(column[:_PROBED].tolist())) > 2:
        return False
    high = column > column.min()
    if (high & (column < column.max())).any():
        return False
    lows = len(column) - np.count_nonzero(high)
    out[:] = np.where(high, *ndtri(np.array([lows + len(column), lows]) / (2 * len(column))))
    return True


def lighter_tailed(columns: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each standardised column, or its standardised `scores` if those have the lower kurtosis."""
    lighter = np.empty(columns.shape, dtype=np.float32)
    for part in _blocks(columns):
        ranges = (columns[part].max(axis=1) - columns[part].min(axis=1))[:, None]
        values = standardised(columns[part] / (ranges + (ranges == 0)))
        own, ranked = (np.square(np.square(f)).sum(axis=1) for f in (values, scores[part]))
        lighter[part] = np.where((own < ranked)[:, None], values, scores[part])
    return lighter


def rank_positions(scores: np.ndarray) -> np.ndarray:
    """From normal scores, the variable between -1 and 1 in which rank polynomials are taken."""
    return -np.cos(np.pi * ndtr(scores / _STRETCH), dtype=float)


def polynomials(values: np.ndarray, degree: int) -> np.ndarray:
    """(degree, row): orthonormal polynomials in standardised values, as many as those allow."""
    # Past the last of them, rounding errors could pass for a further curve. The first few values
    # mostly show that there are enough, which spares a count of all.
    if len(set(values[: 4 * degree].tolist())) <= degree:
        degree = min(degree, len(np.unique(values)) - 1)
    curves = np.zeros((degree, 1, len(values)))
    _fill(curves, 0, np.ascontiguousarray(values)[None])
    return curves[: sum(curve[0, 0] != 0 or curve.any() for curve in curves), 0]


def rank_polynomials(scores: np.ndarray, degree: int) -> np.ndarray:
    """(degree, column, row): orthonormal curves in the ranks, each with one more turn.

    A column with L levels has L - 1 of them, and zeros after that.
    """
    # Zeros that are never written take no memory, and most curves of indicators are zero.
    curves = np.zeros((degree, *scores.shape), dtype=np.float32)
    for block in _blocks(scores):
        _fill(curves, block.start, np.ascontiguousarray(rank_positions(scores[block])))
    return curves


def _fill(curves: np.ndarray, first: int, variables: np.ndarray) -> None:
    fill_polynomials(curves, first, variables, np.empty((2, variables.shape[1])))


def principal_components(functions: np.ndarray, most: int) -> np.ndarray:
    """The leading ones, each with the variance that it explains."""
    count, size = functions.shape
    if count == 1:
        return functions
    wide = count > size
    products = functions.T @ functions if wide else functions @ functions.T
    variances, axes = leading_axes(products, most)
    return axes * np.sqrt(variances)[:, None] if wide else axes @ functions


def leading_axes(covariances: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues that are more than rounding, and their vectors as rows."""
    # Among axes of equal variance, such as those of balanced labels, rounding must not choose.
    scales = 1 + 1e-6 / len(covariances) * np.arange(len(covariances))
    variances, axes = np.linalg.eigh(covariances * scales * scales[:, None])
    kept = np.flatnonzero(variances > 1e-9 * variances[-1])[::-1][:most]
    return variances[kept], axes.T[kept]


def waves(column: np.ndarray) -> np.ndarray:
    """Cosines and sines, in pairs, of the values themselves: ranks would blur the phase."""
    low, high = np.sort(column)[[len(column) // 50, -1 - len(column) // 50]]
    position = ((column - low) / (high - low or 1)).clip(-3, 4).astype(np.float32)
    cycles = np.arange(3, min(max(len(column) / 4, 3.5), _FASTEST_WAVE), 0.6, dtype=np.float32)
    angles = 2 * np.pi * cycles[:, None] * position
    pairs = np.empty((2 * len(cycles), len(column)), dtype=np.float32)
    np.cos(angles, out=pairs[::2])
    np.sin(angles, out=pairs[1::2])
    return standardised(pairs)
