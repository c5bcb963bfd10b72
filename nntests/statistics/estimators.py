"""Nearest-neighbour estimates of entropy, divergence and mutual information, in nats."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import digamma, gammaln

from ..inputs.points import Points
from ..inputs.ties import (
    dequantise,
    grid_steps,
    point_masses,
    row_codes,
    rows_without_copies,
    tied_columns,
)
from ..kernels.threads import run_tasks
from .neighbours import counts_inside, kth_radii
from .overlap import find_twins
from .scales import K, resolve_k
from .tables import most_cells

# KSG compares counts and needs no volumes, so its ties need only be put in some order.
_THIN = 1e-3
# Far enough that neighbours come from the same category wherever it has k rows.
_CATEGORY_STRETCH = 1e3
_MANY_ROWS = 20_000


def log_ball_volume(dimension: int) -> float:
    return float(dimension / 2 * np.log(np.pi) - gammaln(dimension / 2 + 1))


def _logs(radii: np.ndarray) -> np.ndarray:
    # Ties are spread beforehand; a radius is zero only if a grid step is lost in rounding.
    return np.log(np.maximum(radii, np.min(radii, where=radii > 0, initial=1.0)))


def _is_small_table(values: np.ndarray, tied: np.ndarray) -> bool:
    """Whether there are so few distinct rows that counting them is the best estimate."""
    return bool(tied.all()) and row_codes(values).max() + 1 <= most_cells(len(values))


def _shannon(codes: np.ndarray) -> float:
    shares = np.bincount(codes) / len(codes)
    return float(np.sum(shares * np.log(1 / shares)))


def _rows_by_code(codes: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(codes), np.cumsum(np.bincount(codes))[:-1])


@dataclass(frozen=True)
class _Joined:
    """Several variables side by side, without copied records."""

    values: np.ndarray
    categorical: np.ndarray
    tied: np.ndarray
    owners: np.ndarray

    @classmethod
    def of(cls, *variables: Points) -> Self:
        values = np.concatenate([points.values.T for points in variables]).T
        categorical = np.concatenate([points.categorical for points in variables])
        owners = np.repeat(np.arange(len(variables)), [points.dimension for points in variables])
        tied = tied_columns(values)
        if tied.all():
            values = values[rows_without_copies(values, categorical)]
            tied = tied_columns(values)
        return cls(values, categorical, tied | categorical, owners)

    def columns_of(self, *owners: int) -> np.ndarray:
        return np.isin(self.owners, owners)

    def neighbours(self, k: K | None, rows_given: int) -> int:
        """An explicit k is judged against the rows that the user gave."""
        resolve_k(k, rows_given)
        return min(resolve_k(k, len(self.values), most=rows_given), len(self.values) - 1)


def _entropies(joined: _Joined, k: int, *subsets: tuple[int, ...]) -> Iterator[float]:
    """The entropy of each subset of the variables: Shannon for categories, else differential."""
    values, categorical = joined.values, joined.categorical
    log_steps = np.zeros(len(categorical))
    if _is_small_table(values, joined.tied):
        for position in np.flatnonzero(~categorical):
            log_steps[position] = np.log(grid_steps(values[:, position])).mean()
        categorical = np.ones_like(categorical)
    values = dequantise(values, joined.tied & ~categorical, width=1.0)
    for subset in subsets:
        chosen = joined.columns_of(*subset)
        strata = row_codes(values[:, chosen & categorical])
        within = _entropy_within(values[:, chosen & ~categorical], strata, k)
        yield _shannon(strata) + within + log_steps[chosen].sum()


def _entropy_within(values: np.ndarray, strata: np.ndarray, k: int) -> float:
    """Pérez-Cruz's eq. 9 with its bias removed, inside each stratum."""
    dimension = values.shape[1]
    if dimension == 0:
        return 0.0

    def terms(part: np.ndarray) -> np.ndarray:
        neighbours = min(k, len(part) - 1)
        logs = _logs(kth_radii(part, neighbours))
        return digamma(len(part)) - digamma(neighbours) + dimension * logs

    alone = np.bincount(strata)[strata] == 1
    # A category seen once says nothing about its own density, so it borrows the overall one.
    total = terms(values)[alone].sum() if alone.any() else 0.0
    total += sum(terms(values[rows]).sum() for rows in _rows_by_code(strata) if len(rows) > 1)
    return float(total / len(values) + log_ball_volume(dimension))


