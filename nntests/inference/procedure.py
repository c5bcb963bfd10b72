"""The steps of a test, from checked variables to a result.

Each test judges the order of the rows, chooses a design, plans which rows may move, evaluates the
statistic on their arrangements, and reports.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..designs.choice import Choice, choose_design
from ..designs.plans import (
    Clusters,
    Design,
    Independent,
    Permute,
    Plan,
    Serial,
    Within,
    check_design,
    make_plan,
)
from ..designs.rows import related_rows
from ..designs.samples import order_in_samples
from ..designs.schedules import scheduled_columns
from ..inputs.groups import LinedUp, group_codes
from ..inputs.points import locate
from ..inputs.variables import NanPolicy, Variable
from ..resampling.engine import check_resamples, permutation_test
from ..results.left_out import MISSING_ID, incomplete, left_out_notes, tally
from ..results.notes import Note, in_sentences
from ..results.significance import TestResult
from ..statistics.contract import Statistic, capabilities
from ..statistics.data import Pair, Samples, category, sample_labels, tie_seed
from ..statistics.multiscale.extensions.one_sided import check_ordered
from ..statistics.multiscale.statistic import Multiscale, check_rows
from ..temporal.order import order_of_variables
from .extrapolation import beyond_the_floor, is_at_floor
from .findings import about_pair, about_samples, sign_of, with_shift, with_trend
from .scores import cluster_scores, scored_result, with_other_columns
from .series import SeriesTest

SCHEDULED = Note(
    "One variable runs through the same values in each cluster, so it is tested within them."
)
ONLY_BETWEEN = Note(
    "One variable is constant within each stratum, so nothing is left to test. A variable that "
    "describes whole groups needs them as clusters, and not as strata."
)


class Comparison(NamedTuple):
    """The `title` starts a result's `method`, and the `samples` are named as in a sentence."""

    title: str
    samples: Sequence[str]


TWO_SAMPLES = Comparison("two-sample", ("x", "y"))


