"""Sums of permuted responses over neighbourhoods, for the default statistic.

Responses are held as (group, response, row, WIDTH): one vector holds one row's response under
WIDTH permutations, so every loop is vectorised across permutations whatever the data looks like.
"""

import numpy as np

from .compile import kernel
from .permuted_distances import aligned_empty
from .simd import WIDTH, after, filled, load, store

# Unsigned indices spare the check for a negative one.
_ONE, _TWO, _THREE, _FOUR = np.arange(1, 5, dtype=np.uint64)


@kernel
def gathered(responses: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """(group, response, row, lane): `responses[response, partners[group, row, lane]]`."""
    groups, size, _ = partners.shape
    count = len(responses)
    out = aligned_empty(groups * count, size * WIDTH)
    sources = partners.reshape(groups, size * WIDTH)
    for group in range(groups):
        for r in range(count):
            for j in range(size * WIDTH):
                out[group * count + r, j] = responses[r, sources[group, j]]
    return out.reshape(groups, count, size, WIDTH)


@kernel
def partner_lanes(permutations: np.ndarray, order: np.ndarray, invert: bool) -> np.ndarray:
    """(group, place, lane): the partner of row `order[place]`. Spare lanes get row 0."""
    batch, size = permutations.shape
    partners = np.zeros((-(-batch // WIDTH), size, WIDTH), dtype=np.uint32)
    rows = np.zeros((WIDTH, size), dtype=np.uint32)
    for group in range(len(partners)):
        for lane in range(min(WIDTH, batch - group * WIDTH)):
            permutation = permutations[group * WIDTH + lane]
            for i in range(size):
                if invert:
                    rows[lane, np.uint32(permutation[i])] = i
                else:
                    rows[lane, i] = permutation[i]
        for place in range(size):
            row = np.uint32(order[place])
            for lane in range(WIDTH):
                partners[group, place, lane] = rows[lane, row]
    return partners


@kernel
def ball_squares(
    neighbours: np.ndarray, ks: np.ndarray, weights: np.ndarray, responses: np.ndarray
) -> np.ndarray:
    """Square the responses' sum over each row and its k neighbours, and merge the rows' squares.

    The result is (group, response, k, merge, lane); the merges are sum, weighted sum and maximum.
    """
    groups, count, size, _ = responses.shape
    result = np.zeros((groups, count, len(ks), 3, WIDTH), dtype=np.float32)
    for group in range(groups):
        for r in range(count):
            response, out = responses[group, r], result[group, r]
            for i in range(size):
                total, j = load(response, i * WIDTH), np.uint64(0)
                for s in range(len(ks)):
                    while j + _FOUR <= ks[s]:
                        a = load(response, neighbours[i, j] * WIDTH)
                        b = load(response, neighbours[i, j + _ONE] * WIDTH)
                        c = load(response, neighbours[i, j + _TWO] * WIDTH)
                        d = load(response, neighbours[i, j + _THREE] * WIDTH)
                        total, j = total + ((a + b) + (c + d)), j + _FOUR
                    while j < ks[s]:
                        total, j = total + load(response, neighbours[i, j] * WIDTH), j + _ONE
                    at, square = 3 * s * WIDTH, total * total
                    store(out, at, load(out, at) + square)
                    store(out, at + WIDTH, load(out, at + WIDTH) + weights[i] * square)
                    store(out, at + 2 * WIDTH, max(load(out, at + 2 * WIDTH), square))
    return result


@kernel
def pair_closeness(
    neighbours: np.ndarray, k: int, responses: np.ndarray, floor: np.float32
) -> np.ndarray:
    """For each permutation, the sum of floor / (floor + d²) over each row's k neighbours.

    d is the distance between the two rows' responses.
    """
    groups, count, size, _ = responses.shape
    result, row_sum = np.zeros(groups * WIDTH), np.empty(WIDTH, dtype=np.float32)
    for group in range(groups):
        response = responses[group]
        for i in range(size):
            total = filled(0)
            for j in range(k):
                own, other = i * WIDTH, neighbours[i, j] * WIDTH
                gap = load(response, own) - load(response, other)
                squared, end = floor + gap * gap, own + (count - 1) * size * WIDTH
                while own < end:
                    own, other = after(own, size * WIDTH), other + size * WIDTH
                    gap = load(response, own) - load(response, other)
                    squared = squared + gap * gap
                total = total + floor / squared
            store(row_sum, 0, total)
            for lane in range(WIDTH):
                result[group * WIDTH + lane] += row_sum[lane]
    return result


@kernel
def cell_sums(responses: np.ndarray, cell: int) -> np.ndarray:
    """Add up each run of `cell` rows."""
    groups, count, size, _ = responses.shape
    sums = np.empty((groups, count, -(-size // cell), WIDTH), dtype=np.float32)
    for group in range(groups):
        for r in range(count):
            for run in range(sums.shape[2]):
                total = filled(0)
                for i in range(run * cell, min(run * cell + cell, size)):
                    total = total + load(responses[group, r], i * WIDTH)
                store(sums[group, r], run * WIDTH, total)
    return sums
