"""What the order of the rows shows. This gathers the facts, and `choose_design` acts on them.

Values alone cannot always tell a sorted table from a series, so only the plain cases get a name.
The constants were set on the benchmarks of benchmarks/run.py that they name, and rules-series
shows what happens without each rule. Evidence is minus the log of a p-value.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property

import numpy as np
import scipy
from numpy import fft
from scipy import special

from ..inputs.time import Clock
from ..inputs.variables import Variable, numbers
from ..numerics.features import common_levels, normal_scores, standardised
from ..numerics.outliers import clipped_scores
from ..numerics.past_and_steps import Splits, step_means
from ..parallel.threads import run_tasks, spans
from .autocorrelation import lag_one, periodogram
from .autoregression import autoregression, trend
from .fixed import is_fixed, repeats
from .memory import stationary_cost
from .seasons import Season, calendar_evidence, strongest_season

# The tuned constants. Each names the benchmark that it was set on, or its source.
# Fewer rows show no order (real-series).
_FEWEST_ROWS = 12
# Each of two variables needs some evidence. Without dates, all together need more (random-rows).
_SOME, _PLAIN = 2.5, 8.0
# Two rare values that happen to adjoin must not pass for autocorrelation (random-rows).
_LARGEST_SCORE = 2.5
# A series resembles its last value, and its steps do not undo each other as those of noise around
# a curve do, whose autocorrelation is -0.5 (series-pairs, real-tables).
_RESEMBLES, _STEPS_PERSIST = 0.45, -0.3
# The standard errors above -0.5 that the steps need if only one variable wanders (real-tables).
_BY_ITSELF = 7.5
# Below the first share, repeats, turns and overtones are exceptions. So are the falls of a column
# that is sorted within groups, below the second (real-tables).
_SELDOM, _FEW_FALLS = 0.1, 0.2
# So few turns or cuts may be a function of anything, and so few rows a pattern (real-tables).
_FEW = 6
# The log ratios of a sorted sample's successive gaps have a median size of log 3, since the gaps
# are exponential (Pyke, 1965). Those of steady growth are below this (real-series).
_STEADY_GROWTH = 0.6
# By Schwarz's criterion, groups must fit this much better than any series (real-series).
_CLEARLY_BETTER = 4.0

_SHORT = _FEW * _FEWEST_ROWS

# These only bound the time and the memory.
_BLOCK_CELLS, _INDICATOR_CELLS, _MOST_COLUMNS = 2**16, 2**16, 16
# Longer columns are padded, which saves time. tests/designs/test_choice.py checks their level.
_QUICK_TRANSFORM = 2048


class Order(Enum):
    RANDOM = auto()
    DATED = auto()  # Not random, and the rows have dates.
    SERIES = auto()  # Unmistakably one.
    SORTED = auto()  # By a tested column, or into a few groups.
    FAINT = auto()  # So little that chance could leave it.
    UNCLEAR = auto()


def evidence_of_order(columns: np.ndarray) -> np.ndarray:
    """For each column, minus the log of the chance of so much order in its level or its spread."""
    count, size = columns.shape
    if size < _FEWEST_ROWS or not count:
        return np.zeros(count)
    if count > 1 and columns.size > _BLOCK_CELLS:
        blocks = [columns[part] for part in spans(count, _BLOCK_CELLS / size)]
        return np.concatenate(list(run_tasks(evidence_of_order, blocks)))
    scores = normal_scores(columns)
    series = clipped_scores(np.concatenate([scores, np.abs(scores)]), _LARGEST_SCORE)
    series -= series.sum(axis=1, keepdims=True) / size
    # A long transform takes ten times as long if its length has a large prime factor.
    length = size if size <= _QUICK_TRANSFORM else scipy.fft.next_fast_len(size, real=True)
    power = periodogram(series, length)
    lagged = fft.irfft(power)[:, 1 : size // 3]
    np.abs(lagged[:count], out=lagged[:count])  # A spread does harm only if it persists.
    lagged *= np.sqrt(size)
    # The share of the variance in the slowest 1, 2, 4 ... waves has a beta distribution.
    waves, total = 2 ** np.arange(size.bit_length() - 2), (size - 1) / 2
    shares = 2 * power[:, 2::2].cumsum(axis=1)[:, waves - 1] / length
    waves = waves * size / length  # Zeros at the end bring the waves closer together.
    # Bonferroni's correction, within each kind of order and then between the kinds.
    tails = (
        2 * special.ndtr(-lagged[:, 0]),
        2 * special.ndtr(-lagged.max(axis=1)) * lagged.shape[1],
        special.betainc(total - waves, waves, 1 - shares.clip(0, 1)).min(axis=1) * len(waves),
        np.exp(-power[:, 2:].max(axis=1)) * size,
    )
    smallest = np.array(tails).reshape(-1, count).min(axis=0)
    return -np.log((2 * len(tails) * smallest).clip(1e-300, 1))


class OrderedColumn:
    """One column of numbers whose order is not random."""

    def __init__(self, values: np.ndarray, clock: Clock) -> None:
        self.values, self._clock = values, clock

    @cached_property
    def _ranks(self) -> np.ndarray:
        return standardised(scipy.stats.rankdata(self.values))

    @cached_property
    def sorts(self) -> bool:
        """Whether it sorts the rows, sorts them within groups, or follows a fixed pattern."""
        changes = np.diff(self._ranks)
        if np.sum(changes > 0) < np.sum(changes < 0):
            changes = -changes
        rises = changes[changes > 0]
        if _is_sawtooth(rises, -changes[changes < 0]):
            return True
        # Otherwise it goes one way, apart from a few turns from one group to the next.
        turns = np.count_nonzero(np.diff(np.sign(changes[changes != 0])))
        if turns > _SELDOM * len(rises):
            return repeats(self.values, self._clock)
        if self._often_repeats:
            return True
        gaps = np.abs(np.diff(self.values)[changes != 0])
        counts_on = np.mean(np.isclose(gaps, gaps.min())) > _FEW_FALLS  # As ids with gaps do.
        if counts_on or np.median(np.abs(np.diff(np.log(gaps)))) > _STEADY_GROWTH:
            return True
        return is_fixed(numbers(self.values[:, None], self._clock))

    @cached_property
    def is_grouped(self) -> bool:
        """Whether a few groups of independent rows describe it clearly better than any series."""
        ranks, size = self._ranks, len(self.values)
        splits, penalty = Splits(ranks, 1.0), np.log(size)
        counts = range(min(len(splits.cuts), _FEW) + 1)
        rests = [ranks - step_means(ranks, splits.first(count)) for count in counts]
        # A cut has a place, which counts twice, and a new mean (Zhang and Siegmund, 2007).
        as_groups = size * np.log(np.var(rests, axis=1) + 1 / size) + 3 * penalty * np.array(counts)
        rest = rests[as_groups.argmin()]
        if rest[1:] @ rest[:-1] > _RESEMBLES * (rest @ rest + 1):
            return False
        as_series = (
            autoregression(ranks).cost,
            autoregression(ranks - trend(ranks, np.arange(size), 1), 2).cost + penalty,
            stationary_cost(ranks),
        )
        return bool(as_groups.min() + _CLEARLY_BETTER < min(as_series))

    @cached_property
    def wandering(self) -> tuple[float, float] | None:
        """The autocorrelations of its values and of their steps, if it could be wandering.

        What wanders may be its level, its level with every other sign turned, or its spread.
        """
        size, centred = len(self.values), self.values - np.median(self.values)
        if self.sorts or self._often_repeats:
            return None
        for form in (centred, centred * (-1) ** np.arange(size), np.abs(centred)):
            if (resemblance := lag_one(form)) > _RESEMBLES:
                steps = lag_one(np.diff(form))
                # The ranks cross their range once for each turn.
                turns = np.abs(np.diff(self._ranks)).sum() / np.ptp(self._ranks)
                is_curve = steps > -_STEPS_PERSIST and turns < _FEW
                return None if is_curve or steps <= -0.5 else (resemblance, steps)
        return None

    @cached_property
    def averaged(self) -> "OrderedColumn | None":
        """The means of three rows each, in which a series shows through noise, if they are many."""
        if (count := len(self.values) // 3) < _SHORT or self.sorts or self._often_repeats:
            return None
        means = self._ranks[: 3 * count].reshape(count, 3).mean(axis=1)
        # Averaging also uncovers a slow curve, which any sorting can leave.
        return OrderedColumn(means, Clock.of_rows(count)) if lag_one(means) < 1 - _SELDOM else None

    @property
    def _often_repeats(self) -> bool:
        return bool(np.mean(np.diff(self.values) == 0) > _SELDOM)

    @cached_property
    def is_wave(self) -> bool:
        """Whether it is a plain sine with many turns, which no sorting leaves."""
        values = standardised(self.values / np.ptp(self.values))
        season = None if self.sorts else strongest_season(values, self._clock)
        if season is None or not _FEW < season.period < len(values) / _FEW:
            return False
        whole, wave = season.fit(values), Season(season.cycle, 1).fit(values)
        return bool(np.var(whole - wave) < _SELDOM * np.var(wave))

    @property
    def wanders_beyond_doubt(self) -> bool:
        if self.wandering is None or (steps := self.wandering[1]) <= _STEPS_PERSIST:
            return False
        # The steps of noise have an autocorrelation with a variance of 1 / (2 size), by Bartlett.
        return bool((steps + 0.5) * np.sqrt(2 * len(self.values)) > _BY_ITSELF)


def _is_sawtooth(rises: np.ndarray, falls: np.ndarray) -> bool:
    """Within groups, a key climbs in many steps and falls back in a few large ones."""
    few = 0 < len(falls) <= _FEW_FALLS * len(rises)
    return few and bool(np.median(falls) >= 2 * np.median(rises))


def _are_series(columns: Sequence[OrderedColumn], count: int = 2) -> bool:
    """Whether `count` columns, of which these are in order, are unmistakably series."""
    if any(column.wanders_beyond_doubt for column in columns):
        return True
    if len(columns) < count:
        return False
    averaged = [column.averaged for column in columns if column.averaged]
    if _wander(columns) or (len(averaged) == len(columns) and _wander(averaged)):
        return True
    # A sorted column is no wave, and that is far quicker to see.
    return not any(c.sorts for c in columns) and all(column.is_wave for column in columns)


def _wander(columns: Sequence[OrderedColumn]) -> bool:
    if not all(found := [column.wandering for column in columns]):
        return False
    resemblance, steps = np.mean(np.array(found), axis=0)
    error = np.mean([len(column.values) for column in columns]) ** -0.5
    return bool(resemblance - error > _RESEMBLES and steps > _STEPS_PERSIST)


class Ordering:
    """The rows of one variable or sample, with the `evidence` that each column is in order."""

    def __init__(self, variable: Variable) -> None:
        clock = variable.own_clock()
        self.variable = variable.rows(clock.order) if clock.dated else variable
        self.clock = self.variable.own_clock()
        columns, self._sources = _as_numbers(self.variable)
        self._each = evidence_of_order(columns)
        if self.clock.calendar:
            of_dates = [calendar_evidence(column, self.clock) for column in columns]
            self._each = np.maximum(self._each, of_dates)
        self.evidence = max(0.0, float(self._each.max() - np.log(len(self._each))))

    def evidence_by_column(self) -> np.ndarray:
        best = np.zeros(len(self.variable.names))
        np.maximum.at(best, self._sources, self._each)
        return np.asarray((best - np.log(np.bincount(self._sources))).clip(0))

    @cached_property
    def ordered(self) -> dict[int, OrderedColumn]:
        """By position, the columns that are most plainly in order."""
        evidence, values = self.evidence_by_column(), self.variable.values
        places = np.argsort(-evidence, kind="stable")[:_MOST_COLUMNS].tolist()
        least = min(_SOME + np.log(len(evidence)), evidence.max())
        # Labels are numbered as they appear, which makes sorted ones rise.
        return {
            place: OrderedColumn(
                _as_they_appear(values[:, place])
                if self.variable.categorical[place]
                else values[:, place],
                self.clock,
            )
            for place in places
            if evidence[place] >= max(least, _SOME)
        }

    @cached_property
    def is_fixed(self) -> bool:
        return is_fixed(self.variable)

    @property
    def could_be_series(self) -> bool:
        return self.evidence >= self._enough

    def each_could_be_series(self) -> np.ndarray:
        """For each column, if it were a variable of its own."""
        return self.evidence_by_column() >= self._enough

    @property
    def _enough(self) -> float:
        """Few rows can hide much memory, so with dates half the evidence will do for them."""
        return _SOME / 2 if self.clock.dated and len(self.clock) < _SHORT else _SOME

    @property
    def is_plainly_ordered(self) -> bool:
        return self.evidence >= 2 * _SOME


def _as_they_appear(codes: np.ndarray) -> np.ndarray:
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    return np.asarray(1.0 * firsts.argsort().argsort()[places])


def _as_numbers(variable: Variable) -> tuple[np.ndarray, list[int]]:
    """(column, row), and where each comes from.

    Labels give indicators of their commonest levels, and an arbitrary number for each level.
    """
    sources = np.flatnonzero(~variable.categorical).tolist()
    parts = [variable.values.T[sources]]
    for place in np.flatnonzero(variable.categorical).tolist():
        codes = variable.values[:, place]
        levels = common_levels(codes, max(2, min(_MOST_COLUMNS, _INDICATOR_CELLS // len(codes))))
        parts.append(codes == levels[:, None])
        if len(levels) > 1:
            parts.append(codes[None] * (1 + np.sqrt(5)) / 2 % 1)
        sources += [place] * (len(levels) + (len(levels) > 1))
    return np.concatenate(parts, dtype=float), sources


def order_of_variables(x: Variable, y: Variable) -> Order:
    # One look settles nearly all tests of independent rows.
    return (
        order_of_pair(first, Ordering(y))
        if (first := Ordering(x)).could_be_series
        else Order.RANDOM
    )


def order_of_pair(x: Ordering, y: Ordering) -> Order:
    """Shuffling is right if either variable's rows are in random order."""
    if not (x.could_be_series and y.could_be_series):
        return Order.RANDOM
    if _pooled([x.evidence, y.evidence]) < (_SOME if x.clock.dated else _PLAIN):
        return Order.RANDOM
    if x.clock.dated:
        return Order.SORTED if x.is_fixed and y.is_fixed else Order.DATED
    first, second = x.ordered.values(), y.ordered.values()
    if any(_are_series([a, b]) for a in first for b in second):
        return Order.SERIES
    return _sorted_or_unclear([*first, *second])


