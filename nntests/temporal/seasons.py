"""Finds the seasons of a series. Two series that share one look related without any link.

The calendar, where there are dates, and otherwise the periodogram and the whole periods, each put
forward a candidate. A candidate is a season if it explains clearly more than an autoregression
alone does, by an F test that pays for the search. It is then taken out, and the search goes on.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy import special

from ..inputs.time import Clock, Cycle
from ..numerics.features import standardised
from ..numerics.outliers import clipped_scores
from .autocorrelation import autocorrelations
from .autoregression import Autoregression, autoregression, trend

# The chance of a false season in one search (benchmarks/run.py series-pairs and series-dated).
_FALSE_SEASON = 0.005
# With more lags, an autoregression would imitate a season (series-pairs).
_LAGS = 3
# A wave must come round nearly twice (series-pairs).
_FEWEST_CYCLES = 1.75
# These only bound the search.
_MOST_SEASONS, _LONGEST_PATTERN, _FEWEST_ROWS = 8, 400, 16
_HARMONICS, _PADDING, _MOST_BINS = (1, 2, 3, 6, 12), 4, 2**20
# The frequencies beside a wave, from which it must stand out (rules-series).
_NEIGHBOURS = np.r_[-7:-1, 2:8]
# One wild value must not pass for the peak of a season (rules-series).
_LARGEST_SCORE = 3.0
# Over the rows, as a share of the variance. A walk has a thousand times as much (rules-series).
_LEAST_NOISE = 0.01
# The grid on which Chernoff's bound is maximised. It loses at most 2% of a normal exponent.
_TILTS = np.outer([-1, 1], np.geomspace(0.004, 16, 32)).ravel()


class Season(NamedTuple):
    """A pattern along a cycle: so many `harmonics`, or else a value for each of its phases.

    `evidence` is minus the log of the chance of finding so clear a season where there is none.
    """

    cycle: Cycle
    harmonics: int = 0
    evidence: float = 0.0

    @property
    def period(self) -> float:
        return self.cycle.period

    def design(self) -> Any:
        """(row, function). It is sparse for phases, of which there may be hundreds."""
        if self.harmonics or (phases := self.cycle.phases) is None:
            angles = 2 * np.pi * np.outer(self.cycle.turns, np.arange(1, self.harmonics + 1))
            return np.hstack([np.ones((len(angles), 1)), np.cos(angles), np.sin(angles)])
        rows = np.arange(len(phases) + 1)
        return scipy.sparse.csr_array((np.ones(len(phases)), phases, rows))

    def functions(self) -> np.ndarray:
        """(function, row), without those that do not vary."""
        functions = _dense(self.design()).T
        return np.asarray(functions[functions.std(axis=1) > 1e-6])

    def fit(self, series: np.ndarray, lags: np.ndarray | None = None) -> np.ndarray:
        """The season's part of a series, around zero. `lags` is a filter that whitens the rest."""
        design = filtered = self.design()
        if lags is not None and len(lags) > 1:
            filtered, series = _filtered(design, lags), _filtered(series, lags)
        products = _dense(filtered.T @ filtered)
        products += 1e-9 * len(series) * np.eye(len(products))
        part = design @ np.linalg.solve(products, filtered.T @ series)
        return np.asarray(part - part.mean(axis=0))

    @property
    def freedom(self) -> int:
        if self.harmonics or self.cycle.phases is None:
            return 2 * self.harmonics
        return int(np.count_nonzero(np.bincount(self.cycle.phases))) - 1


def find_seasons(columns: Sequence[np.ndarray] | np.ndarray, clock: Clock) -> list[Season]:
    """The seasons in any of the columns, which together take at most half of their freedom."""
    found: list[Season] = []
    for column in columns:
        column = without_seasons(column, found, clock.steps)
        while len(found) < _MOST_SEASONS:
            room = len(clock) // 2 - sum(season.freedom for season in found)
            if (season := strongest_season(column, clock, len(columns), room)) is None:
                break
            found.append(season)
            column = without_seasons(column, [season], clock.steps)
    return found


