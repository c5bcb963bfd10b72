"""Which of two variables is the cause?"""

from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from scipy.special import expit, logit

from ..designs.plans import Independent
from ..inference.missing import propagates
from ..inference.permutation_tests import Seed, independence_test
from ..inputs.checks import check_name
from ..inputs.variables import NanPolicy, paired
from ..numerics.features import standardised
from ..parallel.threads import run_tasks, running, serial_blas
from ..results.base import Result
from ..results.left_out import LeftOut, incomplete, left_out_notes, tally
from ..results.notes import Note, count_of, name_of
from ..results.phrases import UNDEFINED
from .canonical import CanonicalPair, canonical_pair
from .evidence.odds import log_odds
from .irregular import has_filled_values, is_coarse
from .scores import METHODS, score

LEAST_CONFIDENCE = 0.8
_DEPENDENCE_LEVEL = 0.02
_MIRRORS = 12
_STANDARD_ERRORS = 2.0
_OUTLIER = "a value far beyond all the others"

# Each ends the sentence "The direction is undecided, because".
_INDEPENDENT = Note("the variables look independent")
_UNSURE = Note(f"neither direction reaches a confidence of {LEAST_CONFIDENCE}")
_SYMMETRIC = Note("the score is no larger than symmetric data gives")
_FILLED = Note(
    "the variable that the score favours has many rows at one value inside its range, "
    "which makes an effect look like a cause"
)
_COARSE = Note(
    "the variable that the score favours is discrete, floored or capped, "
    "which makes an effect look like a cause"
)


