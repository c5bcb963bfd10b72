"""Two series in forms that stay alike when one is moved in time against the other.

Moving a series is a fair null only if both are stationary and forget their past well within their
length. Their innovations do, and are also the sharpest evidence of a link within one step. Their
levels show links that are curved, late or slow, so they are compared too where they qualify.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy
from scipy import special

from ..inputs.ties import HEAVY_TIE, has_few_levels, largest_tie
from ..inputs.variables import Variable
from ..numerics.features import inverse, numeric_columns, standardised
from .autocorrelation import periodogram
from .autoregression import autoregression, trend
from .seasons import (
    Season,
    calendar_evidence,
    find_seasons,
    periods_of,
    spread_seasons,
    without_seasons,
)

# These were set on benchmarks/run.py series-pairs, series-dated and real-series. rules-series shows
# what happens without each rule.
# Each cut in a series takes its reach over its length from the variance of the null.
_LONGEST_REACH, _SHORT_REACH = 1 / 30, 1 / 80
# Levels that last too long are rebuilt from the innovations, to forget this often in all the rows.
_MEMORIES = 40
# The windows in which a drifting spread is measured
_SPREAD_WINDOWS, _LEAST_WINDOW = 10, 15
# The rows that each phase needs, in a season of the spread
_ROWS_PER_PHASE = 8
# Of a trend, which needs so many rows for each degree.
_DEGREES, _ROWS_PER_DEGREE = (2, 4, 8), 10


class Views(NamedTuple):
    """The forms of x and y to compare, by name, and the `pieces` into which y may be cut.

    The first is the one for a statistic with a single value. `period` is that of the first season
    that was taken out, and `detrended` says that trends and slow changes were.
    """

    pairs: dict[str, tuple[Variable, Variable]]
    pieces: int
    period: float | None
    detrended: bool


class _Parts(NamedTuple):
    """A column's innovations, the filter that leaves them, and its fitted autocorrelations."""

    innovations: np.ndarray
    lags: np.ndarray
    correlations: np.ndarray


def new_readings(x: Variable, y: Variable) -> np.ndarray:
    """The rows that are not mere copies, made by filling both series forward.

    They are those at which the series with the fewer readings has a new one.
    """
    news = []
    for variable in (x, y):
        new = np.append(True, np.diff(variable.values, axis=0).any(axis=1))
        # A state that lasts, or a floor such as no rain, is observed anew in each row.
        if np.mean(~new) < HEAVY_TIE or all(map(has_few_levels, variable.values.T)):
            return np.arange(len(x))
        codes = np.unique(variable.values, axis=0, return_inverse=True)[1].ravel()
        if np.mean(~new & (codes != np.bincount(codes).argmax())) < HEAVY_TIE:
            return np.arange(len(x))
        news.append(np.flatnonzero(new))
    return min(news, key=len)


def stationary_views(x: Variable, y: Variable, rng: np.random.Generator) -> Views:
    """Every column keeps its own values, in another order."""
    size, split, clock = len(x), len(x.names), x.own_clock()
    steps = clock.steps
    given = np.vstack([x.values.T, y.values.T])
    columns = [_working_scale(column, steps, [], rng) for column in given]
    # Ranks flatten a spike that has come only a few times.
    spiky = [
        c / np.ptp(c)
        for c in given
        if np.ptp(c) and calendar_evidence(c / np.ptp(c), clock) > np.log(size)
    ]
    if seasons := find_seasons([*spiky, *columns], clock):
        columns = [_working_scale(column, steps, seasons, rng) for column in given]
    parts = [_decomposed(column, steps, seasons, rng) for column in columns]
    innovations = np.array([part.innovations for part in parts])
    rescaled = innovations / [_local_spread(column) for column in innovations]
    of_spreads = spread_seasons(rescaled, clock)
    for season in of_spreads:
        rescaled = innovations = np.array([_alike_in_phases(c, season, rng) for c in rescaled])
    periods = periods_of(seasons + of_spreads)
    period = periods[0] if periods else None

    def pair(forms: np.ndarray) -> tuple[Variable, Variable]:
        return _in_order_of(x, forms[:split]), _in_order_of(y, forms[split:])

    levels = x, y
    if periods:
        levels = pair(np.array([*map(_accumulated, innovations, (part.lags for part in parts))]))
    reaches = _joint_reaches(*np.split(np.array([part.correlations for part in parts]), [split]))
    too_long = reaches > _LONGEST_REACH * size
    if not too_long.any():
        pieces = 3 if reaches.max() <= _SHORT_REACH * size else 2
        return Views({"": levels, "innovations": pair(rescaled)}, pieces, period, False)
    recent = [_accumulated(column, [1, -np.exp(-_MEMORIES / size)]) for column in rescaled]
    pairs = {"innovations": pair(rescaled), "recent innovations": pair(np.array(recent))}
    # A slow column does not keep the levels of the others from being compared.
    of_x, of_y = (np.flatnonzero(~too_long.any(axis=axis)).tolist() for axis in (1, 0))
    if of_x and of_y and not (x.has_metric or y.has_metric):
        pairs[""] = levels[0].columns(of_x), levels[1].columns(of_y)
    return Views(pairs, 2, period, True)


