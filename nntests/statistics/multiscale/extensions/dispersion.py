"""Under a metric: does a row's distance from the centre depend on its sample, or on its partner?

This is the question of Anderson's (2006) test of dispersions. Coordinates answer it poorly: the
distance is spread over all their axes, and over those that they leave out.
"""

import numpy as np

from ....inputs.variables import Variable
from ....numerics import features
from ....numerics.metric_space import Embedded
from ....parallel.threads import serial_blas
from ...contract import Prepared
from ...data import Pair, Samples
from .strata import less_means, on_curves

# Of the other components' weight.
_SHARE = 0.15
_MOST_AXES = 3


def dispersion(data: Samples | Pair, weight: float) -> list[Prepared]:
    """Beside components of that total `weight`; one for each variable that has a metric."""
    variables, parts = data.variables, []
    measured = [place for place in (0, 1) if variables[place].has_metric]
    strata = np.zeros(len(data)) if data.strata is None else data.strata
    strata = np.unique(strata, return_inverse=True)[1]
    # Axes of equal variance would otherwise follow the rows' positions.
    order = np.random.default_rng(data.tie_seed).permutation(len(data))
    most = _MOST_AXES if isinstance(data, Pair) else features.MOST_LEVELS
    for place in measured:
        sides = [_remoteness(variables[place]), _summary(variables[1 - place], order, most)]
        first, second = (less_means(side, strata)[None] for side in sides[:: 1 - 2 * place])
        where = (
            f"in dispersion of {data.names[place]}" if isinstance(data, Pair) else "in dispersion"
        )
        parts.append(on_curves(first, second, where, _SHARE * weight / len(measured)))
    return parts


def _remoteness(variable: Variable) -> np.ndarray:
    assert isinstance(variable, Embedded)
    return features.normal_scores(variable.remoteness[None])


def _summary(variable: Variable, order: np.ndarray, most: int) -> np.ndarray:
    """(function, row): the main directions of the rows, and any distance from the centre."""
    columns = features.numeric_columns(variable.values[order], variable.categorical)
    with serial_blas:
        scores = features.standardised(features.normal_scores(columns))
        axes = features.principal_components(scores, most)[:, np.argsort(order)]
    return np.vstack([axes, _remoteness(variable)]) if variable.has_metric else axes