@dataclass(frozen=True)
class Procedure:
    """With `permute=None`, the order of the rows decides between `Independent` and `Serial`."""

    statistic: Statistic
    permute: Permute
    n_resamples: int
    nan_policy: NanPolicy
    scale: bool = True
    extrapolate: bool = False

    def __post_init__(self) -> None:
        check_design(self.permute)
        check_resamples(self.n_resamples)

    def compare(
        self,
        pooled: Variable,
        sizes: tuple[int, ...],
        rng: np.random.Generator,
        comparison: Comparison = TWO_SAMPLES,
    ) -> TestResult:
        """Test whether the samples differ, whose rows are stacked in `pooled`."""
        self.check_side(**{"the samples": pooled})
        result = self._choose_for_samples(pooled, sizes, rng, comparison).result()
        if self.extrapolate and is_at_floor(result):
            labels = sample_labels(sizes)
            rows = related_rows(self.permute, pooled, self.nan_policy, labels)
            sign = self.sign_of_labels(np.bincount(labels[rows.kept]).tolist())
            sample = replace(category(labels), clock=pooled.clock)
            result = beyond_the_floor(result, sample, pooled, rows, sign)
        return about_samples(result, pooled, comparison.samples, self.statistic)

    def relate(
        self,
        x: Variable,
        y: Variable,
        rng: np.random.Generator,
        labelled: Variable | None = None,
        given: Variable | None = None,
        swapped: bool = False,
    ) -> TestResult:
        """Test whether x and y are dependent.

        A design's ids are matched to the rows of `labelled`. `given` defines its strata, and then
        x and y may be `swapped` against what the user called them.
        """
        self.check_side(x=x, y=y)
        labelled = labelled or x
        title = "independence" if given is None else "conditional independence"

        def test(design: Design, rng: np.random.Generator) -> TestResult:
            if design == Serial():
                result = _less_incomplete(self.series.relate(x, y, rng), x)
            elif isinstance(design, Clusters):
                result = self._relate_clusters(design, x, y, rng, labelled)
            else:
                result = self._relate_rows(design, x, y, rng, labelled, given, swapped)
            return self.titled(result, title, design)

        self._check_size(x)
        order = None if self.is_stated else order_of_variables(x, y)
        result = choose_design(self.permute, order, test, rng).result()
        if self.extrapolate and is_at_floor(result):
            rows = related_rows(self.permute, labelled, self.nan_policy)
            result = beyond_the_floor(result, x, y, rows, self.sign)
        return about_pair(result, x, y, self.statistic)

    def planned_samples(
        self, pooled: Variable, sizes: tuple[int, ...], rng: np.random.Generator
    ) -> tuple[Samples, Plan]:
        """Under the design that a test would choose. The plan has the `notes` on that choice."""
        choice = self._choose_for_samples(pooled, sizes, copy.deepcopy(rng), TWO_SAMPLES)
        samples, plan = self._arrange_samples(choice.design, pooled, sizes, rng)
        return samples, replace(plan, notes=choice.notes)

    def check_side(self, **variables: Variable) -> None:
        """A one-sided default takes only variables that can be larger or smaller."""
        if self.sign:
            check_ordered("greater" if self.sign > 0 else "less", **variables)

    def titled(self, result: TestResult, title: str, design: Design) -> TestResult:
        shown = [self.statistic] if isinstance(design, Independent) else [self.statistic, design]
        method = ", ".join([title, *map(repr, shown)])
        return replace(result, method=method, design=type(design).__name__)

    @property
    def is_stated(self) -> bool:
        """Whether the user named the design, so that the order of the rows needs no look."""
        return isinstance(self.permute, Design)

    @property
    def series(self) -> SeriesTest:
        return SeriesTest(self.statistic, self.n_resamples, self.scale)

    @property
    def sign(self) -> int:
        return sign_of(self.statistic)

    def sign_of_labels(self, sizes: Sequence[int]) -> int:
        """A regression's indicator marks the larger sample, or the first of two as large."""
        return self.sign if sizes[0] >= sizes[1] else -self.sign

    def _choose_for_samples(
        self,
        pooled: Variable,
        sizes: tuple[int, ...],
        rng: np.random.Generator,
        comparison: Comparison,
    ) -> Choice:
        def test(design: Design, rng: np.random.Generator) -> TestResult:
            if design == Serial():
                result = _less_incomplete(self.series.compare(pooled, sizes, rng), pooled)
                result = with_shift(result, pooled, sample_labels(sizes), comparison.samples)
            else:
                samples, plan = self._arrange_samples(design, pooled, sizes, rng)
                result = self._permuted(samples, plan, rng)
                strata = plan.strata if isinstance(design, Within) else None
                result = with_shift(result, samples.raw, samples.labels, comparison.samples, strata)
            return self.titled(result, comparison.title, design)

        self._check_size(pooled)
        order = None if self.is_stated else order_in_samples(pooled, sizes)
        return choose_design(self.permute, order, test, rng)

    def _arrange_samples(
        self, design: Design, pooled: Variable, sizes: tuple[int, ...], rng: np.random.Generator
    ) -> tuple[Samples, Plan]:
        labels = sample_labels(sizes)
        plan = self._plan(design, pooled, labels)
        sizes = tuple(np.bincount(labels[plan.rows], minlength=len(sizes)).tolist())
        if min(sizes) < 2:
            raise ValueError(
                "A sample has fewer than 2 rows that the design can use. "
                f"{in_sentences(left_out_notes(plan.left_out))} Leave that sample out, or check "
                "what permute= or given= says about its rows."
            )
        pooled = pooled.rows(plan.rows)
        # Scaling sees the pooled rows only, never the labels, which keeps the test exact.
        points = locate(pooled, self.scale)
        return Samples(pooled, points, sizes, tie_seed(rng), plan.strata, plan.clustering), plan

    def _relate_rows(
        self,
        design: Design,
        x: Variable,
        y: Variable,
        rng: np.random.Generator,
        labelled: Variable,
        given: Variable | None = None,
        swapped: bool = False,
    ) -> TestResult:
        plan = self._plan(design, labelled, None)
        x, y = x.rows(plan.rows), y.rows(plan.rows)
        points = locate(x, self.scale), locate(y, self.scale)
        z = None if given is None else locate(given.rows(plan.rows), scale=True)
        pair = Pair(x, y, *points, tie_seed(rng), plan.strata, z, plan.clustering)
        if swapped:
            pair = replace(pair, names=("y", "x"))
        result = self._permuted(pair, plan, rng)
        if given is not None:
            return result
        if not isinstance(design, Within):
            return with_trend(result, x, y)
        if any(_only_between(side.values, plan.strata) for side in points if side.dimension):
            return replace(result, notes=(ONLY_BETWEEN,))
        return with_trend(result, x, y, plan.strata)

    def _relate_clusters(
        self,
        design: Clusters,
        x: Variable,
        y: Variable,
        rng: np.random.Generator,
        labelled: Variable,
    ) -> TestResult:
        """Whole clusters trade places, unless that would leave one variable as it is."""
        ids = LinedUp(group_codes("ids", design.ids, labelled.origins, self.nan_policy))
        rows = np.flatnonzero(ids.codes >= 0)
        clusters = np.unique(ids.codes[rows], return_inverse=True)[1]
        of_x, of_y = (scheduled_columns(variable.rows(rows), clusters) for variable in (x, y))
        places, own, other = (of_x, x, y) if of_x else (of_y, y, x)
        # What describes whole clusters can only be compared between them.
        if not places or _only_between(other.values[rows], clusters):
            return self._relate_rows(Clusters(ids), x, y, rng, labelled)
        if not isinstance(self.statistic, Multiscale):
            result = self._relate_rows(Within(ids), x, y, rng, labelled)
            return replace(result, exact=False, notes=(SCHEDULED,))
        table = with_other_columns(
            cluster_scores(own.columns(places).rows(rows), other.rows(rows), clusters, self.sign),
            own,
            places,
            lambda rest: self._relate_rows(Clusters(ids), rest, other, rng, labelled),
        )
        result = scored_result(table, self.n_resamples, len(rows))
        result = with_trend(result, x.rows(rows), y.rows(rows), clusters)
        left_out = tally(incomplete(labelled), {MISSING_ID: len(x) - len(rows)})
        return replace(result, left_out=left_out, notes=(SCHEDULED,))

    def _permuted(self, data: Samples | Pair, plan: Plan, rng: np.random.Generator) -> TestResult:
        result = permutation_test(self.statistic.prepare(data), plan.scheme, self.n_resamples, rng)
        return replace(result, n=len(plan.rows), left_out=plan.left_out, exact=plan.exact)

    def _check_size(self, data: Variable) -> None:
        """Before the order of the rows is studied, which would take long for so many."""
        if isinstance(self.statistic, Multiscale):
            check_rows(len(data))

    def _plan(self, design: Design, data: Variable, labels: np.ndarray | None) -> Plan:
        whole_clusters = capabilities(self.statistic).clusters
        return make_plan(design, data, labels, self.nan_policy, whole_clusters)


def with_labels(variables: Sequence[Variable]) -> Variable:
    """The first whose rows have the user's labels, to which a design's ids are matched."""
    return next((v for v in variables if v.origins and v.origins[0].labelled), variables[0])


def _less_incomplete(result: TestResult, data: Variable) -> TestResult:
    return replace(result, left_out=tally(incomplete(data), result.left_out))


def _only_between(values: np.ndarray, groups: np.ndarray | None) -> bool:
    """Whether the rows differ only from one group to another."""
    assert groups is not None
    _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
    return np.array_equal(values, values[firsts[codes]])
