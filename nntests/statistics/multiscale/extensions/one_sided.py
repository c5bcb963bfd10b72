"""The default statistic for a one-sided alternative: the rank correlation of two columns.

For two samples that is Mann and Whitney's statistic, and for matched pairs Wilcoxon's.
"""

import numpy as np
import scipy

from ....inputs.errors import OptionError
from ....inputs.variables import Variable
from ....numerics import features
from ...contract import Prepared
from ...data import Pair, Samples
from ..terms import Terms, in_tasks
from .clusters import cluster_scores
from .strata import aligned, less_means


def check_ordered(alternative: str | None, **variables: Variable) -> None:
    for name, variable in variables.items():
        if len(variable.names) > 1 or variable.categorical[0]:
            found = f"{len(variable.names)} columns" if len(variable.names) > 1 else "categories"
            raise OptionError(
                "{alternative}{side!r} needs one column of numbers or of ordered categories, but "
                "there are {found} in {name}; pass one such column, or leave alternative out.",
                side=alternative,
                found=found,
                name=name,
            )


def trend(data: Samples | Pair, sign: int) -> Prepared:
    """The z-score, times `sign`. It is positive if x is the larger sample, or if y rises with x."""
    strata = np.zeros(len(data)) if data.strata is None else data.strata
    strata = np.unique(strata, return_inverse=True)[1]

    def ranks(variable: Variable) -> np.ndarray:
        return scipy.stats.rankdata(
            aligned(variable, strata)[0] if strata.any() else variable.values[:, 0]
        )

    if isinstance(data, Pair):
        sides = ranks(data.raw_x), ranks(data.raw_y)
    else:
        sides = (data.labels == 0) * 1.0, ranks(data.raw)
    x, y = features.standardised(less_means(np.array(sides), strata))
    x *= sign
    if data.clustering is None:

        def terms(batch: np.ndarray) -> Terms:
            yield "trend", 1, np.einsum("bi,i", y[batch], x) / np.sqrt(len(x))

        return in_tasks(terms, len(x), 2 * len(x))
    scores = cluster_scores(x[None], y[None], data)

    def cluster_terms(batch: np.ndarray) -> Terms:
        yield "trend between clusters", 1, scores(batch)[0, 0]

    return in_tasks(cluster_terms, scores.count, scores.cells)
