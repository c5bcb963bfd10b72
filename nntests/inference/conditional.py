"""Tests with `given`: exact within strata where the confounders allow it, else by regression."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from ..conditioning.learning.learners import check_learner
from ..conditioning.overlap import check_overlap, no_overlap
from ..conditioning.regression import Regression
from ..conditioning.strata import discrete_strata, standardised_within
from ..conditioning.summary import columns_of, residuals_within, share_explained, summarised
from ..designs.choice import choose_design
from ..designs.plans import Clusters, Design, Serial, Within, movable_rows
from ..designs.samples import order_in_samples
from ..inputs.errors import OptionError
from ..inputs.groups import LinedUp, group_codes
from ..inputs.ties import has_few_levels
from ..inputs.variables import Variable, numbers
from ..resampling.pvalues import FINEST_PVALUE, extrapolated, null_tail
from ..results.left_out import MISSING_ID, LeftOut, incomplete, tally
from ..results.significance import TestResult
from ..statistics.alternatives import SIGNS
from ..statistics.contract import capabilities
from ..statistics.data import category, sample_labels
from ..statistics.multiscale.extensions.one_sided import check_ordered
from ..temporal.contrasts import stretches_of
from ..temporal.fixed import is_fixed, tells_time
from ..temporal.order import Order, order_of_variables
from .procedure import Procedure

_SERIAL = Order.DATED, Order.SERIES


class CannotAdjustError(OptionError):
    """The confounders need a regression, for which the statistic has no valid test."""


class _Rows(NamedTuple):
    """The rows that a design keeps, with their strata, or with how they are related."""

    kept: np.ndarray
    left_out: LeftOut
    strata: np.ndarray | None = None
    related: np.ndarray | Serial | None = None


class _Outcome(NamedTuple):
    """A result, with each variable's residuals and the share of it that is explained."""

    result: TestResult
    x: np.ndarray
    y: np.ndarray
    explained: tuple[float, float]


