"""Tells the rows of two samples apart, by boosting effects of single columns and of pairs.

It sees numbers only through their ranks and their ties, so their units do not matter.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import logit, ndtr, ndtri

from ..inputs.points import locate
from ..inputs.ties import row_codes
from ..inputs.variables import Variable
from ..numerics.features import standardised
from ..numerics.logistic import log_chances
from ..parallel.threads import run_tasks
from ..statistics.witness import shuffled_neighbours
from .effects import (
    BoostingState,
    Boxes,
    Increment,
    Interactions,
    Lines,
    Partition,
    Training,
    Votes,
    decorrelated,
    untallied,
)

Effect = Callable[[BoostingState, float], Increment]

_ROUNDS, _FEWEST_EFFECTS = 12, 6
_THRESHOLD, _LEAST_THRESHOLD = 1.5, 1.0
# Bins are this wide in normal scores, so that the finest reach into the tails.
_BIN_WIDTHS = (1.0, 0.3, 0.08)
_PAIR_BINS = (6, 24)
_MOST_COLUMNS, _MOST_PAIRS, _MOST_WHITENED = 64, 12, 1024
_MOST_LABEL_LINES = 4
_NEIGHBOURS, _TIED_SHARE = 16, 4
# Minus the log of the chance that any of a column's values is in one sample by luck.
_OWN_VALUE = 6.0
# A run of one sample is compared with this many times its rows on each side.
_RUNS_BESIDE = 2
_SCREENED_ROWS = 20_000
# A step that adds less than this to the log likelihood of a row, or in all, is not worth another.
_LEAST_GAIN_BY_ROW, _LEAST_GAIN = 2e-4, 1.0


class Classifier:
    """Everything here is made without the samples' labels, which only `scores` sees."""

    def __init__(self, pooled: Variable, rng: np.random.Generator) -> None:
        varies = np.ptp(pooled.values, axis=0) > 0
        columns, categorical = pooled.values.T[varies], pooled.categorical[varies]
        self._columns = list(
            run_tasks(lambda c: _BinnedColumn(columns[c], categorical[c]), range(len(columns)))
        )
        self._smooth = list(_smooth_effects(self._columns, int(np.sum(~categorical))))
        self._radii, self._votes = _local_effects(pooled, rng) if varies.sum() > 1 else ([], [])

    def scores(self, in_y: np.ndarray, trains: np.ndarray) -> np.ndarray:
        """Each row's log odds of being from y, learnt from the rows that train."""
        booster = _Booster(training := Training(in_y, trains), int(np.sum(~in_y)))
        columns = self._columns
        if len(columns) > _MOST_COLUMNS:
            residuals = booster.state.residuals
            columns = sorted(columns, key=lambda column: -column.evidence(residuals))[
                :_MOST_COLUMNS
            ]
        by_column = [effect for column in columns for effect in column.effects]
        # A value that only one sample has would bend every smooth effect, so it goes first.
        own = [effect for c in (*columns, *self._radii) for effect in c.own_values(training)]
        booster.run([own], _THRESHOLD)
        density = [effect for c in self._radii for effect in c.effects[: len(_BIN_WIDTHS)]]
        kinds = [density, self._smooth, by_column]
        booster.run(kinds * 2, _THRESHOLD)  # The second pass corrects the first kinds by the later.
        if len(columns) > 1:
            kinds = _pair_effects(columns, booster.state.residuals)
            booster.run(kinds, _THRESHOLD + np.log(len(columns) ** 2 / len(kinds[1])))
        booster.run([self._votes], _THRESHOLD)  # Last, because votes are the noisiest.
        if not np.ptp(booster.scores):
            booster.guess()
        return booster.scores


