"""Splits the rows until no segment holds a change, and keeps the changes that stand on their own.

A stretch of m of the n rows is tested at the level alpha * m / n. The levels of the true segments
then add up to alpha, which bounds the chance that any of them is split.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...inputs.points import Points
from ...inputs.time import Clock
from ...numerics.features import standardised
from ...numerics.windows import SHORTEST
from ...parallel.threads import run_tasks
from .adjustment import adjust
from .columns import plain_steps, regular_steps
from .features import Description, FeatureFamily, describe
from .location import locate_change
from .noise import Dependence, separate
from .scan import edges_of, scan

_MOST_ROUNDS, _MOST_SWEEPS = 12, 4
_LONG_MEMORY = 1 / 30
_WEAK = 0.02
# A stretch whose ends have moved by no more than two rows, or this share, is not tested again.
_SLACK = 0.002


class StretchTest(NamedTuple):
    """What the test of a stretch found.

    Attributes
    ----------
    pvalue : float
        Multiplied by n / m, so that it can be compared with alpha.
    change : int or None
        If the p-value is small, the best place for one change.
    several : tuple of int
        If one change does not seem to be all, guesses at their places.
    """

    pvalue: float
    change: int | None = None
    several: tuple[int, ...] = ()


class Segmentation:
    """The search of one series, which remembers its verdicts.

    Attributes
    ----------
    periods : list of float
        Of the seasons that were taken out.
    trends : list
        The names of the columns whose smooth trend was taken out.
    dependence : Dependence
        As the whole series shows it.
    """

    def __init__(
        self, points: Points, clock: Clock, alpha: float, rng: np.random.Generator
    ) -> None:
        self._alpha, self._seed, self._size = alpha, int(rng.integers(2**62)), len(points)
        self._points, self.periods, self.trends = adjust(points, clock)
        self._times = clock.steps
        self._regular = regular_steps(self._points)
        self._plain = np.union1d(plain_steps(self._points), self._regular)
        self._whole = self._described(0, self._size)
        self._verdicts: dict[tuple[int, int], StretchTest] = {}
        self._shortest = self._size  # Of the segments so far; two ends that far apart differ.
        self._followed: set[StretchTest] = set()
        self.dependence = Dependence()

    def changes(self) -> dict[int, float]:
        """The first row after each change, in order, and its p-value."""
        changes: dict[int, float] = {}
        for _ in range(_MOST_ROUNDS):
            ends = [0, *changes, self._size]
            segments = list(pairwise(ends))
            verdicts = [*run_tasks(lambda part: self._verdict(*part), segments, "segments", False)]
            # The stretch around a change may have shown that it is one of several.
            pairs = map(self._verdict, ends, ends[2:], changes)
            verdicts += [verdict for verdict in pairs if verdict.several]
            verdicts = [verdict for verdict in verdicts if verdict not in self._followed]
            new = {cut for v in verdicts if v.change for cut in v.several or [v.change]}
            if not new:
                break
            self._followed.update(verdicts)
            before, changes = changes, self._confirmed(_apart([*changes, *sorted(new)]))
            if changes != before and self._dependence_was_changes(list(changes)):
                self.dependence, self._verdicts = Dependence(), {}
                changes = self._confirmed(list(changes))
        return changes

    def _confirmed(self, cuts: list[int]) -> dict[int, float]:
        """Test and place each cut on the stretch between its neighbours, until none moves."""
        for _ in range(_MOST_SWEEPS):
            kept: dict[int, float] = {}
            self._shortest = min(self._shortest, np.diff([0, *cuts, self._size]).min())
            for cut, stop in run_tasks(tuple, [*pairwise([*cuts, self._size])], "changes", False):
                start = next(reversed(kept), 0)
                verdict = self._verdict(start, stop, cut)
                if verdict.change:
                    # Among several changes, the best place for one may be none of theirs.
                    waiting = verdict.several and verdict not in self._followed
                    place = cut if waiting else verdict.change
                    kept[max(min(place, stop - SHORTEST), start + SHORTEST)] = verdict.pvalue
            if list(kept) == cuts:
                break
            cuts = list(kept)
        false = self._false_pairs(kept)
        return self._confirmed([cut for cut in kept if cut not in false]) if false else kept

    def _false_pairs(self, changes: dict[int, float]) -> set[int]:
        """Two weak changes can prop each other up, so the stretch around both must differ too."""
        ends, false = [0, *changes, self._size], set[int]()
        for start, first, second, stop in zip(ends, ends[1:], ends[2:], ends[3:], strict=False):
            weak = min(changes[first], changes[second]) > _WEAK * self._alpha
            if weak and first not in false and not self._verdict(start, stop).change:
                false |= {first, second}
        return false

    def _dependence_was_changes(self, changes: list[int]) -> bool:
        if not (self.dependence.memory and changes):
            return False
        cuts = np.union1d(self._plain, changes)
        return not separate(self._whole.families, Dependence(), cuts).dependence.memory

    def _verdict(self, start: int, stop: int, *cuts: int) -> StretchTest:
        """A larger stretch has shown that the `cuts` are not mere dependence."""
        slack = max(2, min(_SLACK * (stop - start), self._shortest / 4))
        for (first, last), verdict in self._verdicts.items():
            if abs(first - start) <= slack and abs(last - stop) <= slack:
                return verdict
        self._verdicts[start, stop] = verdict = self._tested(start, stop, cuts)
        return verdict

    def _tested(self, start: int, stop: int, known: tuple[int, ...]) -> StretchTest:
        whole = stop - start == self._size
        families, neighbours = self._whole if whole else self._described(start, stop)
        if not families:
            return StretchTest(1.0)
        if self.dependence.memory > (stop - start) * _LONG_MEMORY:
            known = ()  # Any cut would explain some of so long a memory, so it must be tested.
        inner = np.union1d(self._plain, known).astype(int) - start
        inner = inner[(inner >= SHORTEST) & (inner <= stop - start - SHORTEST)]
        noise = separate(families, self.dependence, inner)
        if whole:
            self.dependence = noise.dependence
        edges = edges_of(neighbours, max([3 * noise.dependence.memory, *self.periods]))
        rng = np.random.default_rng([self._seed, start, stop, 1])
        pvalue, cuts = scan(noise, edges, rng, np.intersect1d(inner, self._regular - start))
        pvalue *= self._size / (stop - start)
        if pvalue > self._alpha:
            return StretchTest(pvalue)
        change = locate_change(families + self._measurements(start, stop), edges, cuts[0])
        several = noise.cuts.tolist() if len(noise.cuts) > 1 else cuts if len(cuts) > 1 else []
        return StretchTest(pvalue, start + change, tuple(start + cut for cut in several))

    def _measurements(self, start: int, stop: int) -> list[FeatureFamily]:
        """Ranks do not show how far apart two segments are, which helps to place a large step."""
        values = standardised(self._points.values[start:stop, ~self._points.categorical].T)
        return [FeatureFamily("values", values, (26, 8), "linear")] if len(values) else []

    def _described(self, start: int, stop: int) -> Description:
        if stop - start < 2 * SHORTEST:
            return Description([], None)
        points = self._points.varying_rows(np.arange(start, stop))
        if not points.dimension:
            return Description([], None)
        rng = np.random.default_rng([self._seed, start, stop])
        return describe(points, self.periods, self._times[start:stop], rng)


def _apart(cuts: list[int]) -> list[int]:
    """In order, without those that lie too close to an earlier one in the list."""
    kept = set[int]()
    for cut in cuts:
        if kept.isdisjoint(range(cut - SHORTEST + 1, cut + SHORTEST)):
            kept.add(cut)
    return sorted(kept)
