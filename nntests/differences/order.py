"""Whether an interval must allow for a time series, where no design is stated."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..designs.choice import choose_design
from ..designs.plans import Design, Independent, Permute, Serial
from ..designs.samples import order_in_samples, table_order
from ..inputs.variables import numbers
from ..results.notes import Note
from ..results.significance import USUAL_LEVEL, TestResult
from ..temporal.autocorrelation import lag_one
from ..temporal.order import Order
from .contrast import Contrast
from .result import Difference
from .rows import Rows
from .serial import steps_of

# The standard errors of an autocorrelation that count as memory in dated series, and the dates
# that are needed to see it (benchmarks/run.py difference-series).
_FAINT_MEMORY, _FEWEST_STEPS = 0.5, 12

IF_SORTED = Note(
    "Only their order suggests a time series. If they are separate cases in a sorted table, pass "
    "{independent}."
)
IF_SERIES = Note(
    "The rows are not in random order, and were taken to be separate cases. If they are steps in "
    "time, pass {serial}."
)


def under_likeliest_design(
    under: Callable[[Design], Difference], permute: Permute, contrast: Contrast, values: np.ndarray
) -> Difference:
    """The choice is that of the tests, with the claims that the result makes as their verdict."""
    if isinstance(permute, Design):
        return under(permute)
    order = _order(contrast, values)
    if order is Order.RANDOM and _are_two_series(contrast.rows):
        return under(_design_of_series(contrast, values))

    def test(design: Design, _: np.random.Generator) -> TestResult:
        plain, found = _pvalues(under(Independent())), _pvalues(under(design))
        claims = [p for p, as_plain in zip(found, plain, strict=True) if as_plain <= USUAL_LEVEL]
        pvalue = max(claims, default=found[0])
        return TestResult(0, pvalue, np.empty(0), pd.DataFrame(), "", False, 0, rearranged=False)

    design = choose_design(permute, order, test, np.random.default_rng(0)).design
    result = under(design)
    if design == Serial() and order is not Order.DATED:
        return replace(result, notes=(*result.notes, IF_SORTED))
    if design != Serial() and order is Order.UNCLEAR:
        return replace(result, notes=(*result.notes, IF_SERIES))
    return result


def _are_two_series(rows: Rows) -> bool:
    """Whether each group has one row for each of its dates, and they do not take turns."""
    clock = rows.pooled.own_clock()
    if not clock.dated or rows.counts.max() > 1:
        return False
    groups = (clock.times[rows.labels == group] for group in (0, 1))
    if not all(pd.Index(times).is_unique for times in groups):
        return False
    return not pd.Index(clock.times).is_unique or table_order(rows.labels, clock) is None


def _design_of_series(contrast: Contrast, values: np.ndarray) -> Design:
    """Memory that is too faint for the check of order still makes an interval too narrow."""
    steps = steps_of(contrast.rows)
    terms = np.bincount(steps, contrast.weights * contrast.residuals(values[None])[0])
    if len(terms) >= _FEWEST_STEPS and lag_one(terms) * np.sqrt(len(terms)) > _FAINT_MEMORY:
        return Serial()
    return Serial(1) if _FEWEST_STEPS <= len(terms) < len(steps) else Independent()


def _pvalues(result: Difference) -> list[float]:
    return [p for p in (result.pvalue, result.equivalence_pvalue) if p is not None]


def _order(contrast: Contrast, values: np.ndarray) -> Order:
    rows = contrast.rows
    sizes = tuple(np.bincount(rows.labels).tolist())
    if rows.counts.max() > 1 and not rows.pooled.own_clock().dated:
        return Order.RANDOM  # The cells of a table come in any order.
    order = order_in_samples(rows.pooled, sizes)
    if rows.given is None or order is Order.SORTED:
        return order
    residuals = contrast.residuals(values[None])
    return order_in_samples(numbers(residuals.T, rows.pooled.clock), sizes)