@dataclass(frozen=True, repr=False)
class Direction(Result):
    """The answer of `causal_direction`, and what it rests on.

    Attributes
    ----------
    direction : {"x->y", "y->x", "undecided"}
        The answer.
    score : float
        Positive for x->y, also if undecided. For the default method it is the log of the odds.
    threshold : float
        The size of score that an answer needs: for the default method that of a confidence of 0.8,
        and for the others one that symmetric data would seldom reach.
    dependence_pvalue : float
        The p-value of the default independence test.
    method : str
        The method that gave the score.
    reason : str or None
        Why the direction is undecided, or None if it is not.
    outliers : int
        How many rows were left out, for a value far beyond all the others.
    confidence : float
        The chance that the sign of the score is right, calibrated on simulated pairs. It is 0.5 if
        the variables look independent, or if the score favours one with filled-in values. For a
        method other than the default, it is the default's opinion of that method's answer, and so
        is below 0.5 where the two disagree.
    names : tuple of str
        The names of the columns x and y, which `plot` shows. They are "x" and "y" for arrays.
    n : int
        The rows that were used, which leaves out the `outliers`.
    left_out : dict
        How many other rows there were, by the reason for which they were not used.

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> answer = nt.causal_direction(rng.normal(size=100), rng.normal(size=100))
    >>> answer.direction, answer.confidence, answer.reason
    ('undecided', 0.5, 'the variables look independent')
    """

    direction: Literal["x->y", "y->x", "undecided"]
    score: float
    threshold: float
    dependence_pvalue: float
    method: str
    reason: str | None = None
    outliers: int = 0
    confidence: float = 0.5
    names: tuple[str, str] = field(default=("x", "y"), compare=False)
    _: KW_ONLY
    n: int = 0
    left_out: LeftOut = field(default_factory=dict, compare=False)

    @classmethod
    def undefined(cls) -> Self:
        nan = np.nan
        return cls("undecided", nan, nan, nan, "missing values", "values are missing", 0, nan)

    def _sentences(self) -> list[str | Note]:
        if np.isnan(self.score):
            return [UNDEFINED]
        (x, y), rows = self.names, count_of(self.n, "row")
        if self.reason:
            undecided = f"The direction between {x} and {y} is undecided, in {rows}, because"
            return [f"{undecided} {self.reason}.", *left_out_notes(self.left_out)]
        cause, effect = (x, y) if self.direction == "x->y" else (y, x)
        confidence = f"{self.confidence:.2f}" if self.confidence < 0.99 else "above 0.99"
        by = "" if self.method == "auto" else f" by the method {self.method!r},"
        return [
            f"The data suggests that {cause} causes {effect},{by} in {rows} "
            f"(confidence {confidence}).",
            "This is a guess, which assumes that one does cause the other. The confidence is "
            "calibrated on simulated pairs, and is too high on real ones.",
            *left_out_notes(self.left_out),
        ]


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

    This assumes that one does cause the other, with no strong common cause, selection or feedback.
    The default fits several models of cause and noise in each direction, and weighs how well they
    fit. It names a direction if its `confidence` is above 0.8. That confidence is calibrated on
    simulated pairs. It is too high on real ones, where one named direction in three is wrong.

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
        The `direction`, its `confidence` and `score`, and the `reason` if it is undecided.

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
    >>> answer = nt.causal_direction(x, x**2 + rng.normal(0, 0.5, 300))
    >>> answer.direction, answer.confidence > 0.95
    ('x->y', True)
    """
    check_method(method)
    first, second = paired(nan_policy, x=x, y=y)
    pair = canonical_pair(first, second)
    names = name_of(first.names, 0, "x"), name_of(second.names, 0, "y")
    if names[0] == names[1]:
        names = "x", "y"
    answer = partial(
        Direction,
        outliers=pair.outliers,
        names=names,
        n=len(first) - pair.outliers,
        left_out=tally(incomplete(first), {_OUTLIER: pair.outliers}),
    )
    generator = np.random.default_rng(rng)
    with running(n_jobs, progress), serial_blas:
        if pair.problem:
            pvalue = _dependence(pair.untied, generator)
            return answer("undecided", 0.0, np.inf, pvalue, method, pair.problem)
        odds = log_odds(pair.recorded, pair.untied)
        if method == "auto":
            value, threshold = odds, float(logit(LEAST_CONFIDENCE))
            reason = None if abs(value) > threshold else _UNSURE
        else:
            value, threshold, reason = _single_score(pair, method, generator)
        pvalue = _dependence(pair.untied, generator)
    confidence = float(expit(np.sign(value) * odds))
    if pvalue > _DEPENDENCE_LEVEL:
        reason, confidence = _INDEPENDENT, 0.5
    elif has_filled_values(pair.recorded[int(value < 0)]):
        reason, confidence = _FILLED, 0.5
    value *= pair.sign
    figures = value, threshold, pvalue, method
    if reason:
        return answer("undecided", *figures, str(reason), confidence=confidence)
    return answer("x->y" if value > 0 else "y->x", *figures, confidence=confidence)


def _single_score(
    pair: CanonicalPair, method: str, rng: np.random.Generator
) -> tuple[float, float, Note | None]:
    """A named method's score, its threshold, and any reason to distrust it."""
    # With x and y swapped in random rows, and alike in sign, neither can be the cause.
    aligned = pair.untied * [[1], [np.sign(pair.untied[0] @ pair.untied[1]) or 1]]
    swaps = list(rng.random((_MIRRORS, aligned.shape[1])) < 0.5)

    def mirrored(swap: np.ndarray) -> float:
        return score(standardised(np.where(swap, aligned, aligned[::-1])), method)

    value = score(pair.untied, method)
    chance = np.array(list(run_tasks(mirrored, swaps, "symmetric copies")))
    threshold = _STANDARD_ERRORS * float(np.sqrt(np.mean(chance**2)))
    if abs(value) <= threshold:
        return value, threshold, _SYMMETRIC
    return value, threshold, _COARSE if is_coarse(pair.recorded[int(value < 0)]) else None


def check_method(method: str) -> None:
    check_name("method", method, ["auto", *METHODS])


def _dependence(pair: np.ndarray, rng: Seed) -> float:
    """The rows have been shuffled."""
    return independence_test(
        pair[0], pair[1], permute=Independent(), n_resamples=499, rng=rng
    ).pvalue
