"""The neighbour counts of conditional mutual information, for many permutations of y at once."""

import numpy as np

from .compile import inlined, kernel
from .simd import WIDTH, count, filled, load, store, where


@inlined
def _y_distances(y: np.ndarray, max_distances: np.ndarray, i: int, j: int) -> np.ndarray:
    distances, size = filled(0), y.shape[1]
    for c in range(len(max_distances)):
        gap = load(y, (c * size + i) * WIDTH) - load(y, (c * size + j) * WIDTH)
        distances = max(distances, min(abs(gap), max_distances[c]))
    return distances


@kernel
def digamma_sums(
    anchors: np.ndarray,
    by_xz: np.ndarray,
    xz_distances: np.ndarray,
    by_z: np.ndarray,
    z_distances: np.ndarray,
    y: np.ndarray,
    max_distances: np.ndarray,
    k: int,
    digammas: np.ndarray,
) -> np.ndarray:
    """For each permutation, the sum over anchors of psi(n_z) - psi(n_xz) - psi(n_yz).

    The other rows are listed by Chebyshev distance in (x, z) and in z, which permuting y leaves
    alone. y is laid out as in `local`. `digammas[m]` is psi(m + 1).
    """
    sums = np.zeros(len(y) * WIDTH)
    nearest, counts = np.empty((k, WIDTH), np.float32), np.empty((3, WIDTH), np.float32)
    none, one = filled(0), filled(1)
    for group in range(len(y)):
        lanes = y[group]
        for a in range(len(anchors)):
            for s in range(k):
                store(nearest, s * WIDTH, filled(np.inf))
            radius, j = filled(np.inf), 0
            while j < by_xz.shape[1] and count(xz_distances[a, j] < radius):
                joint = max(
                    _y_distances(lanes, max_distances, anchors[a], by_xz[a, j]), xz_distances[a, j]
                )
                for s in range(min(k, j + 1)):
                    held = load(nearest, s * WIDTH)
                    store(nearest, s * WIDTH, min(held, joint))
                    joint = max(held, joint)
                radius, j = load(nearest, (k - 1) * WIDTH), j + 1
            in_xz = in_z = in_yz = none
            for seen in range(j):
                in_xz = in_xz + where(xz_distances[a, seen] < radius, one, none)
            j = 0
            while j < by_z.shape[1] and count(z_distances[a, j] < radius):
                inside = where(z_distances[a, j] < radius, one, none)
                close = _y_distances(lanes, max_distances, anchors[a], by_z[a, j]) < radius
                in_z, in_yz, j = in_z + inside, in_yz + where(close, inside, none), j + 1
            store(counts, 0, in_z)
            store(counts, WIDTH, in_xz)
            store(counts, 2 * WIDTH, in_yz)
            for lane in range(WIDTH):
                sums[group * WIDTH + lane] += (
                    digammas[np.uint32(counts[0, lane])]
                    - digammas[np.uint32(counts[1, lane])]
                    - digammas[np.uint32(counts[2, lane])]
                )
    return sums