class _BinnedColumn:
    """One column's `lines`, its `effects`, and its `bins` at the sizes that pairs use."""

    def __init__(self, values: np.ndarray, categorical: bool) -> None:
        _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
        # Values that occur once share a part, as do values that are about equally common.
        repeated = np.where(counts > 1, np.cumsum(counts > 1), 0)
        partitions, few = [repeated, np.log2(counts).astype(np.intp)], len(counts) <= _PAIR_BINS[0]
        if categorical:
            # Codes count from the commonest label.
            self.lines = 1.0 * (
                levels == np.arange(min(len(counts) - 1, _MOST_LABEL_LINES))[:, None]
            )
            self.bins = [levels.clip(max=count - 1) for count in _PAIR_BINS]
        else:
            scores = ndtri((counts.cumsum() - counts / 2) / len(values))
            steps = (np.floor(scores / width).astype(np.intp) for width in _BIN_WIDTHS)
            partitions = [*(bins - bins[0] for bins in steps), *partitions]
            self.lines, shares = scores[None, levels], ndtr(scores)
            self.bins = [(shares * count).astype(np.intp)[levels] for count in _PAIR_BINS]
        if few:
            partitions, self.bins = [np.arange(len(counts))], [levels] * len(_PAIR_BINS)
        # A run of levels that no partition divides is one cell, and all of them share its sums.
        new = np.append(True, np.diff(partitions).any(axis=0))
        self._cells, self._repeated = (new.cumsum() - 1)[levels], repeated[new]
        self.categorical, self._ranks = categorical, None if categorical or few else levels
        self.effects: list[Effect] = [
            Partition(self._cells, parts[new]) for parts in partitions if np.ptp(parts)
        ]

    def own_values(self, training: Training) -> list[Effect]:
        """Effects for repeated values, and for ranges of numbers, that are in one sample only."""
        rows, ys = (np.bincount(self._repeated, sums) for sums in training.counts(self._cells))
        own = _neg_log_chance(rows, ys, ys.sum() / rows.sum()) > _OWN_VALUE + np.log(len(rows))
        found = (
            [Partition(self._cells, (own * (1 + (ys > 0)))[self._repeated])] if own.any() else []
        )
        if self._ranks is not None:
            tallies = np.bincount(self._ranks, training.tallies)
            starts = _run_starts(tallies)
            if (owners := _own_runs(*untallied(np.add.reduceat(tallies, starts)))).any():
                by_rank = owners.repeat(np.diff(starts, append=len(tallies)))
                found.append(Partition(by_rank[self._ranks]))
        return [*found]

    def evidence(self, residuals: np.ndarray) -> float:
        """The evidence in its bins."""
        sums = np.bincount(self.bins[-1], residuals) ** 2
        return float(np.sum(sums / np.bincount(self.bins[-1]).clip(min=1)))


