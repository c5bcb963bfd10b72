"""Which of two variables is the cause?"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from ..display import Shown, fields_table
from ..inference.missing import propagates
from ..inference.permutation_tests import Seed, independence_test
from ..inputs.checks import check_name
from ..inputs.points import locate
from ..inputs.ties import dequantise, rows_without_copies, tied_columns
from ..inputs.variables import NanPolicy, Variable, paired
from ..numerics.features import standardised
from ..parallel.threads import run_tasks, running, serial_blas
from .irregular import find_outliers, is_coarse
from .scores import METHODS, score

_FEWEST_ROWS, _MOST_ROWS = 10, 20_000
_DEPENDENCE_LEVEL = 0.02
_MIRRORS = 12
_STANDARD_ERRORS = 2.0
_WILDEST = 30
_COARSE = (
    "the variable that the score favours is discrete, floored or capped, "
    "which makes an effect look like a cause"
)


@dataclass(frozen=True)
class Direction(Shown):
    """The answer of `causal_direction`, and what it rests on.

    Attributes
    ----------
    direction : {"x->y", "y->x", "undecided"}
        The answer.
    score : float
        Positive for x->y, also if undecided. Its scale depends on the method.
    threshold : float
        The size of score that symmetric data would seldom reach.
    dependence_pvalue : float
        The p-value of the default independence test.
    method : str
        The method that gave the score.
    reason : str or None
        Why the direction is undecided, or None if it is not.
    outliers : int
        How many rows were left out, for a value far beyond all the others.

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> answer = nt.causal_direction(rng.normal(size=100), rng.normal(size=100))
    >>> answer.direction, answer.reason
    ('undecided', 'the variables look independent')
    """

    direction: Literal["x->y", "y->x", "undecided"]
    score: float
    threshold: float
    dependence_pvalue: float
    method: str
    reason: str | None = None
    outliers: int = 0

    @classmethod
    def undefined(cls) -> Self:
        return cls("undecided", np.nan, np.nan, np.nan, "missing values", "values are missing")

    def _tables(self) -> list[pd.DataFrame]:
        # A cell of a table would cut the sentence short.
        figures = fields_table(self, *(name for name in vars(self) if name != "reason"))
        return [figures, pd.DataFrame(columns=[f"reason: {self.reason}"])][: 1 + bool(self.reason)]


class CanonicalPair(NamedTuple):
    """(2, row) values that units and the order of rows and arguments do not affect.

    `untied` is `recorded` with its ties spread. The `sign` is 1 if x comes first and -1 if y does.
    It is 0 if there is nothing to score, and then `problem` says why.
    """

    untied: np.ndarray
    recorded: np.ndarray
    sign: int
    outliers: int
    problem: str | None


@propagates(Direction.undefined)
def causal_direction(
    x: Any,
    y: Any,
    *,
    method: str = "auto",
    rng: Seed = 0,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Direction:
    """Guess from their joint distribution alone whether x causes y or y causes x.

    This assumes that one does cause the other, with no strong common cause, selection or feedback,
    and that the effect is a smooth function of the cause plus independent noise of varying size.
    On real pairs about one guess in four is wrong. A discrete, floored or capped variable is never
    named as the cause, because it scores as one even when it is the effect.

    Parameters
    ----------
    x, y : array_like
        One numeric column each, with paired rows.
    method : str, default "auto"
        "auto", "lsnm" (location-scale noise), "anm" (additive noise), "reci", "igci", or a score of
        Gao et al.: "umi", "capacity" or "entropy".
    rng : int, SeedSequence, Generator or None, default 0
        Seeds the checks for dependence and symmetry; the score never depends on it. None draws a
        fresh seed.
    nan_policy : {"raise", "omit", "propagate"}, default "raise"
        Whether missing values raise an error, drop their rows, or give a NaN result.
    n_jobs : int, optional
        The number of threads; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    Direction
        The `direction`, its `score`, and the `reason` if it is undecided.

    References
    ----------
    Blöbaum et al. (2018), for "reci"; Daniušis et al. (2010), for "igci".

    W. Gao, S. Kannan, S. Oh and P. Viswanath (2016), "Conditional dependence via Shannon capacity:
    axioms, estimators and applications".

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=300)
    >>> nt.causal_direction(x, x**2 + rng.normal(0, 0.5, 300)).direction
    'x->y'
    """
    check_method(method)
    pair, recorded, sign, outliers, reason = canonical_pair(*paired(nan_policy, x=x, y=y))
    if reason:
        return Direction("undecided", 0.0, np.inf, _dependence(pair, 0), method, reason, outliers)
    generator = np.random.default_rng(rng)
    # With x and y swapped in random rows, and alike in sign, neither can be the cause.
    aligned = pair * [[1], [np.sign(pair[0] @ pair[1]) or 1]]
    swaps = list(generator.random((_MIRRORS, pair.shape[1])) < 0.5)

    def mirrored(swap: np.ndarray) -> float:
        return score(standardised(np.where(swap, aligned, aligned[::-1])), method)

    with running(n_jobs, progress), serial_blas:
        value, pvalue = score(pair, method), _dependence(pair, generator)
        chance = np.array(list(run_tasks(mirrored, swaps, "symmetric copies")))
    threshold = _STANDARD_ERRORS * float(np.sqrt(np.mean(chance**2)))
    if pvalue > _DEPENDENCE_LEVEL:
        reason = "the variables look independent"
    elif abs(value) <= threshold:
        reason = "the score is no larger than symmetric data gives"
    elif is_coarse(recorded[int(value < 0)]):
        reason = _COARSE
    figures = sign * value, threshold, pvalue, method, reason, outliers
    return Direction("undecided" if reason else "x->y" if sign * value > 0 else "y->x", *figures)


def check_method(method: str) -> None:
    check_name("method", method, ["auto", *METHODS])


def _dependence(pair: np.ndarray, rng: Seed) -> float:
    return independence_test(pair[0], pair[1], n_resamples=499, rng=rng).pvalue


def canonical_pair(x: Variable, y: Variable) -> CanonicalPair:
    for name, variable in (("x", x), ("y", y)):
        if variable.values.shape[1] > 1:
            raise ValueError(f"{name} must have one column, not {variable.values.shape[1]}.")
        if variable.categorical[0] and variable.values.max() > 1:
            raise TypeError(f"{name} holds categories, which have no order; it must be numeric.")
    wild = find_outliers(x.values[:, 0]) | find_outliers(y.values[:, 0])
    sides = [locate(variable.rows(~wild), scale=True).values.T for variable in (x, y)]
    if not all(len(side) for side in sides):
        zeros = np.zeros((2, len(x)))
        return CanonicalPair(zeros, zeros, 0, int(wild.sum()), "a variable is constant")
    pair = standardised(np.clip(np.vstack(sides), -_WILDEST, _WILDEST))
    pair *= np.where(np.mean(pair**3, axis=1, keepdims=True) < -1e-6, -1, 1)
    lean = np.mean(
        pair[0] ** 2 * pair[1] - pair[0] * pair[1] ** 2 + np.abs(pair[0]) - np.abs(pair[1])
    )
    sign = int(np.sign(lean)) * bool(abs(lean) > 1e-10)
    rows = (pair[::-1] if sign < 0 else pair).T
    rows = rows[rows_without_copies(rows, np.zeros(2, dtype=bool))]
    # A fixed shuffle of the sorted rows: the same for any order, and free of any trend.
    shuffle = np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]
    rows = rows[np.lexsort(rows.T)[shuffle]]
    pair = standardised(dequantise(rows, tied_columns(rows), 1.0).T)
    problem = None if sign else "swapping the variables leaves the data the same"
    if len(rows) < _FEWEST_ROWS:
        sign, problem = 0, f"there are fewer than {_FEWEST_ROWS} distinct rows"
    return CanonicalPair(pair, rows.T, sign, int(wild.sum()), problem)