def variance_inflation(x: Variable, y: Variable) -> float:
    """How many rows of two series say as much about their correlation as one independent row."""
    return float(np.clip(2 * (_correlations(x) @ _correlations(y).T).max() - 1, 1, len(x)))


def _correlations(variable: Variable) -> np.ndarray:
    """(column, lag): the fitted autocorrelations."""
    steps, rng = np.arange(len(variable)), np.random.default_rng(0)
    columns = numeric_columns(variable.values[variable.own_clock().order], variable.categorical)
    return np.array(
        [
            _decomposed(_working_scale(c, steps, [], rng), steps, [], rng).correlations
            for c in columns
        ]
    )


def _working_scale(
    column: np.ndarray, steps: np.ndarray, seasons: list[Season], rng: np.random.Generator
) -> np.ndarray:
    """The normal scores, values or logarithms, whichever have the most normal innovations.

    Ties are broken at random, or subtracting a trend would turn each into a copy of that trend.
    """
    ranks = np.lexsort((rng.random(len(column)), column)).argsort()
    scales = [special.ndtri((ranks + 0.5) / len(column))]
    if largest_tie(column) <= HEAVY_TIE:
        scales += [column, np.log(column)] if column.min() > 0 else [column]
    scales = [(scale - scale.min()) / (np.ptp(scale) or 1) for scale in scales]
    rests = [without_seasons(scale, seasons, steps) for scale in scales]
    rests = [rest - trend(rest, steps, _degrees(len(rest))[-1]) for rest in rests]
    kurtoses = [np.mean(standardised(1e6 * autoregression(r, 3).innovations) ** 4) for r in rests]
    return standardised(scales[int(np.argmin(kurtoses))])


def _degrees(size: int) -> list[int]:
    return [degree for degree in _DEGREES if degree <= max(size / _ROWS_PER_DEGREE, _DEGREES[0])]


def _decomposed(
    column: np.ndarray, steps: np.ndarray, seasons: list[Season], rng: np.random.Generator
) -> _Parts:
    size, column = len(column), without_seasons(column, seasons, steps)
    curves = {degree: trend(column, steps, degree) for degree in (0, *_degrees(size))}
    models = {degree: autoregression(column - curve) for degree, curve in curves.items()}
    degree = min(models, key=lambda degree: models[degree].cost + degree * np.log(size))
    model, slow = models[degree], curves[degree] - curves[degree].mean()
    spectrum = model.spectrum(2 * size) + periodogram(slow, size)
    # Each fit also took a chance part of the noise, which a rearranged series would have.
    innovations = model.innovations + trend(rng.permutation(model.innovations), steps, degree)
    for season in seasons:
        innovations = innovations - season.fit(innovations - rng.permutation(innovations))
    spectrum[0] = spectrum[1]  # A unit root has no variance to speak of.
    covariances = scipy.fft.irfft(spectrum)[: max(size // 2, 1)]
    return _Parts(innovations, model.lags, covariances / (covariances[0] or 1))


def _alike_in_phases(column: np.ndarray, season: Season, rng: np.random.Generator) -> np.ndarray:
    """Random normal values with the same ranks within each phase (Bell and Doksum, 1965).

    Every phase then has one distribution, whatever its own spread or shape was.
    """
    cycle = season.cycle
    phases = cycle.phases
    if season.harmonics or phases is None:
        count = min(round(cycle.period), len(column) // _ROWS_PER_PHASE)
        phases = np.round(cycle.turns * count).astype(int) % max(count, 1)
    draws = rng.normal(size=len(column))
    return np.asarray(draws[np.lexsort((draws, phases))][inverse(np.lexsort((column, phases)))])


def _accumulated(innovations: np.ndarray, lags: Sequence[float] | np.ndarray) -> np.ndarray:
    """The autoregression with this filter and these innovations."""
    bands = np.repeat(np.asarray(lags)[:, None], len(innovations), axis=1)
    return np.asarray(
        scipy.linalg.solve_banded((len(lags) - 1, 0), bands, standardised(innovations))
    )


def _local_spread(innovations: np.ndarray) -> np.ndarray:
    sizes, window = np.abs(innovations), max(len(innovations) // _SPREAD_WINDOWS, _LEAST_WINDOW)
    sizes = np.minimum(sizes, np.quantile(sizes, 0.99))
    for _ in range(2):
        sizes = scipy.ndimage.uniform_filter1d(sizes, window)
    return np.asarray(np.maximum(sizes, 1e-12))


def _joint_reaches(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mean lag at which products of each column of x and each of y are correlated."""
    x, y = np.abs(x), np.abs(y)
    return np.asarray(2 * (x * np.arange(x.shape[1])) @ y.T / np.maximum(2 * x @ y.T - 1, 1))


def _in_order_of(variable: Variable, forms: np.ndarray) -> Variable:
    ranks = forms.T.argsort(axis=0).argsort(axis=0)
    return variable.with_values(np.take_along_axis(np.sort(variable.values, axis=0), ranks, 0))
