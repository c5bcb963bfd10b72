"""The steps of a test, from checked variables to a result."""

from dataclasses import dataclass, replace

import numpy as np

from ..inputs.points import locate
from ..inputs.variables import NanPolicy, Variable
from ..resampling.designs import Design, Plan, check_design, make_plan
from ..resampling.engine import check_resamples, permutation_test
from ..resampling.left_out import in_words
from ..resampling.result import TestResult
from ..resampling.serial import warn_if_both_are_serial, warn_if_samples_are_serial
from ..statistics.contract import Statistic, capabilities
from ..statistics.data import Pair, Samples, sample_labels


@dataclass(frozen=True)
class Procedure:
    statistic: Statistic
    permute: Design | None
    n_resamples: int
    nan_policy: NanPolicy
    scale: bool = True
    # An analysis of many tests looks for serial dependence once, by itself.
    warns: bool = True

    def __post_init__(self) -> None:
        check_design(self.permute)
        check_resamples(self.n_resamples)

    def arrange_samples(
        self, pooled: Variable, sizes: tuple[int, ...], rng: np.random.Generator
    ) -> tuple[Samples, Plan]:
        labels = sample_labels(sizes)
        plan = self._plan(pooled, labels)
        sizes = tuple(np.bincount(labels[plan.rows], minlength=len(sizes)).tolist())
        if min(sizes) < 2:
            raise ValueError(
                f"A sample has fewer than 2 rows, because the test {in_words(plan.left_out)}; "
                "leave that sample out, or check what permute= or given= says about its rows."
            )
        pooled = pooled.rows(plan.rows)
        # Scaling sees the pooled rows only, never the labels, which keeps the test exact.
        points = locate(pooled, self.scale)
        samples = Samples(pooled, points, sizes, _seed(rng), plan.strata, plan.clustering)
        if self.warns and self.permute is None:
            warn_if_samples_are_serial(samples.points, sizes)
        return samples, plan

    def compare(
        self,
        pooled: Variable,
        sizes: tuple[int, ...],
        rng: np.random.Generator,
        question: str = "two-sample",
    ) -> TestResult:
        return self.run(*self.arrange_samples(pooled, sizes, rng), rng, question)

    def relate(
        self,
        x: Variable,
        y: Variable,
        rng: np.random.Generator,
        labelled: Variable | None = None,
        given: Variable | None = None,
    ) -> TestResult:
        """A design's ids are matched to the rows of `labelled`. `given` defines its strata."""
        plan = self._plan(labelled or x, None)
        x, y = x.rows(plan.rows), y.rows(plan.rows)
        points = locate(x, self.scale), locate(y, self.scale)
        z = None if given is None else locate(given.rows(plan.rows), scale=True)
        pair = Pair(x, y, *points, _seed(rng), plan.strata, z, plan.clustering)
        if self.warns and self.permute is None:
            warn_if_both_are_serial(pair.x, pair.y)
        return self.run(pair, plan, rng, "conditional " * (given is not None) + "independence")

    def run(
        self, data: Samples | Pair, plan: Plan, rng: np.random.Generator, question: str
    ) -> TestResult:
        prepared, method = self.statistic.prepare(data), self.method(question)
        result = permutation_test(prepared, plan.scheme, self.n_resamples, rng, method)
        return replace(result, n=len(data), left_out=plan.left_out, exact=not plan.clustering)

    def _plan(self, data: Variable, labels: np.ndarray | None) -> Plan:
        whole_clusters = capabilities(self.statistic).clusters
        return make_plan(self.permute, data, labels, self.nan_policy, whole_clusters)

    def method(self, question: str) -> str:
        return ", ".join([question, *(repr(p) for p in (self.statistic, self.permute) if p)])


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**62))
