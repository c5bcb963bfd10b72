"""The steps of a test, from checked variables to a result."""

import copy
from dataclasses import dataclass, replace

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
from ..designs.samples import order_in_samples
from ..designs.schedules import scheduled_columns
from ..inputs.groups import LinedUp, group_codes
from ..inputs.points import locate
from ..inputs.variables import NanPolicy, Variable
from ..resampling.engine import check_resamples, permutation_test
from ..results.left_out import MISSING_ID, in_words, incomplete, tally
from ..results.significance import TestResult
from ..statistics.contract import Statistic, capabilities
from ..statistics.data import Pair, Samples, sample_labels, tie_seed
from ..statistics.multiscale.extensions.one_sided import check_ordered
from ..statistics.multiscale.statistic import Multiscale, check_rows
from ..temporal.order import order_of_variables
from .scores import cluster_scores, scored_result, with_other_columns
from .series import SeriesTest

_SCHEDULED = (
    "one variable runs through the same values in each cluster, so it is tested within them"
)
_ONLY_BETWEEN = (
    "one variable is constant within each stratum, so nothing is left to test; a variable that "
    "describes whole groups needs them as clusters, and not as strata"
)


@dataclass(frozen=True)
class Procedure:
    """With `permute=None`, the order of the rows decides between `Independent` and `Serial`."""

    statistic: Statistic
    permute: Permute
    n_resamples: int
    nan_policy: NanPolicy
    scale: bool = True

    def __post_init__(self) -> None:
        check_design(self.permute)
        check_resamples(self.n_resamples)

    @property
    def series(self) -> SeriesTest:
        return SeriesTest(self.statistic, self.n_resamples, self.scale)

    def compare(
        self,
        pooled: Variable,
        sizes: tuple[int, ...],
        rng: np.random.Generator,
        question: str = "two-sample",
    ) -> TestResult:
        return self.choose_for_samples(pooled, sizes, rng, question).result()

    def choose_for_samples(
        self,
        pooled: Variable,
        sizes: tuple[int, ...],
        rng: np.random.Generator,
        question: str = "two-sample",
    ) -> Choice:
        def test(design: Design, rng: np.random.Generator) -> TestResult:
            if design == Serial():
                result = _less_incomplete(self.series.compare(pooled, sizes, rng), pooled)
            else:
                samples, plan = self.arrange_samples(design, pooled, sizes, rng)
                result = self._permuted(samples, plan, rng)
            return self.titled(result, question, design)

        self._check_size(pooled)
        return choose_design(self.permute, lambda: order_in_samples(pooled, sizes), test, rng)

    def relate(
        self,
        x: Variable,
        y: Variable,
        rng: np.random.Generator,
        labelled: Variable | None = None,
        given: Variable | None = None,
    ) -> TestResult:
        """A design's ids are matched to the rows of `labelled`. `given` defines its strata."""
        question = "independence" if given is None else "conditional independence"

        def test(design: Design, rng: np.random.Generator) -> TestResult:
            if design == Serial():
                result = _less_incomplete(self.series.relate(x, y, rng), x)
            elif isinstance(design, Clusters):
                result = self._relate_clusters(design, x, y, rng, labelled or x)
            else:
                result = self._relate_rows(design, x, y, rng, labelled or x, given)
            return self.titled(result, question, design)

        self._check_size(x)
        return choose_design(self.permute, lambda: order_of_variables(x, y), test, rng).result()

    def planned_samples(
        self, pooled: Variable, sizes: tuple[int, ...], rng: np.random.Generator
    ) -> tuple[Samples, Plan]:
        """Under the design that a test would choose. The plan has the `reason` for it."""
        choice = self.choose_for_samples(pooled, sizes, copy.deepcopy(rng))
        samples, plan = self.arrange_samples(choice.design, pooled, sizes, rng)
        return samples, replace(plan, reason=choice.reason)

    def arrange_samples(
        self, design: Design, pooled: Variable, sizes: tuple[int, ...], rng: np.random.Generator
    ) -> tuple[Samples, Plan]:
        labels = sample_labels(sizes)
        plan = self._plan(design, pooled, labels)
        sizes = tuple(np.bincount(labels[plan.rows], minlength=len(sizes)).tolist())
        if min(sizes) < 2:
            raise ValueError(
                f"A sample has fewer than 2 rows, because the test {in_words(plan.left_out)}; "
                "leave that sample out, or check what permute= or given= says about its rows."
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
    ) -> TestResult:
        plan = self._plan(design, labelled, None)
        x, y = x.rows(plan.rows), y.rows(plan.rows)
        points = locate(x, self.scale), locate(y, self.scale)
        z = None if given is None else locate(given.rows(plan.rows), scale=True)
        pair = Pair(x, y, *points, tie_seed(rng), plan.strata, z, plan.clustering)
        result = self._permuted(pair, plan, rng)
        if isinstance(design, Within) and given is None:
            sides = (side.values for side in points if side.dimension)
            if any(_only_between(values, plan.strata) for values in sides):
                return replace(result, reason=_ONLY_BETWEEN)
        return result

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
            return replace(result, exact=False, reason=_SCHEDULED)
        if sign := self.statistic.sign:
            check_ordered(self.statistic.alternative, x=x, y=y)
        table = with_other_columns(
            cluster_scores(own.columns(places).rows(rows), other.rows(rows), clusters, sign),
            own,
            places,
            lambda rest: self._relate_rows(Clusters(ids), rest, other, rng, labelled),
        )
        result = scored_result(table, self.n_resamples, len(rows))
        left_out = tally(incomplete(labelled), {MISSING_ID: len(x) - len(rows)})
        return replace(result, left_out=left_out, reason=_SCHEDULED)

    def _permuted(self, data: Samples | Pair, plan: Plan, rng: np.random.Generator) -> TestResult:
        prepared = self.statistic.prepare(data)
        result = permutation_test(prepared, plan.scheme, self.n_resamples, rng, "")
        return replace(result, n=len(plan.rows), left_out=plan.left_out, exact=plan.exact)

    def _check_size(self, data: Variable) -> None:
        """Before the order of the rows is studied, which would take long for so many."""
        if isinstance(self.statistic, Multiscale):
            check_rows(len(data))

    def _plan(self, design: Design, data: Variable, labels: np.ndarray | None) -> Plan:
        whole_clusters = capabilities(self.statistic).clusters
        return make_plan(design, data, labels, self.nan_policy, whole_clusters)

    def titled(self, result: TestResult, question: str, design: Design) -> TestResult:
        shown = [self.statistic] if isinstance(design, Independent) else [self.statistic, design]
        method = ", ".join([question, *map(repr, shown)])
        return replace(result, method=method, design=type(design).__name__)


def _less_incomplete(result: TestResult, data: Variable) -> TestResult:
    return replace(result, left_out=tally(incomplete(data), result.left_out))


def _only_between(values: np.ndarray, groups: np.ndarray | None) -> bool:
    """Whether the rows differ only from one group to another."""
    assert groups is not None
    _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
    return np.array_equal(values, values[firsts[codes]])
