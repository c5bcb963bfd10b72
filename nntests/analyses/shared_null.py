"""One null for many pairs of columns.

On ranks, two columns are a permutation of two sorted ones. So all pairs with as many rows, and the
same heavy ties if any, are arrangements of one prepared statistic and have the same null.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..estimators.entropy import rows_by_code
from ..inputs.points import locate
from ..inputs.table import complete_stacks
from ..inputs.ties import FEW_LEVELS, Levels, tied_columns
from ..inputs.variables import Variable
from ..parallel.threads import even_spans, spans
from ..resampling.combine import fitted_combiner
from ..resampling.engine import batch_size, random_batches
from ..resampling.pvalues import count_hits, pvalue_from_hits
from ..resampling.schemes import Shuffle
from ..statistics.contract import Statistic
from ..statistics.data import Pair
from .multiple_tests import Trial
from .pairs import STACKED_CELLS, WorkersFor

_FEWEST_SHARING = 3
# With fewer rows a pair's arrangements can be enumerated.
_FEWEST_ROWS = 10
_PILOT = 511
_RANKS_AT_ONCE = 2**22
# Arrangements with so many rows in all take about as long as one pair does alone.
_CELLS_OF_A_PAIR = 200_000
_PAIRS_PER_JOB = 2048
_DRAWS_PER_SEED, _CELLS_PER_JOB, _CELLS_PER_BATCH = 16_000, 2**22, 2**18
# Ties are broken at random, at no real cost in power, if no value has more than this share.
_LIGHT_TIES = 0.1


class Shape(NamedTuple):
    """All that a column's ranks say about it. Without ties, it has no `counts`."""

    rows: int
    categorical: bool
    counts: tuple[int, ...]

    def sorted_column(self) -> Variable:
        counts = np.array(self.counts) if self.counts else np.ones(self.rows, dtype=int)
        scores = ndtri((np.cumsum(counts) - counts / 2) / self.rows)
        levels = np.arange(len(counts), dtype=float) if self.categorical else scores
        return Variable(levels.repeat(counts)[:, None], np.array([self.categorical]), ("",), True)


class _Job(NamedTuple):
    """`sides` has the places among the `ranks` of some pairs' columns, in the order of `shapes`."""

    statistic: Statistic
    shapes: tuple[Shape, Shape]
    ranks: np.ndarray
    sides: np.ndarray
    draws: list[slice]
    seed: int