def spread_seasons(innovations: Sequence[np.ndarray] | np.ndarray, clock: Clock) -> list[Season]:
    """The seasons in the size of any of these series' innovations. Their roots are less skewed."""
    return find_seasons([np.sqrt(np.abs(_clipped(series))) for series in innovations], clock)


def without_seasons(column: np.ndarray, seasons: Sequence[Season], steps: np.ndarray) -> np.ndarray:
    """By generalised least squares, or a slow series would leave some of itself in each season."""
    if not seasons:
        return column
    line = trend(column, steps, 1)
    parts = np.zeros((len(seasons), len(column)))
    for whiten in (False, True):
        lags = autoregression(column - line - parts.sum(axis=0), _LAGS).lags if whiten else None
        for place, season in enumerate(seasons):
            parts[place] += season.fit(column - line - parts.sum(axis=0), lags)
        line = trend(column - parts.sum(axis=0), steps, 1)
    return np.asarray(column - parts.sum(axis=0))


def periods_of(seasons: Sequence[Season]) -> list[float]:
    """In steps, without those that are only overtones of another."""
    periods = np.array(list(dict.fromkeys(season.period for season in seasons)), dtype=float)
    searched = [all(s.harmonics for s in seasons if s.period == period) for period in periods]
    ratios = np.divide.outer(periods, periods)
    overtones = ((ratios > 1.5) & (np.abs(ratios - ratios.round()) < 0.02)).any(axis=0)
    return list(periods[~(overtones & np.array(searched, dtype=bool))].tolist())