def _neg_log_chance(rows: np.ndarray, ys: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """Minus the log of the chance that a part holds only its one sample, or 0 if it holds both."""
    return -rows * ((ys == rows) * np.log(share) + (ys == 0) * np.log1p(-share))


def _own_runs(rows: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """For each run, 1 if it is clearly x's own, 2 if it is y's, and otherwise 0.

    It must stand out from the rows on each side too, since a smooth change also makes long runs.
    """
    penalties = np.full(len(rows), np.log(len(rows)))
    penalties[[0, -1]] = np.log(2)  # There are many runs, but only two at the ends.
    own = _neg_log_chance(rows, ys, ys.sum() / rows.sum()) > _OWN_VALUE + penalties
    if not own.any():
        return own
    edges, sums, long = np.append(0, rows.cumsum()), np.append(0, ys.cumsum()), own.nonzero()[0]
    for side, near in ((-1, edges[long]), (1, edges[long + 1])):
        far = (near + side * _RUNS_BESIDE * rows[long]).clip(0, edges[-1])
        beside = np.abs(np.interp(far, edges, sums) - np.interp(near, edges, sums))
        share = (beside + 1) / (np.abs(far - near) + 2)
        clear = _neg_log_chance(rows[long], ys[long], share) > _OWN_VALUE / 2 + penalties[long]
        own[long] &= (far == near) | clear
    return own * (1 + (ys > 0))


def _run_starts(tallies: np.ndarray) -> np.ndarray:
    """The first rank of each range whose values are all in x, all in y or all in both.

    A value that does not train joins the range that is nearest to it in rank.
    """
    seen = np.flatnonzero(tallies > 0)
    rows, ys = untallied(tallies[seen])
    changes = np.flatnonzero(np.diff(rows > ys) | np.diff(ys > 0))
    return np.append(0, (seen[changes] + seen[changes + 1] + 1) // 2)


def _smooth_effects(columns: list[_BinnedColumn], numeric: int) -> Iterator[Effect]:
    if not numeric:
        return
    ordered = sorted(columns, key=lambda column: column.categorical)
    lines = standardised(np.vstack([column.lines for column in ordered]))
    for functions in (lines[:numeric], standardised(lines[:numeric] ** 2)):
        yield Lines(functions)
        if numeric > 1:  # All columns often change together.
            yield Lines(standardised(functions.sum(axis=0, keepdims=True)))
    if 1 < len(lines) <= _MOST_WHITENED:
        uncorrelated = decorrelated(lines)
        yield Lines(uncorrelated)
        yield Interactions(uncorrelated)


def _local_effects(
    pooled: Variable, rng: np.random.Generator
) -> tuple[list[_BinnedColumn], list[Effect]]:
    """How far each row's neighbours reach, and the effects of its copies and neighbours."""
    count = min(_NEIGHBOURS, len(pooled) // 2)
    order, neighbours, squared = shuffled_neighbours(locate(pooled, True), count, rng)
    places = np.argsort(order)
    radii = _BinnedColumn(squared[places, -1], categorical=False)
    voters, effects = order[neighbours[places]], list[Effect]()
    # Copies of a row are one another's neighbours, so their votes would give away their own
    # samples. Each set of copies gets one effect instead, and all sets get the same vote.
    tied = np.flatnonzero(squared[places, count // _TIED_SHARE] == 0)
    if len(tied):
        sets = np.zeros(len(pooled), dtype=np.intp)
        sets[tied] = 1 + row_codes(pooled.values[tied])
        effects.append(Partition(sets))
        voters[tied] = tied[0]
    return [radii], [*effects, Votes(voters, radii.bins[0])]


def _pair_effects(columns: list[_BinnedColumn], residuals: np.ndarray) -> list[list[Effect]]:
    """Rectangles and cells of the pairs of columns whose coarse cells hold most evidence."""
    rows, width = np.flatnonzero(residuals), _PAIR_BINS[0]
    rows = rows[:: 1 + len(rows) // _SCREENED_ROWS]
    places = np.array([column.bins[0][rows] + width * k for k, column in enumerate(columns)])
    marks, left = np.zeros((width * len(columns), len(rows)), np.float32), residuals[rows]
    np.put_along_axis(marks, places, 1, axis=0)
    weighted = marks * left.astype(np.float32)
    sums, variances = weighted @ marks.T, weighted @ weighted.T
    excess = sums**2 / (variances + np.mean(left**2)) - (variances > 0)
    evidence = excess.reshape(len(columns), width, -1, width).sum(axis=(1, 3))
    firsts, seconds = np.triu_indices(len(columns), 1)
    boxes: list[Effect] = []
    cells: list[Effect] = []
    for pair in np.argsort(-evidence[firsts, seconds], kind="stable")[:_MOST_PAIRS]:
        first, second = columns[firsts[pair]], columns[seconds[pair]]
        grids = [
            a * count + b for count, a, b in zip(_PAIR_BINS, first.bins, second.bins, strict=True)
        ]
        boxes.append(Boxes(grids[-1], _PAIR_BINS[-1]))
        cells += map(Partition, grids)
    return [boxes, cells]


class _Booster:
    def __init__(self, training: Training, xs: int) -> None:
        self._training, ys = training, training.in_y.sum()
        self._signs = 2 * training.in_y - training.trains
        self.scores = np.full(len(self._signs), logit(ys / training.trains.sum()))
        self.state = BoostingState(training, self.scores)
        self._likelihood = self._log_likelihood(self.scores)
        self._nearest_miss: tuple[float, float, Effect | None] = -np.inf, 0, None
        self._least = max(_LEAST_GAIN, _LEAST_GAIN_BY_ROW * min(ys, xs))

    def run(self, kinds: list[list[Effect]], threshold: float) -> None:
        """Kind by kind, repeat the effects that gain. `threshold` is for a whole kind."""
        for effects in kinds:
            each = threshold + np.log(max(_FEWEST_EFFECTS, len(effects)))
            for _ in range(_ROUNDS):
                effects = [effect for effect in effects if self._step(effect, each)]

    def guess(self) -> None:
        """Keep the effect that came nearest. That is safe, since other rows judge the result."""
        _, evidence, effect = self._nearest_miss
        if effect and evidence > _LEAST_THRESHOLD:
            self._step(effect, 0.9 * evidence)

    def _step(self, effect: Effect, threshold: float) -> bool:
        evidence, step = effect(self.state, threshold)
        if step is None:
            if evidence - threshold > self._nearest_miss[0]:
                self._nearest_miss = evidence - threshold, evidence, effect
            return False
        # Effects that overlap overshoot together, so the step is at most Newton's along itself.
        weights, residuals = self.state.weights, self.state.residuals
        step = step - weights @ step / weights.sum()
        step *= np.clip(residuals @ step / (weights @ step**2 + 1e-12), 0, 1)
        step += residuals.sum() / weights.sum()
        for _ in range(3):
            gain = self._log_likelihood(self.scores + step) - self._likelihood
            if gain > 0:
                self.scores += step
                self.state = BoostingState(self._training, self.scores)
                self._likelihood += gain
                return bool(gain > self._least)
            step /= 3
        return False

    def _log_likelihood(self, scores: np.ndarray) -> float:
        return float(log_chances(self._signs * scores) @ self._training.trains)