@dataclass(frozen=True)
class Conditional:
    """A procedure that can hold confounders fixed, and can `extrapolate` small p-values."""

    procedure: Procedure
    learner: Any = None
    extrapolate: bool = False

    @classmethod
    def checked(
        cls, procedure: Procedure, given: Any, learner: Any, extrapolate: bool = False
    ) -> Self:
        if learner is not None:
            check_learner(learner)
            if given is None:
                raise ValueError("learner adjusts for confounders; pass them as given=.")
        return cls(procedure, learner, extrapolate)

    def relate(self, variables: list[Variable], rng: np.random.Generator) -> TestResult:
        """`variables` are x, y and perhaps the confounders."""
        x, y, *rest = variables
        self._check(x=x, y=y)
        labelled = next((v for v in variables if v.origins and v.origins[0].labelled), x)
        given = rest[0] if rest else category(np.zeros(len(x)))
        if not _varies(given):
            result = self.procedure.relate(x, y, rng, labelled)
            return self._beyond_the_floor(result, x, y, labelled)
        rows = self._rows(labelled)
        x, y, given = (variable.rows(rows.kept) for variable in (x, y, given))
        # One order for both ways of asking gives both the same p-value.
        swap = self._adjusts and _sort_key(y) < _sort_key(x)
        first, second = (y, x) if swap else (x, y)
        strata = discrete_strata(given, rows.strata)
        fit = cache(lambda: self._regression(first, second, given, strata, rows))
        raw_order = cache(lambda: order_of_variables(first, second))

        def look() -> Order:
            """Only the residuals are judged, as the confounders may explain the order."""
            order = order_of_variables(*_residuals(first, second, strata, fit))
            # A regression on the time can follow a series so closely that no sign of it is left.
            if order not in _SERIAL and _without_time(given) is not given:
                order = raw_order() if raw_order() in _SERIAL else order
            return _unless_sorted(order, raw_order)

        def test(design: Design, rng: np.random.Generator) -> TestResult:
            if strata is None or isinstance(design, Serial | Clusters):
                fitted = self._under(design, fit, first, second, given)
                outcome = self._by_regression(
                    fitted, "conditional independence", self._sign, design
                )
            else:
                result = self._relate_within(first, second, given, strata, rng)
                outcome = _within(result, design, first, second, strata)
            return summarised(*(_swapped(outcome) if swap else outcome), x=x, y=y)

        return _without(rows, choose_design(self.procedure.permute, look, test, rng).result())

    def compare(
        self,
        pooled: Variable,
        sizes: tuple[int, ...],
        given: Variable | None,
        rng: np.random.Generator,
        question: str = "two-sample",
    ) -> TestResult:
        """Samples differ beyond the confounders if the rows depend on their labels, given those."""
        self._check(**{"the samples": pooled})
        if given is None or not _varies(given):
            return self.procedure.compare(pooled, sizes, rng, question)
        rows, question = self._rows(pooled, sample_labels(sizes)), f"conditional {question}"
        labels = sample_labels(sizes)[rows.kept]
        sizes = tuple(np.bincount(labels, minlength=len(sizes)).tolist())
        pooled, given, sample = pooled.rows(rows.kept), given.rows(rows.kept), category(labels)
        strata = discrete_strata(given, rows.strata)
        sample = replace(sample, clock=pooled.clock)
        fit = cache(lambda: self._regression(sample, pooled, given, strata, rows))

        def look() -> Order:
            order = order_in_samples(_residuals(sample, pooled, strata, fit)[1], sizes)
            return _unless_sorted(order, lambda: order_in_samples(pooled, sizes))

        def test(design: Design, rng: np.random.Generator) -> TestResult:
            if strata is None or isinstance(design, Serial | Clusters):
                fitted = self._under(design, fit, sample, pooled, given)
                check_overlap(columns_of(sample), fitted.x, fitted.z)
                # The regression's x marks the larger sample, or the first of two that are as large.
                sign = self._sign if sizes[0] >= sizes[1] else -self._sign
                outcome = self._by_regression(fitted, question, sign, design)
            else:
                if not residuals_within(sample, strata).round(9).any():
                    raise no_overlap()
                within = replace(self.procedure, permute=Within(LinedUp(strata)))
                result = within.compare(pooled, sizes, rng, question)
                outcome = _within(result, design, sample, pooled, strata)
            result = summarised(*outcome, sample=sample, values=pooled)
            assert result.residuals is not None
            return replace(result, residuals=result.residuals.assign(sample=labels))

        return _without(rows, choose_design(self.procedure.permute, look, test, rng).result())

    @property
    def _adjusts(self) -> bool:
        return capabilities(self.procedure.statistic).confounders

    @property
    def _sign(self) -> int:
        """The side of the trend that the test of covariances asks about, or 0 for any link."""
        return SIGNS[getattr(self.procedure.statistic, "alternative", None)] * self._adjusts

    def _check(self, **variables: Variable) -> None:
        if self._sign:
            check_ordered("greater" if self._sign > 0 else "less", **variables)

    def _rows(self, data: Variable, labels: np.ndarray | None = None) -> _Rows:
        """Dated rows come in order of time, within the samples that `labels` number."""
        design = self.procedure.permute
        if not isinstance(design, Within | Clusters):
            kept = data.own_clock().order
            if labels is not None:
                kept = np.concatenate(stretches_of(labels, data.own_clock()))
            return _Rows(kept, incomplete(data))
        ((name, ids),) = vars(design).items()
        codes = group_codes(name, ids, data.origins, self.procedure.nan_policy)
        kept, left_out = np.flatnonzero(codes >= 0), {MISSING_ID: int(np.sum(codes < 0))}
        if isinstance(design, Within):  # A row that is alone is fitted exactly by its stratum.
            kept, left_out = movable_rows(codes, None)
            if not len(kept):
                raise ValueError("No stratum has two rows; check the strata of permute=.")
        left_out = tally(incomplete(data), left_out)
        codes = np.unique(codes[kept], return_inverse=True)[1]
        if isinstance(design, Clusters):
            return _Rows(kept, left_out, related=codes)
        return _Rows(kept, left_out, strata=codes)

    def _relate_within(
        self,
        x: Variable,
        y: Variable,
        given: Variable,
        strata: np.ndarray,
        rng: np.random.Generator,
    ) -> TestResult:
        if np.bincount(strata).max() == 1:
            raise ValueError(
                "No two rows share their categories in given, so nothing can be rearranged; "
                "leave out any column that identifies the rows."
            )
        within = replace(self.procedure, permute=Within(LinedUp(strata)))
        first, second = (standardised_within(variable, strata) for variable in (x, y))
        result = within.relate(first, second, rng, given=given)
        return replace(self, procedure=within)._beyond_the_floor(result, x, y, x)

    def _under(
        self,
        design: Design,
        fit: Callable[[], Regression],
        x: Variable,
        y: Variable,
        given: Variable,
    ) -> Regression:
        """The regression, with what it needs to allow for a series."""
        if not isinstance(design, Serial):
            return fit()
        if not self._adjusts:
            raise CannotAdjustError(
                "The rows look like a time series, on which the statistic {name} cannot hold its "
                "level in a test with {given}; use {the_default}, or pass {independent}.",
                name=repr(self.procedure.statistic),
            )
        against_time, timeless = is_fixed(x) or is_fixed(y), None
        if (
            not (against_time or design.block_length)
            and (others := _without_time(given)) is not given
        ):
            timeless = Regression.fit(x, y, others, self.learner, None)
        return fit().as_series(design, x.own_clock(), against_time, timeless)

    def _regression(
        self, x: Variable, y: Variable, given: Variable, strata: np.ndarray | None, rows: _Rows
    ) -> Regression:
        """`strata` are those of `given`, if it is discrete."""
        if x.has_metric or y.has_metric:
            raise CannotAdjustError(
                "With a metric, {given} must be discrete and the rows independent, because "
                "distances cannot be regressed; cut its columns into a few levels."
            )
        if not self._adjusts:
            cause = "continuous columns" if rows.related is None else f"{self.procedure.permute!r}"
            raise CannotAdjustError(
                "The statistic {name} cannot hold its level in a test with {given} and {cause}; "
                "use {the_default}.",
                name=repr(self.procedure.statistic),
                cause=cause,
            )
        if strata is not None and np.bincount(strata).min() > 1:
            given = category(strata)
        elif rows.strata is not None:
            values = np.c_[given.values, rows.strata]
            given = Variable(values, np.append(given.categorical, True), (*given.names, ""), False)
        return Regression.fit(x, y, given, self.learner, rows.related)

    def _by_regression(
        self, fitted: Regression, question: str, sign: int, design: Design
    ) -> _Outcome:
        result = self.procedure.titled(
            fitted.test(sign, self.procedure.n_resamples, ""), question, design
        )
        x, y = _plain_residuals(fitted)
        shares = [np.mean([column.explained for column in side]) for side in (fitted.x, fitted.y)]
        return _Outcome(result, x, y, (float(shares[0]), float(shares[1])))

    def _beyond_the_floor(
        self, result: TestResult, x: Variable, y: Variable, labelled: Variable
    ) -> TestResult:
        """If no arrangement is as extreme as the data, estimate how much rarer the data is.

        A lumpy null has no tail to extend, and covariances miss some shapes, so both are tried.
        """
        draws = len(result.null_distribution) + (not result.enumerated)
        serial = result.design == "Serial"
        if not result.rearranged:
            return result
        if not self.extrapolate or result.pvalue > max(1.5 / draws, FINEST_PVALUE * serial):
            return result
        rows = self._rows(labelled)
        if serial and rows.related is None:
            rows = rows._replace(related=Serial())
        strata = category(np.zeros(len(rows.kept)) if rows.strata is None else rows.strata)
        estimate = extrapolated(
            result.pvalue, result.statistic, null_tail(result.null_distribution)
        )
        with suppress(ValueError):  # Too many columns or strata for a regression
            fitted = Regression.fit(
                x.rows(rows.kept), y.rows(rows.kept), strata, None, rows.related
            )
            estimate = min(estimate, fitted.test(self._sign, 1, "").pvalue)
        return replace(result, pvalue=estimate, exact=False) if estimate < result.pvalue else result


