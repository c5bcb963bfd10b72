"""Uniform mutual information and capacity, as independence statistics."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..estimators.channel import Channel, input_coordinates, output_coordinates
from ..estimators.strength import check_max_variance, strength_k
from ..estimators.weights import Inputs, MaxVariance, category_codes, target_weights
from ..inputs.ties import break_ties
from ..numerics.choice_of_k import K
from ..parallel.threads import run_tasks, serial_blas
from .contract import Capabilities, Component, Prepared, uninformative
from .data import Pair


@dataclass(frozen=True)
class UniformMI:
    """`uniform_mutual_information` as an independence statistic. Its name is "umi".

    It is the mutual information that x and y would have if x were uniform.

    Parameters
    ----------
    k : int, float, "sqrt" or "half", optional
        The number of neighbours. By default it is 5, or half the rows if that is fewer.

    References
    ----------
    W. Gao, S. Kannan, S. Oh and P. Viswanath (2016), "Conditional dependence via Shannon capacity:
    axioms, estimators and applications".

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x, noise = rng.random((2, 100))
    >>> statistic = nt.UniformMI(k=3)
    >>> nt.independence_test(x, 3 * x + noise, statistic=statistic, n_resamples=19, rng=0).pvalue
    0.05
    """

    k: K | None = None

    capabilities: ClassVar[Capabilities] = Capabilities("independence", threads=True, sides="none")

    def prepare(self, data: Pair) -> Prepared:
        def measure(codes: np.ndarray | None, rows: np.ndarray) -> Callable[[Channel], float]:
            weights = target_weights(data.x, codes)[rows]
            return lambda channel: channel.information(weights)

        return _prepare(data, self.k, "uniform MI", measure)


@dataclass(frozen=True)
class Capacity:
    """`capacity` as an independence statistic. Its name is "capacity".

    It is the most mutual information over distributions of x. Unlike the estimate, a test need not
    split the rows into halves.

    Parameters
    ----------
    k : int, float, "sqrt" or "half", optional
        The number of neighbours. By default it is 5, or half the rows if that is fewer.
    max_variance : "observed", float or None, default "observed"
        The limit on the variance of x, as in `capacity`.

    References
    ----------
    W. Gao, S. Kannan, S. Oh and P. Viswanath (2016), "Conditional dependence via Shannon capacity:
    axioms, estimators and applications".

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x, noise = rng.random((2, 100))
    >>> statistic = nt.Capacity(max_variance=None)
    >>> nt.independence_test(x, 3 * x + noise, statistic=statistic, n_resamples=19, rng=0).pvalue
    0.05
    """

    k: K | None = None
    max_variance: MaxVariance = "observed"

    capabilities: ClassVar[Capabilities] = Capabilities("independence", threads=True, sides="none")

    def __post_init__(self) -> None:
        check_max_variance(self.max_variance)

    def prepare(self, data: Pair) -> Prepared:
        def measure(codes: np.ndarray | None, rows: np.ndarray) -> Callable[[Channel], float]:
            inputs = Inputs.of(data.x, codes, self.max_variance, None)
            return lambda channel: channel.information(inputs.best_weights(channel, rows)[rows])

        return _prepare(data, self.k, "capacity", measure)


def _prepare(
    data: Pair,
    k: K | None,
    name: str,
    measure_for: Callable[[np.ndarray | None, np.ndarray], Callable[[Channel], float]],
) -> Prepared:
    if not (data.x.dimension and data.y.dimension):
        return uninformative([Component(name)])
    # Each variable's ties are broken without using the other, which keeps the test exact.
    x = input_coordinates(break_ties(data.x, data.tie_seed).values)
    y = output_coordinates(break_ties(data.y, data.tie_seed + 1).values)
    neighbours = strength_k(k, len(data))
    codes = category_codes(data.x, neighbours, None)
    rows = np.arange(len(data)) if codes is None else np.flatnonzero(codes >= 0)
    fixed, measure = x if codes is None else codes[rows], measure_for(codes, rows)

    def evaluate(batch: np.ndarray) -> np.ndarray:
        def value(permutation: np.ndarray) -> float:
            return measure(Channel(fixed, y[permutation[rows]], neighbours))

        with serial_blas:
            return np.array(list(run_tasks(value, list(batch), "permutations")))

    return Prepared(evaluate, [Component(name)])
