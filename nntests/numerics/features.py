"""Functions of one variable's rows that the default statistic correlates with the other.

Each array holds one function in each row, with mean zero and, unless it is constant, variance one.
None looks at the other variable or at the samples' labels, which keeps the test exact.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from ..kernels.multiscale.polynomials import fill_polynomials

MOST_LEVELS, _FEWEST_LEVELS = 64, 3
# Rank polynomials oscillate evenly in the normal score divided by this. Above 1, they reach
# into the tails, where a change of scale or shape shows.
_STRETCH = 1.5
_FASTEST_WAVE = 26
_COLUMNS_AT_ONCE = 16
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
    size = columns.shape[1]
    scores, untied = np.empty(columns.shape), None
    new = np.empty(size + 1, dtype=bool)
    new[0] = new[-1] = True
    for column, out in zip(columns, scores, strict=True):
        if size > _QUICKLY_SORTED and _score_two_values(column, out):
            continue
        order = column.argsort()
        line = column[order]
        np.not_equal(line[1:], line[:-1], out=new[1:-1])
        edges = new.nonzero()[0]
        if len(edges) <= size:
            out[order] = ndtri((edges[:-1] + edges[1:]) / (2 * size)).repeat(edges[1:] - edges[:-1])
        else:
            untied = ndtri((edges[1:] - 0.5) / size) if untied is None else untied
            out[order] = untied
    return scores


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
    for block in range(0, len(columns), _COLUMNS_AT_ONCE):
        part = slice(block, block + _COLUMNS_AT_ONCE)
        ranges = np.ptp(columns[part], axis=1, keepdims=True)
        values = standardised(columns[part] / np.where(ranges, ranges, 1))
        own, ranked = (
            np.square(np.square(f)).sum(axis=1, keepdims=True) for f in (values, scores[part])
        )
        lighter[part] = np.where(own < ranked, values, scores[part])
    return lighter


def rank_positions(scores: np.ndarray) -> np.ndarray:
    """From normal scores, the variable between -1 and 1 in which rank polynomials are taken."""
    return -np.cos(np.pi * ndtr(scores / _STRETCH), dtype=float)


def polynomials(values: np.ndarray, degree: int) -> np.ndarray:
    """(degree, row): orthonormal polynomials in standardised values, as many as those allow."""
    # Past the last of them, rounding errors could pass for a further curve.
    degree = min(degree, len(np.unique(values)) - 1)
    curves = np.zeros((degree, 1, len(values)))
    _fill(curves, 0, np.ascontiguousarray(values))
    return curves[: np.count_nonzero(curves.any(axis=2)), 0]


def rank_polynomials(scores: np.ndarray, degree: int) -> np.ndarray:
    """(degree, column, row): orthonormal curves in the ranks, each with one more turn.

    A column with L levels has L - 1 of them, and zeros after that.
    """
    # Zeros that are never written take no memory, and most curves of indicators are zero.
    curves = np.zeros((degree, *scores.shape), dtype=np.float32)
    for place, column in enumerate(scores):
        _fill(curves, place, rank_positions(column))
    return curves


def _fill(curves: np.ndarray, place: int, variable: np.ndarray) -> None:
    fill_polynomials(curves, place, variable, np.zeros(len(variable)), np.ones(len(variable)))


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
