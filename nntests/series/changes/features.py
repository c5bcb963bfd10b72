"""Features of the rows, whose level changes when a spread, a correlation or a shape does.

A family of features is searched along one direction at a time, as in Wang and Samworth (2018).
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import gammaln, ndtr

from ...numerics import features as f
from .signal import SHORTEST

# A spread below this share of the usual one is as good as none, since no plot would show it.
INVISIBLE = 0.03
# These only bound the work.
_DEGREE, _MOST_PAIRED, _MOST_CELLS = 8, 16, 2**25


class Family(NamedTuple):
    """The (feature, row) `features` of the columns at these `places`.

    Only the `used` rows count, or else all. A segment has at least the `shortest` rows.
    """

    name: str
    places: list[int]
    features: np.ndarray
    shortest: int = 0
    used: np.ndarray | None = None


def of_levels(name: str, columns: dict[int, np.ndarray]) -> Family:
    """Ranks lose nothing to heavy tails, and see a shift that is faint in each of many columns."""
    scores = f.standardised(f.normal_scores(np.array([*columns.values()])))
    axes = [f.principal_components(scores, 2 * _MOST_PAIRED)] if len(columns) > 1 else []
    return Family(name, [*columns], np.vstack([f.rank_polynomials(scores, 1)[0], *axes]))


def of_innovations(name: str, columns: dict[int, np.ndarray], labels: set[int]) -> Family:
    """The columns with `labels` have codes."""
    rows = np.vstack([f.indicators(c, 3) if p in labels else c for p, c in columns.items()])
    count, size = rows.shape
    scores = f.standardised(f.normal_scores(rows)).astype(np.float32)
    if name == "spread":
        features = np.log(np.abs(rows).clip(max=SHORTEST) + INVISIBLE)
    elif name == "shape":
        features = f.rank_polynomials(scores, np.clip(_DEGREE**2 // count, 3, _DEGREE))[1:]
    elif name == "pattern":
        # Products of cosines of two columns' ranks can make up any joint distribution.
        room = min(_MOST_PAIRED**2, _MOST_CELLS / size) / math.comb(min(count, _MOST_PAIRED), 2)
        turns = np.pi * np.arange(1, np.clip(np.sqrt(room), 2, _DEGREE - 1), dtype=np.float32)
        waves = f.standardised(np.cos(turns[:, None] * ndtr(scores[:_MOST_PAIRED, None])))
        features = np.array([a[:, None] * b for a, b in combinations(waves, 2)])
    elif count > _MOST_PAIRED:
        features = np.abs(f.principal_components(scores, min(2 * _MOST_PAIRED, size // SHORTEST)))
    else:
        features = np.abs([a + sign * b for a, b in combinations(scores, 2) for sign in (1, -1)])
    # A few odd rows in a row are common in any real series.
    return Family(name, [*columns], features.reshape(-1, size), min(SHORTEST**2, size // SHORTEST))


def of_waves(columns: dict[int, tuple[np.ndarray, float]]) -> Iterator[Family]:
    """Whether others swing with a column's season or against it. Each has a period, or else 0."""
    signs, longest = [], 0
    for (a, own), (b, other) in combinations([*columns.values()][:_MOST_PAIRED], 2):
        # Two different seasons drift in and out of step by themselves.
        if (period := own or other) and abs(1 / period - 1 / (other or own)) < 1 / len(a):
            swings = [a, b] - scipy.ndimage.uniform_filter1d([a, b], round(SHORTEST * period))
            signs.append(swings.prod(axis=0) > 0)
            longest = max(longest, min(round(period), len(a) // SHORTEST))
    if signs:
        yield Family("correlation", [*columns], np.array(signs, np.float32), longest)


def of_labels(place: int, codes: np.ndarray, used: np.ndarray) -> Family:
    """Indicators of the labels that could fill a segment, and of all the others together."""
    levels = f.common_levels(codes, fewest=SHORTEST)
    features = np.vstack([codes == levels[:, None], ~np.isin(codes, levels)], dtype=np.float32)
    return Family("shares", [place], features, used=used)


class Direction(NamedTuple):
    """The `cost` is the log of how many directions chance had to choose from."""

    gain: float
    cost: float
    weights: np.ndarray


def _sparse(scores: np.ndarray, tries: int = 1) -> Direction:
    """The z-scores that are worth their cost, by the large deviations of chi-squared."""
    order, total = np.argsort(-np.abs(scores)), len(scores)
    squares, count = np.cumsum(scores[order] ** 2), np.arange(1, total + 1)
    costs = (count - 1) / 2 * (1 + np.log(np.maximum(squares / count, 1)))
    costs += gammaln(total + 1) - gammaln(count + 1) - gammaln(total - count + 1)
    best = np.argmax(gains := squares / 2 - costs - np.log(tries))
    return Direction(gains[best], costs[best], np.where(f.inverse(order) <= best, scores, 0))


def of_best_window(features: np.ndarray) -> Direction:
    """That in which some run of rows differs most from the rest."""
    size, rows, sums, found = features.shape[1], SHORTEST, features, list[Direction]()
    while (count := sums.shape[1] - SHORTEST + 1) > 1:
        scores = np.sum([sums[:, k : k + count] for k in range(SHORTEST)], axis=0)
        scores /= np.sqrt((rows + SHORTEST) * max(1 - rows / size, 1 / SHORTEST))
        best = {np.square(scores).sum(axis=0).argmax(), np.abs(scores).max(axis=0).argmax()}
        found += [_sparse(scores[:, window], count) for window in best]
        sums, rows = np.add.reduceat(sums, np.arange(0, sums.shape[1], 2), axis=1), 2 * rows
    return max(found, key=lambda direction: direction.gain)


def between(features: np.ndarray, cuts: np.ndarray) -> Direction:
    """That in which the segments differ most."""
    lengths = np.diff(cuts, prepend=0, append=features.shape[1])
    scores = np.add.reduceat(features, np.append(0, cuts), axis=1) / np.sqrt(lengths + SHORTEST)
    axes, sizes, _ = np.linalg.svd(scores, full_matrices=False)
    return _sparse((axes[:, 0] * sizes[0]).astype(np.float32))
