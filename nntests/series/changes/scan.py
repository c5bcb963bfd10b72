"""Tests a stretch of rows for any change, by its largest contrast under rearrangement."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from ...numerics.past_and_steps import step_means
from ...numerics.windows import SHORTEST, Windows
from ...parallel.threads import run_tasks, spans
from .features import FeatureFamily
from .noise import Noise

_RESAMPLES = 199
_SHAPE_WEIGHTS = {"split": 0.55, "burst": 0.27, "step": 0.18}
# By the number of neighbours, on the scale of the families' weights.
_EDGE_WEIGHTS = {4: 7, 16: 5}
_EDGE_CELLS = (32, 128)
_FEWEST_BLOCKS = 16
_TASK_CELLS = 2**22
_TAIL = 30
# The z² that the best of many splits reaches by chance.
_CHANCE_SQUARE = 9


class _ScanComponent(NamedTuple):
    """One way to look at one group of windows. `ends` finds those of the best window."""

    shape: str
    weight: float
    ends: Callable[[], np.ndarray]


class Scan(NamedTuple):
    """A p-value, and the changes that the best window suggests, the likelier first."""

    pvalue: float
    cuts: list[int]


class _Scanner(NamedTuple):
    components: list[_ScanComponent]
    maxima: Callable[[np.ndarray, bool], np.ndarray]


def scan(
    noise: Noise, edges: dict[int, np.ndarray], rng: np.random.Generator, regular: np.ndarray
) -> Scan:
    """The `regular` cuts are known to be no part of the noise, even if they are close together."""
    size = noise.families[0].features.shape[1]
    block = _block_length(noise.dependence.memory, size)
    long_steps = noise.cuts[:0]
    if block > 1:
        long_steps = np.union1d(_long_steps(noise.cuts, size, 3 * block), regular)
    windows = cache(partial(Windows, size))
    parts = [
        _of_family(family, windows(family.finest), long_steps)
        for family in noise.families
        if size >= 2 * SHORTEST * family.finest
    ]
    if not parts:
        return Scan(1.0, [])
    coarse = Windows(min(size, int(np.clip(size // 32, *_EDGE_CELLS))), 1)
    parts += [_of_edges(pairs, _EDGE_WEIGHTS[k], size, coarse) for k, pairs in edges.items()]
    seeds = rng.integers(2**62, size=_RESAMPLES)

    def maxima(orders: np.ndarray, observed: bool) -> np.ndarray:
        return np.hstack([part.maxima(orders, observed) for part in parts])

    def rearranged(batch: slice) -> np.ndarray:
        return maxima(_orders(size, block, len(seeds[batch]), seeds[batch.start]), False)

    cells = size * sum(len(family.features) for family in noise.families)
    tasks = spans(_RESAMPLES, max(2, _TASK_CELLS / cells))
    observed = maxima(np.arange(size, dtype=np.uint32)[None], True)
    values = np.vstack([observed, *run_tasks(rearranged, tasks, "rearrangements")])
    components = [component for part in parts for component in part.components]
    scores = _gumbel_scores(values.astype(float)) + np.log([c.weight for c in components])
    best = components[int(scores[0].argmax())]
    return Scan(_pvalue(logsumexp(scores, axis=1)), _cuts(best, size))


def _cuts(best: _ScanComponent, size: int) -> list[int]:
    first, middle, last = best.ends().tolist()
    # Of a burst's ends, the one that leaves it on the shorter side is the better single split.
    ends = [first, last] if first + last > size else [last, first]
    if min(first, size - last) < (last - first) / 2:
        ends = ends[:1]
    ends = {"split": [last], "step": [middle], "burst": ends}[best.shape]
    return [end for end in ends if SHORTEST <= end <= size - SHORTEST] or [size // 2]


def edges_of(neighbours: np.ndarray | None, gap: float) -> dict[int, np.ndarray]:
    """For each k, the pairs of neighbours that are more than `gap` rows apart in time."""
    if neighbours is None or gap > len(neighbours) / 8:
        return {}
    size, edges = len(neighbours), {}
    for k in _EDGE_WEIGHTS:
        if k <= neighbours.shape[1] and 4 * k <= size:
            pairs = np.column_stack([np.arange(size).repeat(k), neighbours[:, :k].ravel()])
            edges[k] = pairs[np.abs(pairs[:, 0] - pairs[:, 1]) > gap].astype(np.uint32)
    return {k: pairs for k, pairs in edges.items() if len(pairs)}


def _block_length(memory: float, size: int) -> int:
    """Blocks keep what the filter misses, such as bursts of large innovations."""
    return int(max(1, min(3 * memory, size / _FEWEST_BLOCKS))) if memory else 1


def _long_steps(cuts: np.ndarray, size: int, shortest: int) -> np.ndarray:
    long = np.diff(cuts, prepend=0, append=size) >= shortest
    return cuts[long[1:] & long[:-1]]


def _without_steps(features: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """A step would pass for noise among a few long blocks. What chance could give is left in."""
    steps = step_means(features, cuts)
    chance = _CHANCE_SQUARE * len(cuts) * (features - steps).var(axis=1, keepdims=True)
    squares = np.sum(steps**2, axis=1, keepdims=True) + 1e-12
    return (features - steps * np.maximum(1 - np.sqrt(chance / squares), 0)).astype(np.float32)


def _orders(size: int, block: int, count: int, seed: int) -> np.ndarray:
    """Rearrangements of whole blocks, which start at a random place on the circle of rows."""
    rng = np.random.default_rng(seed)
    starts = rng.permuted(np.tile(np.arange(0, size, block), (count, 1)), axis=1)
    if block > 1:
        rows = (starts[:, :, None] + np.arange(block)).reshape(count, -1)
        turns = rng.integers(size, size=(count, 1))
        starts = (rows[rows < size].reshape(count, size) + turns) % size
    return starts.astype(np.uint32)


def _shares(windows: Windows) -> list[tuple[str, float]]:
    shapes = [shape for shape, _ in windows.groups]
    return [(shape, _SHAPE_WEIGHTS[shape] / shapes.count(shape)) for shape in shapes]


def _of_family(family: FeatureFamily, windows: Windows, long_steps: np.ndarray) -> _Scanner:
    features = family.features
    plain = windows.scanner(features)
    null = windows.scanner(_without_steps(features, long_steps)) if len(long_steps) else plain
    weights = family.weights if len(features) > 1 else (sum(family.weights),)

    def maxima(orders: np.ndarray, observed: bool) -> np.ndarray:
        squares = (plain if observed else null)(orders)[:, : len(weights)]
        return np.sqrt(squares).reshape(len(orders), -1)

    components = [
        _ScanComponent(shape, weight * share, partial(windows.best, features, group, bool(single)))
        for single, weight in enumerate(weights)
        for group, (shape, share) in enumerate(_shares(windows))
    ]
    return _Scanner(components, maxima)


def _of_edges(edges: np.ndarray, weight: float, size: int, windows: Windows) -> _Scanner:
    def maxima(orders: np.ndarray, _: bool) -> np.ndarray:
        # Like the root of z², this has a tail no heavier than an exponential one.
        return np.sqrt(np.maximum(windows.edge_maxima(edges, orders) + 2, 0))

    components = [
        _ScanComponent(shape, weight * share, partial(windows.best_for_edges, edges, size, group))
        for group, (shape, share) in enumerate(_shares(windows))
    ]
    return _Scanner(components, maxima)


def _gumbel_scores(maxima: np.ndarray) -> np.ndarray:
    """About minus the log tail of each value, in a Gumbel law fitted to the rest of its column."""
    count, mean = len(maxima), maxima.mean(axis=0)
    centred = maxima - mean
    squares = np.sum(centred**2, axis=0) - centred**2 * count / (count - 1)
    # The floor keeps a column that is nearly constant, as on discrete rows, from winning by chance.
    spread = np.sqrt(np.maximum(squares, 0) / (count - 1) + (0.03 * mean) ** 2 + 1e-12)
    return centred / spread * np.pi / np.sqrt(6)


def _pvalue(scores: np.ndarray) -> float:
    """The share of arrangements that reach the first. Past them all, the tail is exponential."""
    hits = np.count_nonzero(scores >= scores[0] - 1e-4)
    tail = np.sort(scores[1:])[-_TAIL:]
    scale = max(1, np.mean(tail[1:] - tail[0]))
    return float(hits / len(scores) * np.exp(-np.clip((scores[0] - tail[-1]) / scale, 0, 600)))
