"""Uniform mutual information and capacity, as estimates and as independence statistics."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from ..inputs.points import Points
from ..inputs.problems import Pair
from ..inputs.ties import break_ties, rows_without_copies
from ..kernels.threads import run_tasks, serial_blas
from .channel import Channel, input_coordinates, output_coordinates, untied_coordinates
from .contract import Component, Prepared, uninformative
from .scales import K, resolve_k
from .weights import Inputs, MaxVariance, category_codes, target_weights

_DEFAULT_K = 5
_SPLITS = 4
_FEWEST_SPLIT_ROWS = 16


class Link:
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
        neighbours = _neighbours(k, len(x))
        return cls(x, y, neighbours, category_codes(x, neighbours, discrete))

    def channel(self, part: np.ndarray | slice = slice(None), steady: bool = False) -> Channel:
        """A `steady` channel has more neighbours: it is biased, but better to choose weights by."""
        y = self.y[part]
        return Channel(self.x[part], y, max(self.k, steady * int(np.sqrt(len(y)) / 2)))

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
        """Weights flatter the rows that chose them, so each half is scored with the other's."""
        weights = inputs.best_weights(self.channel(steady=True), self.rows)
        if len(self.rows) < _FEWEST_SPLIT_ROWS:
            return self.channel().information(weights[self.rows]), weights
        rng, values = np.random.default_rng(0), []
        for _ in range(_SPLITS):
            halves = list(self.halves(rng))
            for chooser, scorer in (halves, halves[::-1]):
                chosen = inputs.best_weights(self.channel(chooser, steady=True), self.rows[chooser])
                values.append(self.channel(scorer).information(chosen[self.rows[scorer]] + 1e-6))
        return float(np.mean(values)), weights


def _neighbours(k: K | None, rows: int) -> int:
    return min(_DEFAULT_K, rows // 2) if k is None else resolve_k(k, rows)


def _has_company(codes: np.ndarray) -> np.ndarray:
    return (codes >= 0) & (np.bincount(codes + 1)[codes + 1] >= 2)


def check_max_variance(limit: MaxVariance) -> None:
    positive = isinstance(limit, Real) and 0 < limit < np.inf
    if not (positive or limit is None or limit == "observed"):
        raise ValueError(
            f'max_variance must be "observed", None or a positive number, not {limit!r}.'
        )


@dataclass(frozen=True)
class UniformMI:
    """The mutual information that x and y would have if x were uniform."""

    k: K | None = None

    def prepare(self, data: Pair) -> Prepared:
        def measure(codes: np.ndarray | None, rows: np.ndarray) -> Callable[[Channel], float]:
            weights = target_weights(data.x, codes)[rows]
            return lambda channel: channel.information(weights)

        return _prepare(data, self.k, "uniform MI", measure)


@dataclass(frozen=True)
class Capacity:
    """The most mutual information over distributions of x. A test needs no split into halves."""

    k: K | None = None
    max_variance: MaxVariance = "observed"

    def __post_init__(self) -> None:
        check_max_variance(self.max_variance)

    def prepare(self, data: Pair) -> Prepared:
        def measure(codes: np.ndarray | None, rows: np.ndarray) -> Callable[[Channel], float]:
            inputs = Inputs.of(data.x, codes, self.max_variance, None)
            return lambda channel: channel.information(inputs.best_weights(channel, rows)[rows])

        return _prepare(data, self.k, "capacity", measure)


def _prepare(
    data: Pair,
    k: K | None,
    name: str,
    measure_for: Callable[[np.ndarray | None, np.ndarray], Callable[[Channel], float]],
) -> Prepared:
    if not (data.x.dimension and data.y.dimension):
        return uninformative([Component(name)])
    # Each side's ties are spread without sight of the other, which keeps the test exact.
    x = input_coordinates(break_ties(data.x, data.tie_seed).values)
    y = output_coordinates(break_ties(data.y, data.tie_seed + 1).values)
    neighbours = _neighbours(k, len(data))
    codes = category_codes(data.x, neighbours, None)
    rows = np.arange(len(data)) if codes is None else np.flatnonzero(codes >= 0)
    fixed, measure = x if codes is None else codes[rows], measure_for(codes, rows)

    def evaluate(batch: np.ndarray) -> np.ndarray:
        def value(permutation: np.ndarray) -> float:
            return measure(Channel(fixed, y[permutation[rows]], neighbours))

        with serial_blas:
            return np.array(list(run_tasks(value, list(batch), "permutations")))

    return Prepared(evaluate, [Component(name)])
