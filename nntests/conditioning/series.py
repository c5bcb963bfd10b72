"""What a conditional test does about residuals that are time series."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..inputs.time import Clock
from ..numerics.features import indicators
from ..temporal.autocorrelation import reach
from ..temporal.seasons import Season, find_seasons
from .learning.basis import Basis
from .products import Curves
from .residuals import Adjusted

# `benchmarks/run.py rules-given` measures the test without each rule, and series-given with all.
_OVERTONES, _LAGS = 6, 2
_ROWS_PER_COSINE, _MOST_COSINES = 30, 40
_FEWEST_MEMORIES = 15


class Series(NamedTuple):
    """The rows' `clock`, and the fits whose residuals give the innovations.

    A regression on the time mistakes autocorrelation for a curve, and leaves little of it to test.
    If the time was a confounder, these fits are therefore on the other confounders only.
    """

    clock: Clock
    x: Sequence[Adjusted]
    y: Sequence[Adjusted]
    basis: Basis


def without_seasons(basis: Basis, columns: Sequence[Adjusted], clock: Clock) -> Basis:
    """Add the seasons that are left in the residuals, with the overtones of their curves."""
    found = find_seasons([column.plain for column in columns], clock)
    wider = [Season(s.cycle, s.harmonics and max(s.harmonics, _OVERTONES)) for s in found]
    functions = np.vstack([np.empty((0, len(clock))), *(season.functions() for season in wider)])
    return basis.extended(functions, max(0, len(clock) - basis.rank) // 4)


def shared_memory(x: Sequence[Adjusted], y: Sequence[Adjusted]) -> int:
    """Products of independent series are correlated only for as long as both series are."""
    residuals = [np.transpose([column.plain for column in side]) for side in (x, y)]
    return min(reach(part, np.zeros(part.shape[1], dtype=bool)) for part in residuals)


def both_wander(x: Sequence[Adjusted], y: Sequence[Adjusted]) -> bool:
    return _FEWEST_MEMORIES * shared_memory(x, y) > len(x[0].plain)


def innovations(series: Series) -> tuple[list[Curves], Basis]:
    """Of x and of y: what neither the confounders nor the last few rows of anything predict."""
    sides = [[c for c in side if len(c.residuals)] for side in (series.x, series.y)]
    columns, basis, size = [*sides[0], *sides[1]], series.basis, len(series.clock)
    # A residual's past holds the error of its fit, which only the confounders' past can cancel.
    groups = indicators(basis.groups) if len(basis.group_sizes) > 1 else np.empty((0, size))
    confounders = np.vstack([basis.vectors, groups])
    basis = without_seasons(basis, columns, series.clock)
    for functions in (np.reshape([column.plain for column in columns], (-1, size)), confounders):
        past = [np.pad(functions, ((0, 0), (lag, 0)))[:, :size] for lag in range(1, _LAGS + 1)]
        basis = basis.extended(np.vstack(past), max(0, size - basis.rank) // 3)
    basis = basis.extended(np.eye(min(_LAGS, size // 8), size))  # The first rows have no past.
    # A few lags leave some of a trend in noise, and two such remains would correlate.
    turns = np.arange(1, min(size // _ROWS_PER_COSINE, _MOST_COSINES) + 1)
    position = series.clock.steps / series.clock.steps[-1]
    basis = basis.extended(np.vstack([position, np.cos(np.pi * np.outer(turns, position))]))
    curves = []
    for side in sides:
        before = np.reshape([column.plain for column in side], (-1, size))
        values = basis.residuals(before)
        residual_bias = np.sqrt([column.bias_shares[0] for column in side]) * values.std(axis=1)
        varies = values.var(axis=1) > 1e-10 * before.var(axis=1)
        curves.append(Curves.of(values[varies], residual_bias[varies], basis))
    return curves, basis
