"""The steps of a test, from variables that have passed the door to a result."""

from dataclasses import dataclass

import numpy as np

from ..inputs.door import NanPolicy, Variable
from ..inputs.points import Points, locate
from ..inputs.problems import Pair, Samples, sample_labels
from ..resampling.designs import Design, check_design, make_plan
from ..resampling.engine import check_resamples, permutation_test
from ..resampling.result import TestResult
from ..resampling.schemes import Scheme
from ..resampling.serial import warn_if_both_are_serial, warn_if_samples_are_serial
from ..statistics.contract import Statistic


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
    ) -> tuple[Samples, Scheme, np.ndarray]:
        """The samples, their arrangements, and which rows of `pooled` they are."""
        labels = sample_labels(sizes)
        rows, scheme, strata = make_plan(self.permute, pooled, labels, self.nan_policy)
        sizes = tuple(np.bincount(labels[rows], minlength=len(sizes)).tolist())
        if min(sizes) < 2:
            raise ValueError(f"permute={self.permute!r} leaves a sample with fewer than 2 rows.")
        pooled = pooled.rows(rows)
        # Scaling sees the pooled rows only, never the labels, which keeps the test exact.
        samples = Samples(pooled, locate(pooled, self.scale), sizes, _seed(rng), strata)
        if self.warns and self.permute is None:
            warn_if_samples_are_serial(samples.points, sizes)
        return samples, scheme, rows

    def compare(
        self,
        pooled: Variable,
        sizes: tuple[int, ...],
        rng: np.random.Generator,
        question: str = "two-sample",
    ) -> TestResult:
        samples, scheme, _ = self.arrange_samples(pooled, sizes, rng)
        return self.run(samples, scheme, rng, question)

    def relate(
        self,
        x: Variable,
        y: Variable,
        rng: np.random.Generator,
        labelled: Variable | None = None,
        given: Points | None = None,
    ) -> TestResult:
        """A design's ids are matched to the rows of `labelled`. `given` defines its strata."""
        rows, scheme, strata = make_plan(self.permute, labelled or x, None, self.nan_policy)
        x, y = x.rows(rows), y.rows(rows)
        pair = Pair(x, y, locate(x, self.scale), locate(y, self.scale), _seed(rng), strata, given)
        if self.warns and self.permute is None:
            warn_if_both_are_serial(pair.x, pair.y)
        return self.run(pair, scheme, rng, "conditional " * (given is not None) + "independence")

    def run(
        self, data: Samples | Pair, scheme: Scheme, rng: np.random.Generator, question: str
    ) -> TestResult:
        prepared = self.statistic.prepare(data)
        return permutation_test(prepared, scheme, self.n_resamples, rng, self.method(question))

    def method(self, question: str) -> str:
        return ", ".join([question, *(repr(p) for p in (self.statistic, self.permute) if p)])


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**62))