def _without(rows: _Rows, result: TestResult) -> TestResult:
    """With the rows that were left out, and any residuals back in the order of the input."""
    residuals = result.residuals
    if residuals is not None and len(residuals) == len(rows.kept):
        residuals = residuals.iloc[np.argsort(rows.kept)].set_axis(residuals.index)
    return replace(result, left_out=tally(rows.left_out, result.left_out), residuals=residuals)


def _varies(variable: Variable) -> bool:
    return bool((variable.values != variable.values[0]).any())


def _without_time(given: Variable) -> Variable:
    others = [
        place
        for place, column in enumerate(given.values.T)
        if given.categorical[place]
        or has_few_levels(column)
        or not tells_time(column, given.own_clock())
    ]
    if len(others) == len(given.names):
        return given
    return given.columns(others) if others else category(np.zeros(len(given)))


def _unless_sorted(of_residuals: Order, of_columns: Callable[[], Order]) -> Order:
    """A column that sorts the rows no longer does once adjusted, but it explains the order."""
    is_sorted = of_residuals is Order.UNCLEAR and of_columns() is Order.SORTED
    return Order.SORTED if is_sorted else of_residuals


def _residuals(
    x: Variable, y: Variable, strata: np.ndarray | None, fit: Callable[[], Regression]
) -> list[Variable]:
    rests = (
        _plain_residuals(fit()) if strata is None else [residuals_within(v, strata) for v in (x, y)]
    )
    return [numbers(rest.T, x.clock) for rest in rests]


def _plain_residuals(fitted: Regression) -> list[np.ndarray]:
    return [np.array([column.plain for column in side]) for side in (fitted.x, fitted.y)]


def _sort_key(variable: Variable) -> bytes:
    return scipy.stats.rankdata(variable.values, axis=0).tobytes()


def _within(
    result: TestResult, design: Design, x: Variable, y: Variable, strata: np.ndarray
) -> _Outcome:
    result = replace(result, design=type(design).__name__, reason="")
    first, second = residuals_within(x, strata), residuals_within(y, strata)
    terms = strata.max() + 1
    return _Outcome(
        result, first, second, (share_explained(first, terms), share_explained(second, terms))
    )


def _swapped(outcome: _Outcome) -> _Outcome:
    def renamed(name: str) -> str:
        return re.sub(r"\b[xy]\b", lambda match: "yx"[match[0] == "y"], name)

    result = replace(outcome.result, components=outcome.result.components.rename(index=renamed))
    return _Outcome(result, outcome.y, outcome.x, outcome.explained[::-1])
