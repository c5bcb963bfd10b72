"""Do these samples differ? Are these variables dependent?"""

from typing import Any

import numpy as np

from ..inputs.door import NanPolicy, paired, pooled
from ..kernels.threads import running
from ..resampling.designs import Design
from ..resampling.result import TestResult
from ..statistics.lookup import StatisticLike, independence_statistic, two_sample_statistic
from .missing import propagates
from .procedure import Procedure

Seed = int | np.random.SeedSequence | np.random.Generator | None


@propagates(TestResult.undefined)
def two_sample_test(
    x: Any,
    y: Any,
    *,
    statistic: StatisticLike = "auto",
    permute: Design | None = None,
    n_resamples: int = 999,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    scale: bool = True,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> TestResult:
    """Test whether two samples come from the same distribution.

    Args:
        x: A sample, with one observation in each row.
        y: Another, with the same columns. Tables' columns are matched by name.
        statistic: "auto"; `KL`, `MMD` or `Energy`, or its lower-case name; or a function of two
            arrays that is large when they differ.
        permute: `Within`, `Clusters` or `Serial`, if the rows are not independent.
        n_resamples: Random arrangements to try. If there are no more than this, all are tried.
        rng: A seed or generator. One seed gives one result, for any `n_jobs`.
        nan_policy: "raise" an error, "omit" incomplete rows, or "propagate" NaN.
        scale: Whether to give all columns the same spread before measuring distances.
        n_jobs: Threads; by default all cores.
        progress: Whether to show a bar; by default for long runs in a terminal or notebook.
    """
    procedure = Procedure(two_sample_statistic(statistic), permute, n_resamples, nan_policy, scale)
    with running(n_jobs, progress):
        return procedure.compare(*pooled(nan_policy, x=x, y=y), np.random.default_rng(rng))


@propagates(TestResult.undefined)
def independence_test(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    statistic: StatisticLike = "auto",
    permute: Design | None = None,
    n_resamples: int = 999,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    scale: bool = True,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> TestResult:
    """Test whether two variables, each of one or more columns, are independent.

    Rows are paired by label if both are pandas objects, and otherwise by position. `statistic` is
    "auto"; `MI`, `KSG`, `HSIC` or `DistanceCovariance`, or "mi", "ksg", "hsic" or "dcov"; or a
    function of two arrays that is large under dependence. The other options are those of
    `two_sample_test`.

    With `given`, the null is that x and y are independent at each value of those columns. That
    test is exact if they are categorical. Otherwise it is approximate: x and y are regressed on
    them, and what is left is rearranged among rows with nearly the same values.
    """
    procedure = Procedure(
        independence_statistic(statistic), permute, n_resamples, nan_policy, scale
    )
    condition = {} if given is None else {"given": given}
    with running(n_jobs, progress):
        return procedure.relate(
            paired(nan_policy, x=x, y=y, **condition), np.random.default_rng(rng)
        )
