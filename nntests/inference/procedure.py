"""The steps of a test, from variables that have passed the door to a result."""

from dataclasses import dataclass

import numpy as np

from ..inputs.door import NanPolicy, Variable
from ..inputs.points import locate
from ..inputs.problems import Pair, Samples, sample_labels
from ..resampling.designs import Design, check_design, make_plan
from ..resampling.engine import check_resamples, permutation_test
from ..resampling.result import TestResult
from ..resampling.schemes import Scheme, Shuffle
from ..resampling.serial import warn_if_both_are_serial, warn_if_samples_are_serial
from ..statistics.contract import Statistic
from .conditioning import Condition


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

    def arrange_pair(
        self, variables: list[Variable], rng: np.random.Generator
    ) -> tuple[Pair, Scheme]:
        """`variables` are x, y and perhaps the condition."""
        labelled = next((v for v in variables if v.origins and v.origins[0].labelled), variables[0])
        rows, scheme, strata = make_plan(self.permute, labelled, None, self.nan_policy)
        x, y, *rest = (variable.rows(rows) for variable in variables)
        given = None
        if rest and (rest[0].values != rest[0].values[0]).any():
            condition = Condition(rest[0], np.zeros(len(rows)) if strata is None else strata)
            (x, y), given = condition.remove_from(x, y, rng), condition.points
            if isinstance(scheme, Shuffle):
                scheme, strata = Shuffle(condition.cells), condition.cells
                if scheme.count(1) == 1:
                    raise ValueError(
                        "No two rows share their categories in given, so nothing can be "
                        "rearranged; leave out any column that identifies the rows."
                    )
        pair = Pair(x, y, locate(x, self.scale), locate(y, self.scale), _seed(rng), strata, given)
        if self.warns and self.permute is None:
            warn_if_both_are_serial(pair.x, pair.y)
        return pair, scheme

    def compare(
        self,
        pooled: Variable,
        sizes: tuple[int, ...],
        rng: np.random.Generator,
        question: str = "two-sample",
    ) -> TestResult:
        samples, scheme, _ = self.arrange_samples(pooled, sizes, rng)
        return self.run(samples, scheme, rng, question)

    def relate(self, variables: list[Variable], rng: np.random.Generator) -> TestResult:
        pair, scheme = self.arrange_pair(variables, rng)
        return self.run(
            pair, scheme, rng, "conditional " * (pair.given is not None) + "independence"
        )

    def run(
        self, data: Samples | Pair, scheme: Scheme, rng: np.random.Generator, question: str
    ) -> TestResult:
        method = ", ".join([question, *(repr(p) for p in (self.statistic, self.permute) if p)])
        return permutation_test(self.statistic.prepare(data), scheme, self.n_resamples, rng, method)


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**62))
