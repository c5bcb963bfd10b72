"""Variables that run through the same values in every cluster, as the visit or the dose does.

Whole clusters that trade places leave such a variable as it was, so its effect lies within them.
"""

import numpy as np
import pandas as pd
import scipy

from ..inputs.variables import Variable
from ..numerics.features import group_means, standardised
from .clusters import positions

# A column is as good as the visit if the visit explains this share of the variance of its ranks
# (benchmarks/run.py rules-series).
_BY_POSITION = 0.98


def scheduled_columns(variable: Variable, clusters: np.ndarray) -> list[int]:
    """`clusters` numbers each row's cluster from 0."""
    if variable.has_metric or not clusters.any():
        return []
    places = positions(clusters)
    return [
        place
        for place, column in enumerate(variable.values.T)
        if np.ptp(column)
        and (_follows_position(column, places) or _on_a_schedule(column, clusters))
    ]


def _follows_position(column: np.ndarray, places: np.ndarray) -> bool:
    ranks = standardised(scipy.stats.rankdata(column))
    # A position that only one cluster reaches would explain its row whatever the value.
    freedom = len(ranks) - places.max() - 1
    return bool(np.sum((ranks - group_means(places, ranks)) ** 2) < (1 - _BY_POSITION) * freedom)


def _on_a_schedule(column: np.ndarray, clusters: np.ndarray) -> bool:
    """Whether all clusters have the same values in any order, or each has most of one list once."""
    codes, sizes = pd.factorize(column)[0], np.bincount(clusters)
    cells, counts = np.unique(clusters * (codes.max() + 1) + codes, return_counts=True)
    if counts.max() == 1:
        return bool(np.median(sizes) > (codes.max() + 1) / 2)
    complete = len(cells) == len(sizes) * (codes.max() + 1)
    return complete and not np.ptp(counts.reshape(len(sizes), -1), axis=0).any()
