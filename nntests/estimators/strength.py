"""The rows on which causal strength is measured, and capacity scored on held-out halves."""

from collections.abc import Iterator
from numbers import Real
from typing import Self

import numpy as np

from ..inputs.points import Points
from ..inputs.ties import rows_without_copies
from ..numerics.choice_of_k import K, resolve_k
from .channel import Channel, untied_coordinates
from .entropy import rows_by_code
from .weights import Inputs, MaxVariance, category_codes

_DEFAULT_K = 5
_SPLITS = 4
_FEWEST_SPLIT_ROWS = 16
_MOST_STEADY_K = 64
# With several columns of y, choosing weights needs a matrix of rows by functions.
_MOST_CELLS = 2**24


class StrengthRows:
    """x and y, reduced to the `rows` that can be measured, in an order that the values decide."""

    def __init__(self, x: Points, y: Points, k: int, codes: np.ndarray | None) -> None:
        self.points, self.k, self.codes = x, k, codes
        joint = np.hstack([x.values, y.values])
        rows = rows_without_copies(joint, np.append(x.categorical, y.categorical))
        rows = rows[np.lexsort(joint[rows].T[::-1])]
        self.rows = rows if codes is None else rows[_has_company(codes[rows])]
        self.x, self.y = untied_coordinates(x.rows(self.rows), y.rows(self.rows))
        if codes is not None:
            self.x = codes[self.rows]

    @classmethod
    def of(cls, x: Points, y: Points, k: K | None, discrete: bool | None) -> Self:
        neighbours = strength_k(k, len(x))
        return cls(x, y, neighbours, category_codes(x, neighbours, discrete))

    def channel(self, part: np.ndarray | slice = slice(None)) -> Channel:
        return Channel(self.x[part], self.y[part], self.k)

    def _best_weights(self, inputs: Inputs, part: np.ndarray) -> np.ndarray:
        """More neighbours than k give a biased channel, but a better one to choose weights by."""
        if self.y.shape[1] > 1:
            part = self._thinned(part, _MOST_CELLS // inputs.basis.shape[1])
        k = max(self.k, min(int(np.sqrt(len(part)) / 2), _MOST_STEADY_K))
        return inputs.best_weights(Channel(self.x[part], self.y[part], k), self.rows[part])

    def _thinned(self, part: np.ndarray, most: int) -> np.ndarray:
        """At most so many rows, drawn at random. Rare categories keep all of theirs."""
        if len(part) <= most:
            return part
        codes = np.zeros(len(part), dtype=int) if self.codes is None else self.x[part]
        groups = [part[rows] for rows in rows_by_code(codes) if len(rows)]
        each, rng = most // len(groups), np.random.default_rng(0)
        return np.sort(np.concatenate([rng.permutation(np.sort(g))[:each] for g in groups]))

    def halves(self, rng: np.random.Generator, matched: bool = True) -> Iterator[np.ndarray]:
        """`matched` halves have the same values of x, as nearly as can be. Categories always do."""
        size = len(self.rows)
        first = np.repeat(rng.random((size + 1) // 2) < 0.5, 2)[:size] ^ (np.arange(size) % 2 == 0)
        if not matched:
            categories = np.zeros(size) if self.codes is None else self.x
            first[np.lexsort((rng.random(size), categories))] = first.copy()
        for half in (first, ~first):
            part = np.flatnonzero(half)
            yield part if self.codes is None else part[_has_company(self.x[part])]

    def capacity(self, inputs: Inputs) -> tuple[float, np.ndarray]:
        """Weights overfit the rows that chose them, so each half is scored with the other's."""
        weights = self._best_weights(inputs, np.arange(len(self.rows)))
        if len(self.rows) < _FEWEST_SPLIT_ROWS:
            return self.channel().information(weights[self.rows]), weights
        rng, values = np.random.default_rng(0), []
        for _ in range(_SPLITS):
            halves = list(self.halves(rng))
            for chooser, scorer in (halves, halves[::-1]):
                chosen = self._best_weights(inputs, chooser)
                values.append(self.channel(scorer).information(chosen[self.rows[scorer]] + 1e-6))
        return float(np.mean(values)), weights


def strength_k(k: K | None, rows: int) -> int:
    return min(_DEFAULT_K, rows // 2) if k is None else resolve_k(k, rows)


def _has_company(codes: np.ndarray) -> np.ndarray:
    return (codes >= 0) & (np.bincount(codes + 1)[codes + 1] >= 2)


def check_max_variance(limit: MaxVariance) -> None:
    positive = isinstance(limit, Real) and 0 < limit < np.inf
    if not (positive or limit is None or limit == "observed"):
        raise ValueError(
            f'max_variance must be "observed", None or a positive number, not {limit!r}.'
        )