def order_of_samples(samples: Sequence[Ordering]) -> Order:
    """Of samples that have nothing to do with each other, or of a single one."""
    # Memory in any one sample does harm, so samples need less evidence than a pair does.
    if (evidence := _pooled([sample.evidence for sample in samples])) < 2 * _SOME:
        return Order.RANDOM
    if samples[0].clock.dated:
        return Order.DATED
    places = {place for sample in samples for place in sample.ordered}
    count = min(len(samples), 2)
    if any(_are_series([s.ordered[p] for s in samples if p in s.ordered], count) for p in places):
        return Order.SERIES
    if evidence < _SOME + _PLAIN:
        return Order.FAINT
    return _sorted_or_unclear([column for sample in samples for column in sample.ordered.values()])


def _sorted_or_unclear(columns: Sequence[OrderedColumn]) -> Order:
    plain = any(column.sorts for column in columns) or any(c.is_grouped for c in columns)
    return Order.SORTED if plain else Order.UNCLEAR


def _pooled(evidence: Sequence[float]) -> float:
    """By Fisher's rule, or by Bonferroni's if one of many has it all."""
    fisher = -np.log(max(special.gammaincc(len(evidence), sum(evidence)), 1e-300))
    return float(max(fisher, max(evidence) - np.log(len(evidence))))


def columns_with_memory(variable: Variable, stretches: Sequence[np.ndarray]) -> list[int]:
    """Those that show some order in these stretches of rows. If none does, any might have it."""
    if variable.has_metric:  # Coordinates have no meaning apart.
        return list(range(len(variable.names)))
    evidence = np.transpose(
        [Ordering(variable.rows(rows)).evidence_by_column() for rows in stretches]
    )
    found = [place for place, own in enumerate(evidence) if _pooled(own) >= _SOME]
    return found or list(range(len(evidence)))