def strongest_season(
    column: np.ndarray, clock: Clock, searches: int = 1, room: int | None = None
) -> Season | None:
    """It may have `room` degrees of freedom, and is one of so many `searches`."""
    steps, size = clock.steps, len(column)
    room = size // 2 if room is None else room
    rest = column - trend(column, steps, 1)
    if size < _FEWEST_ROWS or room < 2 or rest.var() <= 1e-12 * column.var():
        return None
    rest = rest / rest.std()
    before = autoregression(rest, _LAGS)
    innovations, noise = _clipped(before.innovations), before.innovations.var()
    threshold = np.log(searches / _FALSE_SEASON)

    def after(season: Season) -> Autoregression:
        left = without_seasons(rest, [season], steps)
        return autoregression(left - trend(left, steps, 1), _LAGS)

    def evidence(season: Season) -> float:
        """Minus the log of the F test's p-value."""
        model = after(season)
        freedom = size - season.freedom - 2 - len(model.lags)
        gain = max(before.cost - model.cost, 0)
        if not season.harmonics:
            gain *= _share_beyond_tails(before.innovations, season.cycle)
        ratio = np.expm1(gain / size)
        # A curve with no noise has only the errors of its fit left to explain.
        ratio *= noise / (noise + _LEAST_NOISE / size)
        if season.harmonics:  # A wave must also stand out from those of similar length.
            ratio /= max(_background(model.innovations, steps, 1 / season.period), 1)
        tail = special.betainc(freedom / 2, season.freedom / 2, 1 / (1 + ratio))
        # Past the range of floats, the ratio itself still orders the candidates.
        return float(-np.log(tail) if tail > 1e-300 else 1e3 + np.log1p(ratio))

    # Whitening hides a strong season, and without it slow noise hides a weak one.
    signals = [innovations, _clipped(rest)][: 1 + (len(before.lags) > 1)]
    candidates = [
        (evidence(season) - np.log(tries), season)
        for signal in signals
        for season, tries in _candidates(signal, clock, room, threshold)
    ]
    best, season = max(candidates, key=lambda pair: pair[0], default=(0.0, None))
    if season is None or best < threshold:
        return None
    if not season.harmonics:
        return season._replace(evidence=best)
    cycle = _refined(rest, season.cycle, clock)
    most = min(int(cycle.period // 2), room // 2)
    forms = [Season(cycle, count, best) for count in _HARMONICS if count <= max(most, 1)]
    # Hannan and Quinn's criterion, because an overtone that stays does more harm than a spare one.
    penalty = 2 * np.log(np.log(size))
    return min(forms, key=lambda form: after(form).cost + penalty * form.freedom)


def settles(phases: Any, values: Any) -> bool:
    """Whether all the rows of each phase have one value."""
    last = np.empty(phases.max() + 1)
    last[phases] = values
    return np.array_equal(last[phases], values)


def _candidates(
    signal: np.ndarray, clock: Clock, room: int, least: float
) -> Iterator[tuple[Season, float]]:
    """The best wave and pattern, if they would be seasons in white noise, and the tries of each."""
    frequency, height = strongest_wave(signal, clock.steps)
    if height > least:
        yield Season(Cycle(1 / frequency, clock.steps * frequency % 1), 1), 2 * len(signal)
    patterns = [*_patterns(signal, clock.calendar, len(clock.calendar), room)]
    period = _clearest_period(signal, clock.steps)
    patterns += _patterns(signal, [_every(period, clock.steps)], period**2, room)
    evidence, season, tries = max(patterns, key=lambda pattern: pattern[0])
    if evidence > 0:
        yield season, tries


def calendar_evidence(signal: np.ndarray, clock: Clock) -> float:
    """Minus the log of the chance that independent rows follow the calendar as closely."""
    patterns = _patterns(_clipped(signal), clock.calendar, len(clock.calendar), len(signal) // 2)
    return max((evidence - np.log(2) for evidence, _, _ in patterns), default=0.0)


def _patterns(
    signal: np.ndarray, cycles: Sequence[Cycle], tries: int, room: int
) -> Iterator[tuple[float, Season, int]]:
    """For each cycle, all its phases and its one spike: the evidence, the season and the tries."""
    for cycle in cycles:
        assert cycle.phases is not None
        counts = np.bincount(cycle.phases)
        squares = np.bincount(cycle.phases, signal) ** 2 / np.maximum(counts, 1)
        if (freedom := int(np.count_nonzero(counts)) - 1) <= room:
            yield _log_tail(squares.sum(), freedom) - np.log(tries), Season(cycle), tries
        peak, places = squares.argmax(), tries * len(counts)
        spike = Season(cycle._replace(phases=(cycle.phases == peak).astype(int)))
        yield _log_tail(squares[peak], 1) - np.log(places), spike, places


def strongest_wave(
    signal: np.ndarray, steps: np.ndarray, fastest: float = 0.5
) -> tuple[float, float]:
    """The frequency of the periodogram's peak, and its height, which averages 1 in white noise.

    `steps` count from 0, in any order.
    """
    grid = on_grid(signal[None], steps)[0].astype(np.float32)
    heights = np.abs(scipy.fft.rfft(grid))
    heights = np.append(heights, heights[-2])[: int(fastest * len(grid)) + 2]
    slowest = int(np.ceil(_FEWEST_CYCLES * len(grid) / (steps.max() + 1)))
    peak = slowest + int(heights[slowest:-1].argmax())
    left, top, right = heights[peak - 1 : peak + 2].tolist()
    shift = np.clip((right - left) / (4 * top - 2 * (left + right) or 1), -0.5, 0.5)
    return min((peak + shift) / len(grid), 0.5), top**2 / len(signal)


def _share_beyond_tails(innovations: np.ndarray, cycle: Cycle) -> float:
    """The share of the phases' sum of squares that the innovations' own tails do not explain.

    One storm makes its phase stand out, and normal theory takes that for a season. Chernoff's bound
    gives the square of the normal score that is as unlikely as each phase's sum really is.
    """
    assert cycle.phases is not None
    scores = standardised(innovations / innovations.std())
    counts, sums = np.bincount(cycle.phases), np.bincount(cycle.phases, scores)
    tops = np.maximum(_TILTS * scores.min(), _TILTS * scores.max())  # These keep exp in range.
    cumulants = tops + np.log(np.exp(np.outer(_TILTS, scores) - tops[:, None]).mean(axis=1))
    rates = np.max(np.outer(_TILTS, sums) - np.outer(cumulants, counts), axis=0, initial=0)
    return float(min(2 * rates.sum() / (np.sum(sums**2 / counts.clip(1)) + 1e-300), 1))


def _background(innovations: np.ndarray, steps: np.ndarray, frequency: float) -> float:
    """The periodogram's mean height beside a frequency, where white noise has 1."""
    signal, beside = _clipped(innovations), frequency + _NEIGHBOURS / (steps[-1] + 1)
    turns = (each * steps for each in beside[beside > 0])
    # Without whole turns, the angles are exact enough in the much quicker single precision.
    angles = ((2 * np.pi * (own - np.floor(own))).astype(np.float32) for own in turns)
    squares = [(np.cos(own) @ signal) ** 2 + (np.sin(own) @ signal) ** 2 for own in angles]
    return float(np.mean(squares) / len(signal))


def on_grid(functions: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """(function, step), padded with zeros. A very long span is wrapped, which keeps its cycles."""
    size = min(_PADDING * int(steps.max() + 1), max(_MOST_BINS, _PADDING**2 * len(steps)))
    size = scipy.fft.next_fast_len(size, real=True)
    places = steps % size if steps.max() >= size else steps
    return np.array([np.bincount(places, function, size) for function in functions])


def _clearest_period(signal: np.ndarray, steps: np.ndarray) -> int:
    """The whole period whose phases differ most, which sees a spike that no one wave does."""
    span = min(int(steps[-1]) + 1, _MOST_BINS)
    periods = np.arange(2, min(len(signal) // 3, _LONGEST_PATTERN) + 1)
    products = autocorrelations(np.bincount(steps % span, signal, span))
    # The phases' sum of squares is that of the autocorrelations at all multiples of the period.
    sums = np.array([products[::period].sum() for period in periods])
    squares = periods * (2 * sums / (products[0] or 1) - 1) - 1
    return int(periods[np.argmax(np.sqrt(squares.clip(0)) - np.sqrt(periods - 1))])


def _every(period: int, steps: np.ndarray) -> Cycle:
    return Cycle(period, steps % period / period, steps % period)


def _refined(series: np.ndarray, guess: Cycle, clock: Clock) -> Cycle:
    """Even a small error in the frequency of a strong wave would leave a wave behind.

    A cycle of the calendar, or a whole period, is taken if it fits about as well.
    """
    steps = clock.steps
    lags = autoregression(series - Season(guess, 1).fit(series), _LAGS).lags

    def cost(cycle: Cycle) -> float:
        left = _filtered(series - Season(cycle, 1).fit(series, lags), lags)
        return float(len(left) * np.log(left.var() + 1e-300))

    def wave(frequency: float) -> Cycle:
        return Cycle(1 / frequency, steps * frequency % 1)

    width = 0.25 / steps[-1]
    best = scipy.optimize.minimize_scalar(
        lambda frequency: cost(wave(frequency)),
        bounds=(1 / guess.period - width, min(1 / guess.period + width, 0.5)),
        options={"xatol": width / 500},
    )
    for cycle in [*clock.calendar, _every(round(1 / best.x), steps)]:
        near = abs(1 / cycle.period - best.x) < 4 * width
        if near and cost(cycle) < best.fun + np.log(len(series)):
            return cycle
    return wave(float(best.x))


def _log_tail(squares: float, freedom: int) -> float:
    """Minus the log of the upper tail of chi-squared."""
    tail = special.chdtrc(freedom, squares)
    return float(-np.log(tail) if tail > 1e-300 else (squares - freedom) / 2)


def _clipped(series: np.ndarray) -> np.ndarray:
    return standardised(clipped_scores(series, _LARGEST_SCORE))


def _filtered(rows: Any, lags: np.ndarray) -> Any:
    size, order = rows.shape[0], len(lags) - 1
    return sum(weight * rows[order - lag : size - lag] for lag, weight in enumerate(lags))


def _dense(matrix: Any) -> np.ndarray:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())
