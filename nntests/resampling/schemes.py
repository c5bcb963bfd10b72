"""Sets of equally likely rearrangements of the rows, as permutations."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import gammaln

from ..kernels.fisher_yates import shuffle_runs


class Scheme(Protocol):
    @property
    def size(self) -> int:
        """The number of rows."""

    def count(self, limit: int) -> int:
        """The number of distinct arrangements, or any number above `limit` if there are more."""

    def arrangements(self) -> Iterator[np.ndarray]:
        """Each distinct arrangement once, the observed one first."""

    def draw(self, out: np.ndarray, seeds: np.ndarray) -> None:
        """Fill each row of `out` with the random arrangement that its seed stands for."""


class Shuffle:
    """Any order of the rows within each stratum.

    Rows with the same `labels`, such as those of one sample, need not trade places with each other.
    """

    def __init__(self, strata: np.ndarray, labels: np.ndarray | None = None) -> None:
        self.size = len(strata)
        self._labels = np.arange(self.size) if labels is None else labels
        self._order = np.lexsort((self._labels, strata))
        self._in_order = bool((self._order[1:] > self._order[:-1]).all())
        self._places = np.argsort(self._order)
        self._starts = strata[self._order].searchsorted(strata[self._order])

    def count(self, limit: int) -> int:
        labels, new = self._labels[self._order], np.ones((2, self.size + 1), dtype=bool)
        new[:, 1:-1] = self._starts[1:] != self._starts[:-1]
        new[1, 1:-1] |= labels[1:] != labels[:-1]
        edges = (firsts.nonzero()[0] for firsts in new)
        strata, groups = (gammaln(ends[1:] - ends[:-1] + 1).sum() for ends in edges)
        # A product of multinomial coefficients, whose logarithm is exact enough up to the limit.
        return round(math.exp(min(strata - groups, math.log(limit + 1))))

    def arrangements(self) -> Iterator[np.ndarray]:
        strata = np.split(self._order, np.unique(self._starts)[1:])
        mixed = [rows for rows in strata if self._labels[rows[0]] != self._labels[rows[-1]]]

        def extend(permutation: np.ndarray, done: int) -> Iterator[np.ndarray]:
            if done == len(mixed):
                yield permutation.copy()
                return
            rows = mixed[done]
            sizes = np.unique(self._labels[rows], return_counts=True)[1].tolist()
            for groups in _partitions(rows.tolist(), sizes):
                permutation[rows] = groups
                yield from extend(permutation, done + 1)

        return extend(np.arange(self.size), 0)

    def draw(self, out: np.ndarray, seeds: np.ndarray) -> None:
        shuffle_runs(out, np.empty(self.size, dtype=np.uint32), self._starts, seeds)
        if not self._in_order:
            out[:] = self._order[out.take(self._places, axis=1)]


def _partitions(rows: list[int], sizes: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Every way to split the rows into groups of the given sizes."""
    if len(sizes) == 1:
        yield tuple(rows)
        return
    for group in itertools.combinations(rows, sizes[0]):
        for rest in _partitions(
            list(itertools.filterfalse(set(group).__contains__, rows)), sizes[1:]
        ):
            yield group + rest


class Blocks:
    """Moves whole blocks of rows, as `scheme` moves single rows.

    `blocks` numbers each row's block. Blocks that `scheme` can swap must have the same size.
    """

    def __init__(self, blocks: np.ndarray, scheme: Scheme) -> None:
        self.size, self.blocks, self._scheme = len(blocks), blocks, scheme
        self._order = np.argsort(blocks, kind="stable")
        self._starts = blocks[self._order].searchsorted(np.arange(scheme.size))
        self._offsets = np.argsort(self._order) - self._starts[blocks]

    def count(self, limit: int) -> int:
        return self._scheme.count(limit)

    def arrangements(self) -> Iterator[np.ndarray]:
        return map(self.rows, self._scheme.arrangements())

    def draw(self, out: np.ndarray, seeds: np.ndarray) -> None:
        moves = np.empty((len(out), self._scheme.size), dtype=out.dtype)
        self._scheme.draw(moves, seeds)
        out[:] = self.rows(moves)

    def rows(self, moves: np.ndarray) -> np.ndarray:
        """The permutations of the rows that go with those of the blocks."""
        return self._order[self._starts[moves][..., self.blocks] + self._offsets]


class Dealt:
    """Deals blocks of consecutive rows so that each sample gets its share of every sample's.

    A real difference between the samples then cancels, and only chance is left. `stretches` have
    each sample's rows in order of time.
    """

    def __init__(self, stretches: Sequence[np.ndarray], length: int) -> None:
        self.size = sum(map(len, stretches))
        blocks, turns, strata = np.empty(self.size, dtype=int), np.empty(self.size), list[int]()
        for sample, rows in enumerate(stretches):
            own, count = np.arange(len(rows)) // length, -(-len(rows) // length)
            blocks[rows], turns[rows] = len(strata) + own, (own + 0.5) / count
            strata += [2 * sample + (size < length) for size in np.bincount(own).tolist()]
        self._within = Blocks(blocks, Shuffle(np.array(strata)))
        self._deal = np.lexsort((blocks, turns))

    def count(self, limit: int) -> int:
        """The observed arrangement is not among these, so they are never enumerated."""
        return limit + 1

    def arrangements(self) -> Iterator[np.ndarray]:
        return (rows[self._deal] for rows in self._within.arrangements())

    def draw(self, out: np.ndarray, seeds: np.ndarray) -> None:
        self._within.draw(out, seeds)
        out[:] = out[:, self._deal]


@dataclass(frozen=True)
class Pieces:
    """Cuts the rows into a few long pieces, and joins them in a circle in any order and direction.

    The circle then starts at any row. A series keeps its dependence except at the cuts, as it does
    under a circular shift, but has many more arrangements than it has rows.
    """

    size: int
    pieces: int

    def count(self, limit: int) -> int:
        return self.size * math.factorial(self.pieces - 1) << self.pieces

    def arrangements(self) -> Iterator[np.ndarray]:
        for order in itertools.permutations(range(1, self.pieces)):
            choices = np.arange(self.size << self.pieces)
            yield from self._rows(np.tile((0, *order), (len(choices), 1)), choices)

    def draw(self, out: np.ndarray, seeds: np.ndarray) -> None:
        orders = np.empty((len(out), self.pieces), dtype=out.dtype)
        Shuffle(np.zeros(self.pieces)).draw(orders, seeds)
        out[:] = self._rows(orders, (seeds >> np.uint64(1)).astype(int))

    def _rows(self, orders: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """Each of `choices` says which pieces are reversed, and where the circle starts."""
        size, steps = self.size, np.arange(self.size)
        edges = np.arange(self.pieces + 1) * size // self.pieces
        lengths, backward = np.diff(edges)[orders], choices[:, None] >> np.arange(self.pieces) & 1
        start = choices[:, None] >> self.pieces
        signs, places = 1 - 2 * backward, lengths.cumsum(axis=1) - lengths
        firsts = edges[orders] + backward * (lengths - 1) - signs * places
        firsts, signs = (np.repeat(a, lengths.ravel()).reshape(-1, size) for a in (firsts, signs))
        return np.take_along_axis(firsts + signs * steps, (start + steps) % size, axis=1)