class SharedNulls:
    """Tests the pairs that are `shared`: those `free` ones that have the shapes of enough others.

    `sides` has the places of each pair's two `columns`.
    """

    def __init__(
        self,
        statistic: Statistic,
        columns: Sequence[Variable],
        sides: np.ndarray,
        free: np.ndarray,
        seed: int,
        rng: np.random.Generator,
    ) -> None:
        self._statistic, self._seed = statistic, seed
        values = np.array([column.values[:, 0] for column in columns])
        self._ranks = _ranks(values, rng)
        categorical = np.array([column.categorical[0] for column in columns])
        self._shapes, kinds = _shapes(values, categorical, sides[free])
        # Two shapes have one null in either order.
        self._sides = sides.copy()
        self._sides[free] = np.take_along_axis(sides[free], kinds.argsort(kind="stable"), axis=1)
        self._groups = np.full(len(sides), -1)
        self._groups[free] = np.sort(kinds) @ [len(self._shapes), 1]
        _, groups, counts = np.unique(self._groups[free], return_inverse=True, return_counts=True)
        rows = np.array([shape.rows for shape in self._shapes], dtype=int)[kinds[:, 0]]
        self.shared = free.copy()
        self.shared[free] = (counts[groups] >= _FEWEST_SHARING) & (rows >= _FEWEST_ROWS)
        # A later stage has some of the same pairs, and starts with the same whole runs of draws.
        self._drawn, self._hits = 0, np.zeros(len(sides))

    def trials(self, chosen: np.ndarray, resamples: int, workers: WorkersFor) -> list[Trial]:
        if not len(chosen):
            return []
        groups, codes = np.unique(self._groups[chosen], return_inverse=True)
        shapes = [[self._shapes[k] for k in divmod(group, len(self._shapes))] for group in groups]
        runs = spans(resamples, _DRAWS_PER_SEED)[self._drawn // _DRAWS_PER_SEED :]
        plan = [
            (members[part], (x, y), runs[some])
            for members, (x, y) in zip(rows_by_code(codes), shapes, strict=True)
            for part in spans(len(members), _PAIRS_PER_JOB)
            for some in even_spans(
                len(runs), max(1, min(len(runs) / 2, _CELLS_PER_JOB / _DRAWS_PER_SEED / x.rows))
            )
        ]
        jobs = [
            _Job(self._statistic, both, self._ranks, self._sides[chosen[places]], draws, self._seed)
            for places, both, draws in plan
        ]
        cells = sum(
            (len(j.sides) + j.draws[-1].stop - j.draws[0].start) * j.shapes[0].rows for j in jobs
        )
        outcomes = workers(max(len(groups), cells // _CELLS_OF_A_PAIR)).run(
            _count_hits, jobs, f"shared nulls of {resamples:,}"
        )
        hits, scores, rows = self._hits[chosen], np.empty(len(chosen)), np.empty_like(chosen)
        self._drawn = (resamples - 1) // _DRAWS_PER_SEED * _DRAWS_PER_SEED
        for (places, both, draws), (observed, found) in zip(plan, outcomes, strict=True):
            scores[places], rows[places] = observed, both[0].rows
            hits[places] += found.sum(axis=0)
            self._hits[chosen[places]] += found[[d.stop <= self._drawn for d in draws]].sum(axis=0)
        return [
            Trial(pvalue_from_hits(found, resamples), score, n=size)
            for found, score, size in zip(
                hits.tolist(), scores.tolist(), rows.tolist(), strict=True
            )
        ]


def _ranks(columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With ties broken at random. Missing values have -1."""
    ranks = np.empty(columns.shape, dtype=np.int32)
    for part in spans(len(columns), STACKED_CELLS / columns.shape[1]):
        values = columns[part]
        keys, order, tied = rng.random(values.shape), values.argsort(), tied_columns(values.T)
        order[tied] = np.lexsort((keys[tied], values[tied]))
        ranks[part] = np.where(np.isnan(values), -1, order.argsort())
    return ranks


def _shapes(
    columns: np.ndarray, categorical: np.ndarray, sides: np.ndarray
) -> tuple[list[Shape], np.ndarray]:
    """The distinct shapes in order, and which of them each pair's columns have in its rows."""
    numbers: dict[tuple, int] = {}

    def numbered(chosen: np.ndarray) -> np.ndarray:
        found = np.empty(chosen.shape, dtype=int)
        for part in spans(len(chosen), STACKED_CELLS / columns.shape[1]):
            for places, stack in complete_stacks(columns[chosen[part]]):
                labels = categorical[chosen[part][places]]
                shapes = _shapes_of(stack.reshape(labels.size, -1), labels.ravel())
                known = [numbers.setdefault(shape, len(numbers)) for shape in shapes]
                found[part][places] = np.reshape(known, labels.shape)
        return found

    # Without blanks, a column has the same shape in all its pairs.
    gappy = np.isnan(columns).any(axis=1)[sides].any(axis=1)
    kinds = numbered(np.arange(len(columns))[:, None])[sides, 0]
    kinds[gappy] = numbered(sides[gappy])
    shapes = sorted(numbers)
    return [Shape(*shape) for shape in shapes], np.argsort([numbers[s] for s in shapes])[kinds]


def _shapes_of(columns: np.ndarray, categorical: np.ndarray) -> list[tuple]:
    """The fields of each complete column's `Shape`."""
    size = columns.shape[1]
    shapes: list[tuple] = [(size, False, ())] * len(columns)
    coarse = np.flatnonzero(tied_columns(columns.T) | categorical | (size <= FEW_LEVELS))
    counts = Levels.of(columns[coarse]).counts
    levels = np.count_nonzero(counts, axis=1)
    light = (levels > FEW_LEVELS) & (counts.max(axis=1) <= _LIGHT_TIES * size)
    for place in np.flatnonzero(~light | categorical[coarse]).tolist():
        own = tuple(counts[place, : levels[place]].tolist())
        shapes[coarse[place]] = size, bool(categorical[coarse[place]]), own
    return shapes


def _arrangements(ranks: np.ndarray, size: int) -> np.ndarray:
    """For (pair, 2, row) ranks with `size` complete rows: y's rank at each of x's."""
    # Rows with a blank go to the end.
    x, y = np.where((ranks >= 0).all(axis=1), ranks.swapaxes(0, 1), ranks.shape[2])
    if size < ranks.shape[2]:
        y = y.argsort().argsort()
    return np.take_along_axis(y, x.argsort()[:, :size], axis=1).astype(np.int32)


def _count_hits(job: _Job) -> tuple[np.ndarray, np.ndarray]:
    """The pairs' scores, and for each run of draws, how many of them score as high."""
    statistic, shapes, ranks, sides, draws, seed = job
    x, y = (shape.sorted_column() for shape in shapes)
    prepared = statistic.prepare(Pair(x, y, locate(x, True), locate(y, True), seed))
    scheme, step = Shuffle(np.zeros(len(x))), max(batch_size(len(x)), _CELLS_PER_BATCH // len(x))

    def random(count: int, *stream: int) -> Iterator[np.ndarray]:
        """Batches of the observed arrangement and then `count` random ones."""
        return random_batches(scheme, step, count + 1, np.random.default_rng([seed, *stream]))

    def scores(batches: Iterator[np.ndarray]) -> np.ndarray:
        return np.concatenate([score(prepared.evaluate(batch)) for batch in batches])

    pilot = np.concatenate([prepared.evaluate(batch) for batch in random(_PILOT, 0)])[1:]
    score = fitted_combiner(pilot, prepared.components)
    parts = spans(len(sides), min(step, _RANKS_AT_ONCE / ranks.shape[1]))
    observed = scores(_arrangements(ranks[sides[part]], len(x)) for part in parts)
    nulls = (scores(random(run.stop - run.start, 1, run.start))[1:] for run in draws)
    resolution = max(component.resolution for component in prepared.components)
    return observed, np.array([count_hits(null, observed, resolution) for null in nulls])
