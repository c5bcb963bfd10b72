"""Components on aligned ranks: of each value's distance from its stratum's mean.

Where strata lie far apart, ranks among all rows lose how large a difference within one is. For
matched pairs the aligned trend is Wilcoxon's signed-rank statistic.
"""

import numpy as np

from ....inputs.rounding import join_split_ties
from ....inputs.variables import Variable
from ....numerics import features
from ....numerics.lanes import partner_lanes
from ...contract import Prepared
from ..projections import Projections
from ..terms import Terms, in_tasks
from .curves import columns_of, rank_curves, shape_terms

# The components' weight is this many times the others', where strata explain all the variance.
_WEIGHT = 3
_NOTABLE_SHARE = 0.05


def less_means(functions: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Centre each function within the strata, which are numbered without gaps."""
    rows = functions.reshape(-1, len(strata))
    centred = [row - features.group_means(strata, row) for row in rows]
    return np.reshape(centred, functions.shape)


def aligned(variable: Variable, strata: np.ndarray) -> np.ndarray:
    """(column, row): numbers less their stratum's mean, then indicators of the categories."""
    columns = columns_of(variable)
    numbers = columns[: np.count_nonzero(~variable.categorical)]
    lowest = np.full((strata.max() + 1, len(numbers)), np.inf)
    np.minimum.at(lowest, strata, numbers.T)
    # From the lowest first, so that a stratum of equal values gives exact zeros.
    numbers[:] = less_means(numbers - lowest[strata].T, strata)
    join_split_ties(numbers.T)
    return columns


def within_strata(x: Variable, y: Variable, strata: np.ndarray, weight: float) -> list[Prepared]:
    """Beside components of that total `weight`; none if the strata hardly differ."""
    strata = np.unique(strata, return_inverse=True)[1]
    share = max(_share_between(variable, strata) for variable in (x, y))
    if share < _NOTABLE_SHARE:
        return []
    first, second = aligned_curves(x, y, strata)
    return [on_curves(first, second, "within strata", _WEIGHT * share * weight)]


def aligned_curves(x: Variable, y: Variable, groups: np.ndarray) -> list[np.ndarray]:
    """Each variable's curves in its aligned ranks, centred within the groups."""
    return [less_means(c, groups) for c in rank_curves(aligned(x, groups), aligned(y, groups))]


def on_curves(first: np.ndarray, second: np.ndarray, where: str, weight: float) -> Prepared:
    """The squared correlations of (degree, column, row) curves, for permutations of `second`."""
    first, second = features.standardised(first), features.standardised(second)
    size, shape = first.shape[2], (*first.shape[:2], *second.shape[:2])
    projections = Projections((first.reshape(-1, size), [second]))

    def terms(batch: np.ndarray) -> Terms:
        (squares,) = projections.squares(partner_lanes(batch, True))
        grid = squares.reshape(*shape, squares.shape[-1])
        return shape_terms(grid, where, weight)

    return in_tasks(terms, size, 4 * size + int(np.prod(shape)))


def _share_between(variable: Variable, strata: np.ndarray) -> float:
    """Of the numeric columns' variance in ranks. Rearranging within strata does not change it."""
    scores = features.standardised(features.normal_scores(variable.values.T[~variable.categorical]))
    total = np.sum(scores**2)
    return float(1 - np.sum(less_means(scores, strata) ** 2) / total) if total else 0.0
