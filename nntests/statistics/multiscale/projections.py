"""Squared correlations of fixed functions with permuted ones."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...kernels.multiscale.projections import FEATURE_BLOCK, STRETCH, add_by_level, fill_products
from ...kernels.simd import WIDTH
from ...numerics.float32 import aligned
from ...numerics.indicators import Indicators
from ...numerics.lanes import Responses
from ...parallel.threads import serial_blas
from .functions import RowFunctions

# Families whose functions multiply with the columns keep to this many values in all.
MOST_CELLS = 150_000_000

# Centred (response, row) responses, and the groups of standardised (..., row) features for them.
Request = tuple[np.ndarray, Sequence[np.ndarray | RowFunctions]]


class _Group(NamedTuple):
    """Where a group's written functions stand in its request, and which vary, if not all."""

    own: slice
    functions: int
    varying: np.ndarray | None
    coded: RowFunctions | None


class _Part(NamedTuple):
    """A request, with `width` products for each response from the `first` of all products on."""

    first: int
    responses: int
    width: int
    groups: list[_Group]
    by_level: Callable[[np.ndarray], np.ndarray] | None


class Projections:
    """Requests for the same permutations, which one pass over the rows serves."""

    def __init__(self, *requests: Request) -> None:
        size, self._parts, self._products = requests[0][0].shape[1], [], 0
        written, spans, features = [], [], 0
        for responses, groups in requests:
            described, by_level, end = [], None, 0
            for group in groups:
                values, functions, varying = _written(group)
                coded = group if isinstance(group, RowFunctions) and group.indicators else None
                if coded and coded.indicators and not by_level:
                    by_level = partial(_by_level, coded.indicators, Responses(responses))
                described.append(_Group(slice(end, end + len(values)), functions, varying, coded))
                written.append(values)
                end += len(values)
            # A last block runs on into the next request's features, and those sums are not used.
            count, width = len(responses), end + -end % FEATURE_BLOCK
            self._parts.append(_Part(self._products, count, width, described, by_level))
            spans += [(features, features + width)] * count
            self._products, features = self._products + count * width, features + end
        self._spans = np.array(spans)
        written.append(np.zeros((FEATURE_BLOCK - 1, size)))
        self._features = np.concatenate(written, dtype=np.float32)
        self._table = Responses(np.concatenate([responses for responses, _ in requests])).table
        self._table *= 1 / math.sqrt(size)

    def squares(self, partners: np.ndarray) -> list[np.ndarray]:
        """For each group, (response, function, permutation): n times the squared correlation."""
        lanes, plain = len(partners) * WIDTH, not any(part.by_level for part in self._parts)
        sums, room = aligned(self._products, lanes), aligned(4, 2, STRETCH, WIDTH)
        if self._products:
            fill_products(sums, room, self._features, self._spans, self._table, partners, plain)
        found = []
        for first, count, width, groups, by_level in self._parts:
            of_values = sums[first : first + count * width].reshape(count, width, lanes)
            if by_level:
                of_indicators = by_level(partners)
            for own, functions, varying, coded in groups:
                z = of_values[:, own]
                if varying is not None:
                    z = np.zeros((count, functions, lanes), dtype=np.float32)
                    z[:, varying] = of_values[:, own]
                if coded:
                    with serial_blas:
                        z = coded.joined(z, of_indicators)
                found.append(z if plain else np.square(z, out=z))
        return found


def _written(group: np.ndarray | RowFunctions) -> tuple[np.ndarray, int, np.ndarray | None]:
    """The (function, row) values that vary, the number of all, and which those are if not all."""
    values = group.values if isinstance(group, RowFunctions) else group
    values = values.reshape(-1, values.shape[-1])
    # A column with few values has curves that are all zero, and those need no work.
    if np.count_nonzero(values[:, 0]) == len(values):
        return values, len(values), None
    varying = np.flatnonzero(values.any(axis=1))
    return values[varying], len(values), varying


def _by_level(indicators: Indicators, responses: Responses, partners: np.ndarray) -> np.ndarray:
    """The z-scores of the indicators, as (response, indicator, permutation)."""
    sums = np.zeros((len(partners), responses.count, len(indicators) + 1, WIDTH))
    room, codes = aligned(4, STRETCH, WIDTH), indicators.codes
    add_by_level(sums, room, codes, responses.table, partners)
    by_level = sums.transpose(1, 2, 0, 3).reshape(*sums.shape[1:3], len(partners) * WIDTH)
    return by_level[:, :-1] / (indicators.spreads[:, None] * math.sqrt(len(codes)))


class Partners(NamedTuple):
    """What a batch of permutations gives the families: under False for x fixed, and True for y.

    `lanes` has each fixed row's partner, and `squares` has those of each request.
    """

    lanes: dict[bool, np.ndarray]
    squares: dict[bool, list[list[np.ndarray]]]


class SharedProjections:
    """Collects the families' requests, so that equal responses are permuted only once."""

    def __init__(self) -> None:
        self._requests: dict[bool, list[tuple[np.ndarray, list[np.ndarray | RowFunctions]]]] = {}

    def request(
        self, inverse: bool, responses: np.ndarray, *groups: np.ndarray | RowFunctions
    ) -> Callable[[Partners], list[np.ndarray]]:
        """The function that later gives these groups' `Projections.squares`."""
        requests = self._requests.setdefault(inverse, [])
        place = [*(_equal(known, responses) for known, _ in requests), True].index(True)
        if place == len(requests):
            requests.append((responses, []))
        features = requests[place][1]
        own = slice(len(features), len(features) + len(groups))
        features += groups
        return lambda partners: partners.squares[inverse][place][own]

    def close(self) -> Callable[[dict[bool, np.ndarray]], Partners]:
        """After the last request: the function that adds all the squares to a batch's lanes."""
        ready = {}
        while self._requests:  # Each direction's features are freed once they are copied.
            way, requests = self._requests.popitem()
            ready[way] = Projections(*requests), [len(groups) for _, groups in requests]

        def with_squares(lanes: dict[bool, np.ndarray]) -> Partners:
            squares = {}
            for way, (projections, counts) in ready.items():
                found = iter(projections.squares(lanes[way]))
                squares[way] = [list(itertools.islice(found, count)) for count in counts]
            return Partners(lanes, squares)

        return with_squares


def _equal(first: np.ndarray, second: np.ndarray) -> bool:
    """But for rounding, as a column of two values is to its first rank polynomial."""
    return first.shape == second.shape and np.abs(first - second).max() < 1e-6
