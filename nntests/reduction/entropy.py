"""Entropy by the chain rule: each column's own, less its information with the columns before it."""

import numpy as np
from scipy.special import digamma

from ..estimators.entropy import Joined, conditional_entropy, is_small_table
from ..inputs.points import Points
from ..numerics.features import normal_scores, standardised
from ..parallel.threads import run_tasks
from .information import information, without_copies


def entropy(x: Points, given: Points) -> float:
    joined = Joined.of(x, given)
    if not x.dimension or is_small_table(joined.values, joined.tied):
        return conditional_entropy(x, given, None)
    x, given = without_copies(joined, x, given)
    names, units = x.names + given.names, np.append(x.units, given.units)
    both, none = Points(joined.values, joined.categorical, names, units), Points.none(len(x))
    # The most correlated columns come first, whatever their order in the table.
    scores = standardised(normal_scores(x.values.T))
    places = np.argsort(np.argsort(-np.sum((scores @ scores.T) ** 2, axis=1)))
    places = np.append(places, np.full(given.dimension, -1))

    def term(place: int) -> float:
        column = both.columns(places == place)
        shared = information(column, both.columns(places < place)).value
        if column.categorical[0]:
            return max(_of_labels(column.values[:, 0]) - shared, 0)
        return conditional_entropy(column, none, None) - shared

    return float(sum(run_tasks(term, range(x.dimension), "columns", threaded=False)))


def _of_labels(column: np.ndarray) -> float:
    """With digammas for logarithms, which makes up for most of the levels that were not seen."""
    counts = np.unique(column, return_counts=True)[1]
    return float(digamma(len(column)) - counts @ digamma(counts) / len(column))
