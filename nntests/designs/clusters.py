"""Which rows can trade places when clusters differ in size."""

import numpy as np

from ..resampling.schemes import Blocks, Shuffle

# Clusters keep all their rows if those of equal size have this much of the freedom to move.
# Any classes give an exact test, so this costs only power.
_ENOUGH_FREEDOM = 2 / 3
# So many steps one way show that clusters are sorted (benchmarks/run.py rules-series).
_TELLING_STEPS = 10


def size_classes(sizes: np.ndarray, owners: np.ndarray | None) -> np.ndarray:
    """Each cluster's class. `owners` has its sample, and is None in an independence test.

    A class trades as many rows as its smallest cluster has. More classes lose fewer rows, but
    leave the clusters less free to move.
    """
    levels, level_of = np.unique(sizes, return_inverse=True)
    samples = np.zeros_like(sizes) if owners is None else owners
    below = np.zeros((len(levels) + 1, samples.max() + 1))
    np.add.at(below, (level_of + 1, samples), 1)
    below = below.cumsum(axis=0)

    def freedom(counts: np.ndarray) -> np.ndarray:
        """The variance of the labels within a class. Each cluster is a label, if none are given."""
        total = counts.sum(axis=-1)
        return total - (1 if owners is None else np.sum(counts**2, axis=-1) / total)

    classes = level_of
    if freedom(np.diff(below, axis=0)).sum() < _ENOUGH_FREEDOM * freedom(below[-1]):
        best, starts = np.zeros(len(below)), np.zeros(len(below), dtype=int)
        for end in range(1, len(below)):
            # Rows of one cluster are alike, so its worth grows more slowly than its size.
            worth = best[:end] + freedom(below[end] - below[:end]) * np.sqrt(levels[:end])
            best[end], starts[end] = worth.max(), worth.argmax()
        firsts = [starts[-1]]
        while firsts[0]:
            firsts.insert(0, starts[firsts[0]])
        classes = np.searchsorted(firsts, level_of, "right") - 1
    is_stuck = Shuffle(classes, owners).count(2) == 1
    return np.zeros_like(classes) if is_stuck else classes


def positions(clusters: np.ndarray) -> np.ndarray:
    """Each row's place among the rows of its cluster."""
    sizes = np.bincount(clusters)
    return np.argsort(np.argsort(clusters, kind="stable")) - (np.cumsum(sizes) - sizes)[clusters]


def sorted_within(clusters: np.ndarray, values: np.ndarray) -> bool:
    """Whether some column only rises, or only falls, inside the clusters.

    The first rows of a large cluster are then more extreme than those of a small one.
    """
    order = np.argsort(clusters, kind="stable")
    inside = np.diff(clusters[order]) == 0
    for column in values.T:
        steps = np.diff(column[order])[inside]
        if max(np.sum(steps > 0), np.sum(steps < 0)) == np.count_nonzero(steps) >= _TELLING_STEPS:
            return True
    return False


def tradable(
    clusters: np.ndarray, places: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's first rows, as many as the smallest in its class has, and their strata.

    A row trades places only with those at its own position in the other clusters of its class.
    """
    sizes = np.bincount(clusters)
    lengths = np.full(classes.max() + 1, sizes.max())
    np.minimum.at(lengths, classes, sizes)
    rows = np.flatnonzero(places < lengths[classes[clusters]])
    return rows, (np.cumsum(lengths) - lengths)[classes[clusters[rows]]] + positions(clusters[rows])


class Trades:
    """Follows permutations of all clusters with permutations of the rows that can trade places.

    Within each class, the clusters take the order in which the permutation lists them.
    """

    def __init__(self, blocks: Blocks, classes: np.ndarray) -> None:
        self._blocks, self._classes = blocks, classes.astype(np.int16)  # These sort in linear time.
        self._places = np.argsort(np.argsort(classes, kind="stable"))

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        order = np.argsort(self._classes[batch], axis=1, kind="stable")[:, self._places]
        moves = np.take_along_axis(batch, order, axis=1)
        return np.ascontiguousarray(self._blocks.rows(moves), dtype=np.int32)
