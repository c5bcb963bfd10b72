"""Points in a plane, cut into strips by x, and each strip into tiles of WIDTH points by y."""

from typing import NamedTuple

import numpy as np

from ..compile import inlined
from ..simd import (
    WIDTH,
    Floats,
    after,
    any_of,
    append,
    count,
    filled,
    largest,
    load,
    root,
    smallest,
    where,
)

X, Y = range(2)
_BOTTOM, _TOP, _PLACE = range(3)
# A ball's outline and its points' distances are rounded differently.
_SLACK = np.float32(1 + 1e-5)


class Tiles(NamedTuple):
    lines: np.ndarray  # (x or y, rank): the sorted values
    strip: int  # Points in a strip
    ranks: np.ndarray  # (x or y, place)
    points: np.ndarray  # (x or y, place), with infinity in the last tile's spare places
    edges: np.ndarray  # (strip, bottom, top or first place, tile)


def new_tiles(lines: np.ndarray) -> Tiles:
    """Room for one arrangement at a time."""
    size, strip = lines.shape[1], strip_size(lines.shape[1])
    places, tall = size + -size % WIDTH, strip // WIDTH
    return Tiles(
        lines,
        strip,
        np.zeros((2, places), dtype=np.uint32),
        np.full((2, places), np.inf, dtype=np.float32),
        np.full((-(-size // strip), 3, tall + -tall % WIDTH), np.inf, dtype=np.float32),
    )


def strip_size(size: int) -> int:
    """Tiles are a little wider than tall, because each strip has a cost of its own."""
    return WIDTH * max(1, round((1.5 * size / WIDTH) ** 0.5))


@inlined
def arrange(tiles: Tiles, y_ranks: np.ndarray, scratch: np.ndarray) -> None:
    """Lay out the points, given each one's rank in y in the order of x."""
    lines, strip, ranks, points, edges = tiles
    size, x_ranks, ends = len(y_ranks), scratch[0], scratch[1]
    for i in range(size):
        x_ranks[y_ranks[i]] = ends[i] = i
    for j in range(size):
        i = x_ranks[j]
        start = np.uint32(i - i % np.uint32(strip))
        place, ends[start] = ends[start], ends[start] + 1
        ranks[X, place], ranks[Y, place] = i, j
        points[X, place], points[Y, place] = lines[X, i], lines[Y, j]
    for place in range(0, size, WIDTH):
        edge, tile = edges[place // strip], place % strip // WIDTH
        edge[_BOTTOM, tile], edge[_TOP, tile] = points[Y, place], points[Y, place + WIDTH - 1]
        edge[_PLACE, tile] = place


@inlined
def _half_height(radius: Floats, dx: Floats, chebyshev: bool) -> Floats:
    """Of a ball at `dx` from its centre, and minus infinity beyond its side."""
    if chebyshev:
        return where(dx < radius, radius, filled(-np.inf))
    return where(dx * dx < radius, root(abs(radius - dx * dx)), filled(-np.inf))


@inlined
def find_boundary(
    boundary: np.ndarray,
    tiles: Tiles,
    x: Floats,
    y: Floats,
    low: Floats,
    high: Floats,
    chebyshev: bool,
) -> tuple[int, int]:
    """List the first places of the tiles that may hold a distance in some lane's [low, high).

    Return how many they are, and how many points of the other tiles are nearer in every lane.
    """
    line, listed, inside = tiles.lines[X], 0, 0
    low, high = low / _SLACK, high * _SLACK
    for strip in range(len(tiles.edges)):
        start, edge = strip * tiles.strip, tiles.edges[strip]
        left, right = line[start], line[min(start + tiles.strip, len(line)) - 1]
        outer = _half_height(high, max(max(left - x, x - right), filled(0)), chebyshev)
        if not any_of(outer >= filled(0)):
            continue
        inner = _half_height(low, max(x - left, right - x), chebyshev)
        lowest, highest = smallest(y - outer), largest(y + outer)
        floor, ceiling = largest(y - inner), smallest(y + inner)
        j = 0
        while j < edge.shape[1]:
            bottoms, tops = load(edge[_BOTTOM], j), load(edge[_TOP], j)
            crossing = (tops >= lowest) & (highest >= bottoms)
            crossing = crossing & ((floor >= bottoms) | (tops >= ceiling))
            listed = append(boundary, listed, load(edge[_PLACE], j), crossing)
            inside += WIDTH * count((floor < bottoms) & (tops < ceiling))
            j = after(j, WIDTH)
    return listed, inside
