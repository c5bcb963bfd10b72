"""The one place where a design is chosen."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..inputs.errors import OptionError
from ..resampling.pvalues import fine_pvalue
from ..results.notes import Note, Notes
from ..results.significance import USUAL_LEVEL, TestResult
from ..temporal.order import Order
from .plans import Design, Independent, Permute, Presumed, Serial

# Even faint memory overturns a weaker finding, so that one gets the cautious answer and no error
# (benchmarks/run.py real-tables).
_PLAIN_FINDING = 1e-4

SORTED = Note("The rows look sorted, and not like a time series.")
_AS_SERIES = "so they were tested as time series, which asks for more evidence."
DATED = Note(f"The rows have dates and are not in random order, {_AS_SERIES}")
SERIES = Note(f"The rows resemble those before them, {_AS_SERIES}")
HOLDS_EITHER_WAY = Note(
    "The rows are not in random order, but the finding holds for a time series too (p = {p:.2g})."
)
TAKEN_AS_SORTED = Note("The rows are not in random order, and are taken to be sorted.")
TAKEN_AS_SERIES = Note(
    "The rows are not in random order, so the test asks for more evidence than independent rows "
    "would need (for those, p = {p:.2g})."
)

_PLAIN_CASES: dict[Order, tuple[Design, Notes]] = {
    Order.RANDOM: (Independent(), ()),
    Order.SORTED: (Independent(), (SORTED,)),
    Order.DATED: (Serial(), (DATED,)),
    Order.SERIES: (Serial(), (SERIES,)),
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
    """A design and the notes on why. `run` gives the test under it, which may have run already."""

    design: Design
    notes: Notes
    run: Callable[[], TestResult]

    def result(self) -> TestResult:
        result = self.run()
        return replace(result, notes=self.notes + result.notes) if self.notes else result


def choose_design(
    permute: Permute, order: Order | None, test: Test, rng: np.random.Generator
) -> Choice:
    """A stated design stands, and needs no `order`. Otherwise the order of the rows decides.

    Where that is unclear, the `test` runs under both readings, each as it would have run alone.
    """
    if isinstance(permute, Design):
        return Choice(permute, (), lambda: test(permute, rng))
    if order in _PLAIN_CASES:
        design, notes = _PLAIN_CASES[order]
        return Choice(design, notes, lambda: test(design, rng))
    spare = copy.deepcopy(rng)
    exact = test(Independent(), rng)
    plain = _beyond_its_floor(exact) <= _PLAIN_FINDING
    if exact.pvalue > USUAL_LEVEL or (plain and order is Order.FAINT):
        return Choice(Independent(), (), lambda: exact)
    series = test(Serial(), spare)
    if series.pvalue <= USUAL_LEVEL:
        return Choice(Independent(), (HOLDS_EITHER_WAY(p=series.pvalue),), lambda: exact)
    if permute == Presumed(Independent()):
        return Choice(Independent(), (TAKEN_AS_SORTED,), lambda: exact)
    if isinstance(permute, Presumed) or not plain:
        return Choice(Serial(), (TAKEN_AS_SERIES(p=exact.pvalue),), lambda: series)
    error = AmbiguousOrderError({"independent": exact.pvalue, "serial": series.pvalue})
    error.as_series = series
    raise error


def may_be_series(order: Order) -> bool:
    """For an interval, which has no verdict to lose: in doubt, it is the wider one."""
    return order not in (Order.RANDOM, Order.SORTED)


def _beyond_its_floor(result: TestResult) -> float:
    if not result.rearranged:
        return result.pvalue
    return fine_pvalue(result.pvalue, result.statistic, result.null_distribution)
