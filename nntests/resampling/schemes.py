"""Which rearrangements of the rows are equally likely under the null."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Scheme(Protocol):
    @property
    def size(self) -> int:
        """The number of rows."""

    def count(self, limit: int) -> int:
        """The number of distinct arrangements, or any number above `limit` if there are more."""

    def arrangements(self) -> Iterator[Sequence[int]]:
        """Each distinct arrangement once, the observed one first."""

    def shuffle(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        """Rearrange each row of a batch of identity permutations, in place."""


@dataclass(frozen=True)
class Shuffle:
    """Any order of the rows."""

    size: int

    def count(self, limit: int) -> int:
        total = 1
        for factor in range(2, self.size + 1):
            total *= factor
            if total > limit:
                break
        return total

    def arrangements(self) -> Iterator[Sequence[int]]:
        return itertools.permutations(range(self.size))

    def shuffle(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        rng.permuted(rows, axis=1, out=rows)


@dataclass(frozen=True)
class Split(Shuffle):
    """Any choice of `first` rows for the first sample. Order within a sample does not count."""

    first: int

    def count(self, limit: int) -> int:
        total = 1
        for chosen in range(min(self.first, self.size - self.first)):
            total = total * (self.size - chosen) // (chosen + 1)
            if total > limit:
                break
        return total

    def arrangements(self) -> Iterator[Sequence[int]]:
        rows = range(self.size)
        for chosen in itertools.combinations(rows, self.first):
            yield (*chosen, *sorted(set(rows) - set(chosen)))
