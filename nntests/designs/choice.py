"""The one place where a design is chosen."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..inputs.errors import OptionError
from ..resampling.pvalues import fine_pvalue
from ..results.significance import TestResult
from ..temporal.order import Order
from .plans import Design, Independent, Permute, Presumed, Serial

# The level at which the two readings give their verdicts.
_ALPHA = 0.05
# Even faint memory overturns a weaker finding, so that one gets the cautious answer and no error
# (benchmarks/run.py real-tables).
_PLAIN_FINDING = 1e-4

_PLAIN_CASES: dict[Order, tuple[Design, str]] = {
    Order.RANDOM: (Independent(), ""),
    Order.SORTED: (Independent(), "the rows look sorted, and not like a time series"),
    Order.DATED: (Serial(), "the rows are steps in time, and their order is not random"),
    Order.SERIES: (Serial(), "consecutive rows follow each other, as in a time series"),
}

Test = Callable[[Design, np.random.Generator], TestResult]


class AmbiguousOrderError(OptionError):
    """The verdict depends on whether the rows are a time series, and the data cannot say.

    A table that was sorted by something out of sight can have just the values of two unrelated
    series that follow one trend. Only you know which it is: pass `permute=Independent()` or
    `permute=Serial()`, or give the rows their dates. This is a `ValueError`.

    Attributes
    ----------
    pvalues : dict
        The p-value of each reading, under the keys "independent" and "serial".

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> x, y = np.linspace(0, 4, 200) + np.random.default_rng(0).normal(size=(2, 200))
    >>> try:
    ...     nt.independence_test(x, y, rng=0)
    ... except nt.AmbiguousOrderError as error:
    ...     print(error.pvalues["independent"], error.pvalues["serial"] > 0.05)
    0.001 True
    """

    as_series: TestResult  # For a screen, which goes on with it.

    def __init__(self, pvalues: dict[str, float]) -> None:
        super().__init__(
            "The rows are not in random order, and the verdict depends on why. If they are "
            "separate cases in a sorted table, p = {p[independent]:.3g}; pass {independent}. If "
            "they are steps in time, p = {p[serial]:.3g}; pass {serial}, or {time}.",
            p=pvalues,
        )
        self.pvalues = pvalues

    def __reduce__(self) -> tuple:
        return type(self), (self.pvalues,), vars(self)


class Choice(NamedTuple):
    """A design and the reason for it. `run` gives the test under it, which may have run already."""

    design: Design
    reason: str
    run: Callable[[], TestResult]

    def result(self) -> TestResult:
        result = self.run()
        if not self.reason:
            return result
        return replace(result, reason="; ".join(filter(None, [self.reason, result.reason])))


def choose_design(
    permute: Permute, look: Callable[[], Order], test: Test, rng: np.random.Generator
) -> Choice:
    """A stated design stands. Otherwise `look` at the order of the rows.

    Where that is unclear, the `test` runs under both readings, each as it would have run alone.
    """
    if isinstance(permute, Design):
        return Choice(permute, "", lambda: test(permute, rng))
    order = look()
    if order in _PLAIN_CASES:
        design, reason = _PLAIN_CASES[order]
        return Choice(design, reason, lambda: test(design, rng))
    spare = copy.deepcopy(rng)
    exact = test(Independent(), rng)
    unclear = "the rows are not in random order"
    plain = _beyond_its_floor(exact) <= _PLAIN_FINDING
    if exact.pvalue > _ALPHA or (plain and order is Order.FAINT):
        return Choice(Independent(), "", lambda: exact)
    series = test(Serial(), spare)
    if series.pvalue <= _ALPHA:
        reason = f"{unclear}, but the finding holds for a time series too (p = {series.pvalue:.2g})"
        return Choice(Independent(), reason, lambda: exact)
    if permute == Presumed(Independent()):
        return Choice(Independent(), f"{unclear}, and are taken to be sorted", lambda: exact)
    if isinstance(permute, Presumed) or not plain:
        reason = (
            f"{unclear}, so the test asks for more evidence than independent rows would need "
            f"(for those, p = {exact.pvalue:.2g})"
        )
        return Choice(Serial(), reason, lambda: series)
    error = AmbiguousOrderError({"independent": exact.pvalue, "serial": series.pvalue})
    error.as_series = series
    raise error


def is_series(permute: Permute, look: Callable[[], Order]) -> bool:
    """For an interval, which has no verdict to lose: in doubt, it is the wider one."""
    design = permute or _PLAIN_CASES.get(look(), (Serial(),))[0]
    return design == Serial()


def _beyond_its_floor(result: TestResult) -> float:
    if not result.rearranged:
        return result.pvalue
    return fine_pvalue(result.pvalue, result.statistic, result.null_distribution)
