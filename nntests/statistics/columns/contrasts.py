"""z-scores of functions of the rows against the samples' labels."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ...numerics.features import standardised
from ...numerics.lanes import partner_lanes
from ..contract import Prepared
from ..data import Clustering
from ..multiscale.broken.counts import Units
from ..multiscale.extensions.clusters import ClusterScores
from ..multiscale.projections import Projections
from ..multiscale.terms import Terms, in_tasks


def unit_sums(units: Units, functions: np.ndarray, factor: np.ndarray | None = None) -> np.ndarray:
    """Standardised (function, unit) sums of (row, function) values, each row times its `factor`."""
    size = len(functions)
    factor = np.ones(size, functions.dtype) if factor is None else factor
    sums = (sparse.csc_array((factor, units.of_rows, np.arange(size + 1))) @ functions).T
    return standardised(sums - np.outer(sums.sum(axis=1), np.bincount(units.of_rows) / size))


def contrast(units: Units) -> np.ndarray:
    """Each unit's label, less what the arrangements leave unchanged."""
    return (units.marks() - units.expected())[0] / units.labels.std()


def against_labels(
    units: Units,
    clustering: Clustering | None,
    terms: Callable[..., Terms],
    *groups: np.ndarray,
    cells: int = 0,
) -> Prepared:
    """`terms` gets each group's squared z-scores, as (function, permutation).

    With a `clustering` the units are rows, and permutations list the clusters.
    """
    labels, size = contrast(units)[None], len(units.labels)
    if clustering is not None:
        scores = ClusterScores(labels, np.vstack(groups), clustering.clusters)
        ends = np.cumsum([len(group) for group in groups])[:-1]
        return in_tasks(
            lambda batch: terms(*np.split(scores(batch)[0] ** 2, ends)),
            scores.count,
            scores.cells,
        )
    projections = Projections((labels, groups))

    def unit_terms(batch: np.ndarray) -> Terms:
        squares = projections.squares(partner_lanes(batch, True))
        return terms(*(part[0] for part in squares))

    return in_tasks(unit_terms, size, 4 * size + cells)
