"""Causal strength: what the channel from x to y can carry, however x happened to be sampled."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..estimators.strength import StrengthRows, check_max_variance
from ..estimators.weights import Grid, Inputs, MaxVariance, target_weights
from ..inference.distributions.kinds import is_discrete, is_family
from ..inference.missing import propagates
from ..inputs.checks import check_shares
from ..inputs.points import locate
from ..inputs.variables import NanPolicy, Variable, paired
from ..numerics.choice_of_k import K
from ..parallel.threads import run_tasks, running, serial_blas
from ..results.base import Result
from ..results.left_out import LeftOut, incomplete, left_out_notes
from ..results.notes import Note, count_of
from ..results.phrases import UNDEFINED, interval_of, title_of
from ..results.significance import ConfidenceInterval
from ..statistics.lookup import stands_for
from ..statistics.strength import Capacity, UniformMI

_HALF_SAMPLES = 12
# For a bias that falls as the root of n.
_DRIFTS_TO_COME = 1 / (np.sqrt(2) - 1)
# Choosing the weights adds this much noise, and misses this share over the root of their rows.
_WEIGHT_NOISE, _MISSED = 1.4, 1.75

_UNIFORM, _TARGET, _CAPACITY = (
    "uniform mutual information",
    "targeted mutual information",
    "capacity",
)
_INPUTS = {
    _UNIFORM: "were spread evenly",
    _TARGET: "had the target distribution",
    _CAPACITY: "had the most informative distribution that is allowed",
}

Measure = Callable[[StrengthRows, np.ndarray], tuple[float, np.ndarray]]


@dataclass(frozen=True, eq=False, repr=False)
class Strength(Result):
    """A causal strength, and the weights on the rows that give it. `float()` gives its value.

    Attributes
    ----------
    value : float
        The estimate, in nats.
    weights : ndarray
        For each complete row, the chosen density of x over the observed one. Their mean is one,
        but for the rounding of a `weight_grid`. Far outliers and categories with at most k rows
        get zero.
    confidence_interval : ConfidenceInterval or None
        `(low, high)`, if a `confidence_level` was given.
    x : DataFrame
        The rows of x that the weights belong to.
    left_out : dict
        How many rows were not used, by the reason. `n` counts the others.
    measure : str
        "uniform mutual information", "targeted mutual information" or "capacity".
    names : tuple of str
        What the printed form calls x and y.
    confidence_level : float or None
        Of the interval.

    Examples
    --------
    A rare category gets the weight that makes it as common as the other.

    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x = np.repeat(["control", "treated"], [160, 40])
    >>> strength = nt.uniform_mutual_information(x, rng.normal(10 * (x == "treated")))
    >>> round(float(strength), 1), strength.weights[[0, -1]].round(3)
    (0.7, array([0.625, 2.5  ]))
    """

    value: float
    weights: np.ndarray
    confidence_interval: ConfidenceInterval | None = None
    x: pd.DataFrame = field(default_factory=pd.DataFrame)
    _: KW_ONLY
    left_out: LeftOut = field(default_factory=dict)
    measure: str = _UNIFORM
    names: tuple[str, str] = ("x", "y")
    confidence_level: float | None = None

    _bulky: ClassVar[tuple[str, ...]] = ("weights", "x")
    _derived: ClassVar[tuple[str, ...]] = ("n",)

    @property
    def n(self) -> int:
        """The rows that were used."""
        return len(self.weights)

    def __float__(self) -> float:
        return self.value

    def _sentences(self) -> list[str | Note]:
        if not self.n:
            return [UNDEFINED]
        (x, y), size = self.names, f"{self.value:.3f} nats"
        if self.confidence_interval and self.confidence_level:
            size += f" ({interval_of(self.confidence_interval, self.confidence_level, '.3f')})"
        sentences: list[str | Note] = [
            f"The {self.measure} from {x} to {y} is {size}, in {count_of(self.n, 'row')}.",
            f"It estimates what {y} would tell about {x} if {x} {_INPUTS[self.measure]}. Zero is "
            "nothing, and 0.69 is the answer to one question of yes or no.",
        ]
        if unweighted := int(np.sum(self.weights == 0)):
            sentences.append(f"That distribution gives no weight to {count_of(unweighted, 'row')}.")
        return [*sentences, *left_out_notes(self.left_out)]

    @classmethod
    def undefined(cls) -> Self:
        return cls(np.nan, np.empty(0))


@stands_for(UniformMI)
@propagates(Strength.undefined)
def uniform_mutual_information(
    x: Any,
    y: Any,
    *,
    k: K | None = None,
    target: Any = None,
    discrete: bool | None = None,
    confidence_level: float | None = None,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Strength:
    """Estimate the mutual information that x and y would have if x were uniform on its range.

    These are eqs. 14 to 20 of Gao et al., and eq. 108 with a `target`.

    Parameters
    ----------
    x : array_like or table
        The cause: categories, or up to five numeric columns.
    y : array_like or table
        The effect, with any number of columns.
    k : int, float, "sqrt" or "half", optional
        The number of neighbours. By default it is 5, or half the rows if that is fewer.
    target : SciPy distribution, callable or dict, optional
        A distribution for x in place of the uniform one: a SciPy distribution, a function that
        gives the density at an array of x's values, or a mapping from category to probability.
    discrete : bool, optional
        Whether x's values are categories; by default, if it has at most 12.
    confidence_level : float, optional
        Adds an interval, from the spread and the drift of half-samples.
    nan_policy : {"raise", "omit", "propagate"}, default "raise"
        Whether missing values raise an error, drop their rows, or give a NaN result.
    n_jobs : int, optional
        The number of threads; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    Strength
        The `value` in nats, the `weights` of the rows, and any `confidence_interval`.

    References
    ----------
    W. Gao, S. Kannan, S. Oh and P. Viswanath (2016), "Conditional dependence via Shannon capacity:
    axioms, estimators and applications".

    Examples
    --------
    y responds only to large x, which are rare, so plain mutual information understates the link.

    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x = rng.beta(1, 3, 1000)
    >>> y = 4 * np.maximum(x - 0.5, 0) + rng.normal(0, 0.1, 1000)
    >>> round(nt.mutual_information(x, y), 1), round(nt.uniform_mutual_information(x, y).value, 1)
    (0.4, 1.0)
    """
    cause, effect = paired(nan_policy, x=x, y=y)
    wanted = np.ones(len(cause)) if target is None else _target_at_rows(target, cause)

    def measure(link: StrengthRows, rows: np.ndarray) -> tuple[float, np.ndarray]:
        if target is not None and link.codes is not None and wanted[rows][link.codes < 0].any():
            raise ValueError(f"target gives weight to a category with at most k={link.k} rows.")
        weights = target_weights(link.points, link.codes, wanted[rows])
        return link.channel().information(weights[link.rows]), weights

    with running(n_jobs, progress):
        name = _UNIFORM if target is None else _TARGET
        return _strength(name, measure, cause, effect, k, discrete, confidence_level)


@stands_for(Capacity)
@propagates(Strength.undefined)
def capacity(
    x: Any,
    y: Any,
    *,
    k: K | None = None,
    max_variance: MaxVariance = "observed",
    weight_grid: Grid | None = None,
    discrete: bool | None = None,
    confidence_level: float | None = None,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Strength:
    """Estimate the most mutual information that any distribution of x could give with y.

    This is section 3.2 of Gao et al., with weights that vary smoothly with x. Each half of the
    rows is scored with weights that were chosen on the other half.

    Parameters
    ----------
    x : array_like or table
        The cause: categories, or up to five numeric columns.
    y : array_like or table
        The effect, with any number of columns.
    k : int, float, "sqrt" or "half", optional
        The number of neighbours. By default it is 5, or half the rows if that is fewer.
    max_variance : "observed", float or None, default "observed"
        Limits the variance of x: to that observed, to a number in x's squared units, or not at all
        if None. "observed" does not limit a discrete x.
    weight_grid : tuple, optional
        For a discrete x, `(low, high, step)` restricts the weights to the paper's quantised values.
    discrete : bool, optional
        Whether x's values are categories; by default, if it has at most 12.
    confidence_level : float, optional
        Adds an interval, from the spread and the drift of half-samples.
    nan_policy : {"raise", "omit", "propagate"}, default "raise"
        Whether missing values raise an error, drop their rows, or give a NaN result.
    n_jobs : int, optional
        The number of threads; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    Strength
        The `value` in nats, the `weights` of the rows, and any `confidence_interval`.

    References
    ----------
    W. Gao, S. Kannan, S. Oh and P. Viswanath (2016), "Conditional dependence via Shannon capacity:
    axioms, estimators and applications".

    Examples
    --------
    y reveals a switch that is seldom on. The switch could carry log 2 = 0.69 nats.

    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x = rng.random(1000) < 0.1
    >>> round(nt.capacity(x, rng.normal(10 * x)).value, 1)
    0.7
    """
    check_max_variance(max_variance)
    if weight_grid is not None:
        valid = np.shape(weight_grid) == (3,) and 0 <= weight_grid[0] <= 1 <= weight_grid[1]
        if not valid or not 0 < weight_grid[2] <= 1:
            raise ValueError(
                "weight_grid must be (low, high, step), with 0 <= low <= 1 <= high and "
                f"0 < step <= 1, not {weight_grid!r}."
            )
    cause, effect = paired(nan_policy, x=x, y=y)

    def measure(link: StrengthRows, rows: np.ndarray) -> tuple[float, np.ndarray]:
        return link.capacity(Inputs.of(link.points, link.codes, max_variance, weight_grid))

    with running(n_jobs, progress):
        return _strength(_CAPACITY, measure, cause, effect, k, discrete, confidence_level)


def _strength(
    name: str,
    measure: Measure,
    x: Variable,
    y: Variable,
    k: K | None,
    discrete: bool | None,
    confidence_level: float | None,
) -> Strength:
    if confidence_level is not None:
        check_shares(confidence_level=confidence_level)
    cause, effect = locate(x, scale=True), locate(y, scale=True)

    def result(value: float, weights: np.ndarray, ends: tuple[float, float] = (0, 0)) -> Strength:
        return Strength(
            value,
            weights,
            None if confidence_level is None else ConfidenceInterval(*ends),
            x.frame(),
            left_out=incomplete(x),
            measure=name,
            names=(title_of(x.names, "x"), title_of(y.names, "y")),
            confidence_level=confidence_level,
        )

    if not (cause.dimension and effect.dimension):
        return result(0.0, np.ones(len(x)))
    link = StrengthRows.of(cause, effect, k, discrete)

    def on_half(part: np.ndarray) -> float:
        rows = link.rows[part]
        codes = None if link.codes is None else link.codes[rows]
        return measure(StrengthRows(cause.rows(rows), effect.rows(rows), link.k, codes), rows)[0]

    with serial_blas:
        value, weights = measure(link, np.arange(len(x)))
        if confidence_level is None:
            return result(value, weights)
        rng = np.random.default_rng(1)
        halves = [half for _ in range(_HALF_SAMPLES) for half in link.halves(rng, matched=False)]
        first, second = np.reshape(list(run_tasks(on_half, halves, "half-samples")), (-1, 2)).T
    # Two halves are independent, and each has twice the variance of the whole.
    error = np.sqrt(np.mean((first - second) ** 2) / 4)
    reach = float(error * stdtrit(_HALF_SAMPLES, (1 + confidence_level) / 2))
    # The drift from half the rows to all of them shows the bias that is left, and its sign.
    drift = float(_DRIFTS_TO_COME * (value - np.mean([first, second])))
    missed = 0.0
    if name == _CAPACITY:
        # The best inputs may lie where x has few rows, and no half of them can show what is missed.
        effective_rows = np.sum(weights) ** 2 / np.sum(weights**2)
        reach *= _WEIGHT_NOISE
        missed = float(_MISSED * max(value, 0) / np.sqrt(effective_rows))
    ends = value + min(drift, 0) - reach, value + max(drift, 0) + reach + missed
    return result(value, weights, ends)


def _target_at_rows(target: Any, x: Variable) -> np.ndarray:
    values = x.values[:, 0] if x.values.shape[1] == 1 else x.values
    if isinstance(target, Mapping | pd.Series):
        if values.ndim > 1:
            raise ValueError("A target given by category needs an x of one column.")
        shares = pd.Series(dict(target), dtype=float)
        labels = pd.Series(x.labels(0))
        absent = shares.index[(shares > 0) & ~shares.index.isin(labels)]
        if len(absent):
            raise ValueError(f"target gives weight to {absent.tolist()[0]!r}, which x never takes.")
        wanted = labels.map(shares).fillna(0).to_numpy(dtype=float)
    else:
        if is_family(target):
            raise TypeError(
                "target is a family, not one distribution; call it with its parameters, as in "
                "scipy.stats.norm(0, 1)."
            )
        continuous = hasattr(target, "pdf") and not is_discrete(target)
        density = getattr(target, "pdf" if continuous else "pmf", target)
        if not callable(density) or x.categorical.any():
            raise TypeError(
                "target must map categories to probabilities or, for a numeric x, be a SciPy "
                f"distribution or a density function, not {type(target).__name__}."
            )
        wanted = np.asarray(density(values.copy()), dtype=float)
    if (
        wanted.shape != (len(x),)
        or not (np.isfinite(wanted) & (wanted >= 0)).all()
        or not wanted.any()
    ):
        raise ValueError("target must give each row a finite density of 0 or more, and not all 0.")
    return wanted
