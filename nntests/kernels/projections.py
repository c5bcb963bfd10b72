"""Sums of fixed features times permuted responses.

Features are (block, row, FEATURE_BLOCK), and partners are as `local.partner_lanes` gives them.
Responses are permuted a stretch of rows at a time and used at once, while they are in the cache.
"""

import numpy as np

from .compile import inlined, kernel
from .permuted_distances import aligned_empty
from .simd import WIDTH, filled, load, store

FEATURE_BLOCK = 8
_STRETCH = 128


@inlined
def _add_products(
    sums: np.ndarray, at: int, step: int, features: np.ndarray, start: int, moved: np.ndarray
) -> None:
    """Each feature's sum of products with a stretch of vectors goes to `at`, `at + step` ..."""
    for block in range(len(features)):
        f = features[block, start : start + _STRETCH]
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = filled(0)
        for i in range(len(f)):
            y = load(moved, i * WIDTH)
            s0, s1 = s0 + f[i, 0] * y, s1 + f[i, 1] * y
            s2, s3 = s2 + f[i, 2] * y, s3 + f[i, 3] * y
            s4, s5 = s4 + f[i, 4] * y, s5 + f[i, 5] * y
            s6, s7 = s6 + f[i, 6] * y, s7 + f[i, 7] * y
        for total in (s0, s1, s2, s3, s4, s5, s6, s7):
            store(sums, at, load(sums, at) + total)
            at += step


@kernel
def across_permutations(
    sums: np.ndarray, features: np.ndarray, responses: np.ndarray, partners: np.ndarray
) -> None:
    """Add to (response, feature, permutation) sums, for a few (response, row) responses."""
    (groups, size, _), (_, count, lanes) = partners.shape, sums.shape
    sources, moved = partners.reshape(groups, size * WIDTH), aligned_empty(1, _STRETCH * WIDTH)[0]
    for group in range(groups):
        for r in range(len(responses)):
            for start in range(0, size, _STRETCH):
                rows = sources[group, start * WIDTH : (start + _STRETCH) * WIDTH]
                for j in range(len(rows)):
                    moved[j] = responses[r, rows[j]]
                at = r * count * lanes + group * WIDTH
                _add_products(sums, at, lanes, features, start, moved)


@kernel
def across_responses(
    sums: np.ndarray, features: np.ndarray, responses: np.ndarray, partners: np.ndarray
) -> None:
    """Add to (permutation, feature, response) sums, for (row, response) in whole vectors.

    With many responses, one load then fetches a vector of them.
    """
    (lanes, count, width), size = sums.shape, partners.shape[1]
    moved = aligned_empty(width // WIDTH, _STRETCH * WIDTH)
    for group in range(lanes // WIDTH):
        for start in range(0, size, _STRETCH):
            rows = partners[group, start : start + _STRETCH]
            for lane in range(WIDTH):
                for part in range(len(moved)):
                    for i in range(len(rows)):
                        source = rows[i, lane] * width + part * WIDTH
                        store(moved, (part * _STRETCH + i) * WIDTH, load(responses, source))
                for part in range(len(moved)):
                    at = (group * WIDTH + lane) * count * width + part * WIDTH
                    _add_products(sums, at, width, features, start, moved[part])
