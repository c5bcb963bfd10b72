"""Tells fixed seasons from regular changes, and takes them out, so that their swings do not count.

`times` count the steps at which the rows stand, so that a gap does not shift the phase.
"""

import numpy as np

from ...inputs.points import Points
from ...inputs.time import Clock
from ...numerics.features import normal_scores, numeric_columns, standardised
from ...numerics.outliers import clipped_residuals
from ...numerics.past_and_steps import Splits, step_means
from ...numerics.whitening import gram_schmidt
from ...temporal.seasons import strongest_season

_FEWEST_ROWS, _FEWEST_CYCLES = 24, 3
_MOST_SEASONS, _MOST_COLUMNS, _HARMONICS = 4, 32, 12
# Up to this period any pattern that repeats is a season. Past it, a pattern of steps is changes.
_ALWAYS_A_SEASON = 32
_PHASES = 64
_CUT_PENALTY, _WAVE_PENALTY = 8.0, 7.0


def find_periods(points: Points, clock: Clock) -> list[float]:
    """The periods, in steps, at which the level or the spread of some column repeats."""
    if len(points) < _FEWEST_ROWS:
        return []
    times = clock.steps
    columns = numeric_columns(points.values, points.categorical)
    scores = standardised(normal_scores(columns[:_MOST_COLUMNS]))
    series, periods = np.vstack([scores, standardised(np.abs(scores))]), list[float]()
    for _ in range(_MOST_SEASONS):
        found = [
            (season.evidence, place, season.period)
            for place, line in enumerate(series)
            if (season := strongest_season(line, clock, len(series)))
            and len(points) / season.period > _FEWEST_CYCLES - 0.3
            and season.period not in periods
        ]
        if not found:
            break
        _, place, period = max(found)
        line = series[place]
        cuts = _rival_steps(line, period, times) if period > _ALWAYS_A_SEASON else None
        # A week of days is a season even if its weekend looks like a step.
        ratios = period / np.array(periods)
        multiple = (ratios > 1.5) & (ratios < 50) & (abs(ratios - ratios.round()) < 0.02)
        if cuts is None or multiple.any():
            periods.append(period)
            series = series - seasonal_part(series, [period], times)
        else:
            series = series - step_means(series, cuts)
    return periods


def _rival_steps(line: np.ndarray, period: float, times: np.ndarray) -> np.ndarray | None:
    """The cuts of steps, if those or two levels in turn fit better than a smooth season does."""
    size, line, waves = len(line), line - line.mean(), _waves(times, period, 2)
    # The season is allowed a few changes of its own.
    rest = line - (waves @ line) @ waves
    own = Splits(rest, 2 * _CUT_PENALTY * rest.var()).first(int(size / period / 2))
    steady = line - step_means(rest, own)
    smooth = np.sum((waves @ steady) ** 2)

    phases = (times / period % 1 * _PHASES).astype(int)
    sums, counts = (np.bincount(phases, w, _PHASES).cumsum() for w in (steady, None))
    inside = np.abs(np.subtract.outer(counts, counts))
    levels = np.subtract.outer(sums, sums) ** 2 / np.maximum(inside * (1 - inside / size), 1)
    cuts = Splits(line, 1e-3).first(int(2 * size / period) + 1 + len(own))
    error = np.sum((line - step_means(line, cuts)) ** 2)
    error *= 1 + _CUT_PENALTY * (len(cuts) - len(own)) / size
    return cuts if levels.max() > smooth or error < steady @ steady - smooth else None


def _waves(times: np.ndarray, period: float, harmonics: int, drift: bool = False) -> np.ndarray:
    """Orthonormal, centred cosines and sines in pairs. A `drift` mends an error in the period."""
    size = len(times)
    count = max(1, min(harmonics, int(period // 2)))
    turns = np.cumprod(np.tile(np.exp(2j * np.pi * times / period), (count, 1)), axis=0)
    if drift:
        turns = np.vstack([turns, turns[0] * (times - times.mean()) / size])
    waves = np.stack([turns.real, turns.imag], axis=1).reshape(-1, size)
    waves -= waves.mean(axis=1, keepdims=True)
    # The ridge turns the sine of a period of two rows, which is all zeros, into zeros.
    return gram_schmidt(waves, np.full(len(waves), 1e-8 * size))


def seasonal_part(series: np.ndarray, periods: list[float], times: np.ndarray) -> np.ndarray:
    """For each series, the sum of those harmonics that stand out from its noise."""
    size, part = series.shape[1], np.zeros(series.shape)
    for period in periods:
        if size >= 2 * period:
            drift = size >= 2 * _FEWEST_CYCLES * period
            waves = _waves(times, period, min(_HARMONICS, size // 8), drift)
            heights = (series - part) @ waves.T
            energies = heights[:, ::2] ** 2 + heights[:, 1::2] ** 2
            noise = (series - part).var(axis=1) - energies.sum(axis=1) / size
            part += (
                heights * (energies > _WAVE_PENALTY * noise[:, None]).repeat(2, axis=1)
            ) @ waves
    return part


def robust_season(column: np.ndarray, periods: list[float], times: np.ndarray) -> np.ndarray:
    """Steps and outliers are set aside in turn, or they would leak into the season."""
    season = np.zeros(len(column))
    for _ in range(4):
        rest = column - season
        tame = rest.clip(*np.quantile(rest, [0.01, 0.99]))
        if season.any():
            cuts = Splits(tame, tame.var() * 4).first(int(len(column) / max(periods)))
            rest, tame = (part - step_means(tame, cuts) for part in (rest, tame))
        cleaned = season + clipped_residuals(rest - tame.mean(), 3, 0.8)
        season = seasonal_part(cleaned[None], periods, times)[0]
    return season
