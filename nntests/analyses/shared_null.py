"""One null for many pairs of columns.

On ranks, two columns are a permutation of two sorted ones. So all pairs with as many rows, and the
same heavy ties if any, are arrangements of one prepared statistic and have the same null.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from ..inputs.points import locate
from ..inputs.ties import FEW_LEVELS
from ..inputs.variables import Variable
from ..parallel.threads import spans
from ..resampling.combine import fitted_combiner
from ..resampling.engine import batch_size, random_batches
from ..resampling.pvalues import count_hits, pvalue_from_hits
from ..resampling.schemes import Shuffle
from ..statistics.contract import Statistic
from ..statistics.data import Pair
from .multiple_tests import Trial, Workers

_PILOT = 511
_PAIRS_PER_JOB = 2048
_DRAWS_PER_JOB = 16_000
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


@dataclass(frozen=True)
class Ranked:
    """A column's levels, and its ranks with ties broken at random. Missing values have -1."""

    levels: np.ndarray
    ranks: np.ndarray
    categorical: bool

    @classmethod
    def of(cls, column: Variable, rng: np.random.Generator) -> Self:
        values = column.values[:, 0]
        ranks = np.lexsort((rng.random(len(values)), values)).argsort()
        levels = np.unique(values, return_inverse=True)[1]
        both = np.where(np.isnan(values), -1, [levels, ranks]).astype(np.int32)
        return cls(both[0], both[1], bool(column.categorical[0]))

    def shape(self, rows: np.ndarray) -> Shape:
        counts = np.bincount(self.levels[rows])
        counts, size = counts[counts > 0], int(counts.sum())
        light = len(counts) > FEW_LEVELS and counts.max() <= _LIGHT_TIES * size
        untied = light and not self.categorical
        return Shape(size, self.categorical, () if untied else tuple(counts.tolist()))


class SharedPair(NamedTuple):
    shapes: tuple[Shape, Shape]
    x: Ranked
    y: Ranked

    @classmethod
    def of(cls, x: Ranked, y: Ranked) -> Self:
        rows = (x.ranks >= 0) & (y.ranks >= 0)
        first, second = x.shape(rows), y.shape(rows)
        return cls((first, second), x, y) if first <= second else cls((second, first), y, x)

    def arrangement(self) -> np.ndarray:
        rows = (self.x.ranks >= 0) & (self.y.ranks >= 0)
        return self.y.ranks[rows].argsort().argsort()[self.x.ranks[rows].argsort()]


def shared_trials(
    statistic: Statistic, pairs: Sequence[SharedPair], resamples: int, seed: int, workers: Workers
) -> list[Trial]:
    groups = defaultdict(list)
    for place, pair in enumerate(pairs):
        groups[pair.shapes].append(place)
    plan = [
        (places[part], draws)
        for places in groups.values()
        for part in spans(len(places), _PAIRS_PER_JOB)
        for draws in spans(resamples, _DRAWS_PER_JOB)
    ]
    jobs = [(statistic, [pairs[place] for place in places], draws, seed) for places, draws in plan]
    hits, scores = np.zeros(len(pairs)), np.empty(len(pairs))
    outcomes = workers.run(_count_hits, jobs, f"shared nulls of {resamples:,}")
    for (places, _), (observed, found) in zip(plan, outcomes, strict=True):
        scores[places] = observed
        hits[places] += found
    return [
        Trial(pvalue_from_hits(found, resamples), score, n=pair.shapes[0].rows)
        for found, score, pair in zip(hits, scores, pairs, strict=True)
    ]


def _count_hits(
    job: tuple[Statistic, list[SharedPair], slice, int],
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs' scores, and how many of this job's random arrangements score as high."""
    statistic, pairs, draws, seed = job
    x, y = (shape.sorted_column() for shape in pairs[0].shapes)
    prepared = statistic.prepare(Pair(x, y, locate(x, True), locate(y, True), seed))
    scheme, step = Shuffle(np.zeros(len(x))), batch_size(len(x))

    def random_values(count: int, *stream: int) -> np.ndarray:
        batches = random_batches(scheme, step, count + 1, np.random.default_rng([seed, *stream]))
        return np.concatenate([prepared.evaluate(batch) for batch in batches])[1:]

    score = fitted_combiner(random_values(_PILOT, 0), prepared.components)
    batches = (
        np.array([pair.arrangement() for pair in pairs[part]], dtype=np.int32)
        for part in spans(len(pairs), step)
    )
    observed = np.concatenate([score(prepared.evaluate(batch)) for batch in batches])
    null = score(random_values(draws.stop - draws.start, 1, draws.start))
    return observed, count_hits(null, observed, max(c.resolution for c in prepared.components))
