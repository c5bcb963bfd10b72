"""Distances to the k-th neighbour where x and a permuted y are one column each.

The points of a tile search together, one in each lane. They are close, so they agree that most
tiles lie wholly inside or outside their radii, and only the points near the boundary are measured.
"""

import numpy as np

from ..compile import inlined, kernel
from ..permuted_distances import aligned_empty
from ..simd import (
    WIDTH,
    Floats,
    after,
    any_of,
    as_floats,
    filled,
    largest,
    load,
    new_tally,
    smallest,
    store,
    tallied,
    where,
)
from .lane_selection import SPARE_VECTORS, select_in_lanes
from .selection import TINY
from .tiles import Tiles, X, Y, arrange, find_boundary

# A bracket reaches this share of its usual width further on each side.
_MARGIN = np.float32(0.7)
_SLOWEST_LEARNING = np.float32(0.1)
_LARGEST_FACTOR = np.float32(1e3)


def guide_ranks(k: int, size: int) -> np.ndarray:
    """Numbers of neighbours in x. Reversed for y, each pair bounds about k independent points."""
    steps = np.linspace(-1, 1, WIDTH + 2)[1:-1]
    return np.round(k * ((size - 1) / k) ** (0.5 + steps * np.abs(steps) / 2)).astype(int)


@inlined
def _guesses(tiles: Tiles, first: int, guide_radii: np.ndarray, lanes: np.ndarray) -> Floats:
    """The long side of each point's squarest rectangle, which is about its radius."""
    for lane in range(WIDTH):
        i, j = tiles.ranks[X, first + lane], tiles.ranks[Y, first + lane]
        lanes[lane] = smallest(
            max(load(guide_radii[X], i * WIDTH), load(guide_radii[Y], j * WIDTH))
        )
    return load(lanes, 0)


@inlined
def _tile_radii(
    tiles: Tiles,
    first: int,
    rank: np.float32,
    low: Floats,
    high: Floats,
    chebyshev: bool,
    boundary: np.ndarray,
    candidates: np.ndarray,
) -> Floats:
    """The `rank`-th distances of the tile at `first`. `low` and `high` affect the speed only."""
    xs, ys = tiles.points[X], tiles.points[Y]
    # Spare lanes repeat the first one's search.
    used, x, y = load(xs, first) < filled(np.inf), load(xs, first), load(ys, first)
    x, y = where(used, x, filled(xs[first])), where(used, y, filled(ys[first]))
    low = max(low, filled(0))
    high = max(high, low)
    while True:
        listed, inside = find_boundary(boundary, tiles, x, y, low, high, chebyshev)
        end, below_low, below_high = 0, new_tally(), new_tally()
        for tile in range(listed):
            j = np.int64(boundary[tile])
            stop = j + WIDTH
            while j < stop:
                dx, dy = xs[np.uint64(j)] - x, ys[np.uint64(j)] - y
                joint = max(abs(dx), abs(dy)) if chebyshev else dx * dx + dy * dy
                below_low = tallied(below_low, joint < low)
                below_high = tallied(below_high, joint < high)
                store(candidates, end, joint)
                end += WIDTH * any_of((joint >= low) & (joint < high))
                j = after(j, 1)
        wanted = rank - np.float32(inside) - as_floats(below_low)
        found = as_floats(below_high) - as_floats(below_low)
        overshot, short = wanted < filled(1), found < wanted
        if not any_of(overshot | short):
            return max(select_in_lanes(candidates, end, wanted, found, low, high), TINY)
        step = np.float32(2) * (high - low) + np.float32(1e-3) * high + TINY
        low = where(overshot, max(low - step, filled(0)), low)
        high = where(short, high + step, high)


@kernel
def plane_radii(
    tiles: Tiles,
    y_ranks: np.ndarray,
    first: int,
    stop: int,
    ks: np.ndarray,
    guide_radii: np.ndarray,
    chebyshev: bool,
) -> np.ndarray:
    """(permutation, k, point) for the whole strips from x's rank `first` to `stop`.

    `y_ranks` is (permutation, x's rank). `guide_radii` is (k, x or y, rank, WIDTH): each value's
    distances on its own line to its `guide_ranks` neighbours. They affect the speed only.
    """
    batch, size = y_ranks.shape
    radii = np.empty((batch, len(ks), stop - first), dtype=np.float32)
    scratch, boundary = np.empty((2, size), np.uint32), np.empty(size + WIDTH, np.float32)
    lanes, candidates = aligned_empty(1, WIDTH), aligned_empty(size + WIDTH + SPARE_VECTORS, WIDTH)
    # The least and the greatest radius over its guess, as each tile has had them lately.
    factors = np.ones((len(ks), size // WIDTH + 2, 2), dtype=np.float32)
    for b in range(batch):
        arrange(tiles, y_ranks[b], scratch)
        rate = max(np.float32(1 / (b + 1)), _SLOWEST_LEARNING)
        for s in range(len(ks)):
            for place in range(first, stop, WIDTH):
                guesses, tile = _guesses(tiles, place, guide_radii[s], lanes[0]), place // WIDTH + 1
                known = factors[s, tile if b else tile - 1]
                least, most = known[0], known[1]
                margin = _MARGIN * (most - least)
                low, high = (least - margin) * guesses, (most + margin) * guesses
                found = _tile_radii(
                    tiles, place, np.float32(ks[s] + 1), low, high, chebyshev, boundary, candidates
                )
                ratios = min(found / guesses, _LARGEST_FACTOR)
                factors[s, tile, 0] = least + rate * (smallest(ratios) - least)
                factors[s, tile, 1] = most + rate * (largest(ratios) - most)
                store(lanes, 0, found)
                for lane in range(min(WIDTH, stop - place)):
                    radii[b, s, np.uint32(tiles.ranks[X, place + lane] - first)] = lanes[0, lane]
    return radii