def conditional_entropy(x: Points, given: Points, k: K | None) -> float:
    """Eq. 15 of Pérez-Cruz, in x's original units. `given` may have no columns."""
    joined = _Joined.of(x, given)
    joint, condition = _entropies(joined, joined.neighbours(k, len(x)), (0, 1), (1,))
    return float(joint - condition + np.log(x.units).sum()) if x.dimension else 0.0


def density_information(x: Points, y: Points, given: Points, k: K | None) -> float:
    """Eqs. 17 and 19 of Pérez-Cruz: a sum of entropies, each with its own radii."""
    joined = _Joined.of(x, y, given)
    return _summed_entropies(joined, joined.neighbours(k, len(x)))


def _summed_entropies(joined: _Joined, k: int) -> float:
    if not (joined.columns_of(0).any() and joined.columns_of(1).any()):
        return 0.0
    xz, yz, xyz, z = _entropies(joined, k, (0, 2), (1, 2), (0, 1, 2), (2,))
    return float(xz + yz - xyz - z)


def ksg_information(x: Points, y: Points, given: Points, k: K | None) -> float:
    """Kraskov, Stögbauer and Grassberger's first estimator, in its conditional form."""
    joined = _Joined.of(x, y, given)
    neighbours = joined.neighbours(k, len(x))
    if not (x.dimension and y.dimension) or _is_small_table(joined.values, joined.tied):
        return _summed_entropies(joined, neighbours)
    values = dequantise(joined.values, joined.tied, _THIN)
    if joined.tied.any():
        values = _set_apart(values, joined)
    radii = kth_radii(values, neighbours, chebyshev=True)
    digammas = digamma(np.arange(1, len(values) + 1))

    def term(subset: tuple[int, ...]) -> float:
        return digammas[counts_inside(values[:, joined.columns_of(*subset)], radii) - 1].mean()

    # Margins of one column are mostly sorting, which threads can share only a margin at a time.
    lines = values.shape[1] == 2 and len(values) > _MANY_ROWS
    xz, yz, z = run_tasks(term, [(0, 2), (1, 2), (2,)], threaded=lines)
    return float(digamma(neighbours) + z - xz - yz)


def _set_apart(spread: np.ndarray, joined: _Joined) -> np.ndarray:
    """Move categories far apart. Point masses too, or their neighbours would count all of them."""
    spikes = point_masses(joined.values)
    noise = (spread - joined.values) * (spikes > 0)
    # A spike's own grid step can be so fine that the move would round its spread away.
    noise *= _THIN / (np.abs(noise).max(axis=0) + 1e-300)
    reach = np.abs(spread).max(axis=0).clip(max=_CATEGORY_STRETCH)
    moves = np.where(joined.categorical, joined.values, spikes * reach)
    return spread + noise + moves * _CATEGORY_STRETCH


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
    if _is_small_table(values, tied):
        categorical = np.ones_like(categorical)
    # Each row's samples go along as a column, so that tied rows get their offsets in one order.
    marked = np.column_stack([values, in_y * (1 + in_x)])
    spread = dequantise(marked, np.append(tied & ~categorical, False), 1.0)
    numeric = spread[:, :-1][:, ~categorical]
    total = 0.0
    for rows in _rows_by_code(row_codes(values[:, categorical])):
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
    log_ratios = _logs(kth_radii(y, k, queries=x)) - _logs(kth_radii(x, k))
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
