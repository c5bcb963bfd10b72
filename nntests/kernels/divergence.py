"""Finds each sample's k-th neighbour along a sorted list, for many labellings at once."""

import numpy as np

from .compile import kernel

_GROUP = 4
_TINY = np.finfo(float).tiny


@kernel
def label_matrix(permutations: np.ndarray, size: int) -> np.ndarray:
    """(point, permutation): 1 where the point is among the permutation's first `size`.

    Permutations run along the last axis so that loops over them vectorise.
    """
    batch, n = permutations.shape
    labels = np.zeros((n, batch), dtype=np.uint8)
    for b in range(batch):
        for j in range(size):
            labels[permutations[b, j], b] = 1
    return labels


@kernel
def marked_sums(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each permutation, the sum of the (point, permutation) values that are labelled 1."""
    sums = np.zeros(labels.shape[1])
    for i in range(len(labels)):
        for b in range(len(sums)):
            sums[b] += values[i, b] * labels[i, b]
    return sums


@kernel
def add_labels(counts: np.ndarray, labels: np.ndarray, points: np.ndarray) -> None:
    """Add the labels of `points` to each permutation's count."""
    whole = len(points) - len(points) % 8
    for t in range(0, whole, 8):
        # Eight rows are summed as bytes before one wider addition to memory.
        p0, p1, p2, p3 = points[t], points[t + 1], points[t + 2], points[t + 3]
        p4, p5, p6, p7 = points[t + 4], points[t + 5], points[t + 6], points[t + 7]
        for b in range(len(counts)):
            counts[b] += np.uint8(
                (labels[p0, b] + labels[p1, b] + labels[p2, b] + labels[p3, b])
                + (labels[p4, b] + labels[p5, b] + labels[p6, b] + labels[p7, b])
            )
    for t in range(whole, len(points)):
        point = points[t]
        for b in range(len(counts)):
            counts[b] += labels[point, b]


@kernel
def _find_kth(neighbours: np.ndarray, labels: np.ndarray, k: int, scratch: np.ndarray) -> None:
    """Set scratch[0] and scratch[1] to the positions of the k-th neighbour labelled 1 and 0."""
    narrow = scratch.dtype.type
    first_at, second_at, counts = scratch[0], scratch[1], scratch[2]
    counts[:] = 0
    # Until some labelling could reach k, counting is all there is to do.
    seen, safe = 0, k - 1
    while safe >= 8:
        safe -= safe % 8
        add_labels(counts, labels, neighbours[seen : seen + safe])
        seen += safe
        fewest = most = counts[0]
        for b in range(len(counts)):
            fewest, most = min(fewest, counts[b]), max(most, counts[b])
        safe = k - 1 - max(most, seen - fewest)
    first_at[:] = seen
    second_at[:] = seen
    wanted, last = narrow(k), len(neighbours) - 1
    while seen <= last:
        # Steps past the end repeat the last neighbour; every labelling has reached k by then.
        p0, p1 = neighbours[seen], neighbours[min(seen + 1, last)]
        p2, p3 = neighbours[min(seen + 2, last)], neighbours[min(seen + 3, last)]
        s0, s1 = narrow(seen + 1 - k), narrow(seen + 2 - k)
        s2, s3 = narrow(seen + 3 - k), narrow(seen + 4 - k)
        short = False
        for b in range(len(counts)):
            c0 = narrow(counts[b] + labels[p0, b])
            c1 = narrow(c0 + labels[p1, b])
            c2 = narrow(c1 + labels[p2, b])
            c3 = narrow(c2 + labels[p3, b])
            counts[b] = c3
            first_at[b] += narrow((c0 < wanted) + (c1 < wanted) + (c2 < wanted) + (c3 < wanted))
            second_at[b] += narrow((c0 > s0) + (c1 > s1) + (c2 > s2) + (c3 > s3))
            short |= (c3 < wanted) | (c3 > s3)
        if not short:
            break
        seen += _GROUP


@kernel
def log_ratio_sums(
    anchors: np.ndarray,
    neighbours: np.ndarray,
    squared: np.ndarray,
    labels: np.ndarray,
    ks: np.ndarray,
    scratch: np.ndarray,
) -> np.ndarray:
    """Sum log(squared distance to the other sample's k-th / that to the own sample's k-th).

    The result is (k, sample of the anchor, permutation). `scratch` is (3, permutation), of the
    narrowest signed integer type that holds the number of points.
    """
    sums, logs = np.zeros((len(ks), 2, labels.shape[1])), np.empty(squared.shape[1])
    for i in range(len(anchors)):
        for s in range(len(ks)):
            _find_kth(neighbours[i], labels, ks[s], scratch)
            # Most neighbours are no labelling's k-th, and need no logarithm.
            nearest = farthest = scratch[0, 0]
            for b in range(labels.shape[1]):
                nearest = min(nearest, scratch[0, b], scratch[1, b])
                farthest = max(farthest, scratch[0, b], scratch[1, b])
            for j in range(nearest, farthest + 1):
                logs[j] = np.log(max(squared[i, j], _TINY))
            for b in range(labels.shape[1]):
                first, second = np.uint32(scratch[0, b]), np.uint32(scratch[1, b])
                ratio = logs[second] - logs[first]
                label = labels[anchors[i], b]
                sums[s, 0, b] += ratio * label
                sums[s, 1, b] -= ratio * (1 - label)
    return sums
