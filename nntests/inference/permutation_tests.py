"""Do these samples differ? Are these variables dependent?"""

from typing import Any

import numpy as np

from ..inputs.door import NanPolicy
from ..inputs.problems import read_pair, read_samples
from ..kernels.threads import running
from ..resampling.engine import check_resamples, permutation_test
from ..resampling.result import TestResult
from ..resampling.schemes import Shuffle, Split
from ..statistics.lookup import StatisticLike, independence_statistic, two_sample_statistic
from .missing import propagates

Seed = int | np.random.SeedSequence | np.random.Generator | None


@propagates(TestResult.undefined)
def two_sample_test(
    x: Any,
    y: Any,
    *,
    statistic: StatisticLike = "auto",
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
        n_resamples: Random arrangements to try. If there are no more than this, all are tried.
        rng: A seed or generator. One seed gives one result, for any `n_jobs`.
        nan_policy: "raise" an error, "omit" incomplete rows, or "propagate" NaN.
        scale: Whether to give all columns the same spread before measuring distances.
        n_jobs: Threads; by default all cores.
        progress: Whether to show a bar; by default for long runs in a terminal or notebook.
    """
    check_resamples(n_resamples)
    chosen, generator = two_sample_statistic(statistic), np.random.default_rng(rng)
    samples = read_samples(nan_policy, scale, generator, x=x, y=y)
    scheme = Split(sum(samples.sizes), samples.sizes[0])
    with running(n_jobs, progress):
        prepared = chosen.prepare(samples)
        return permutation_test(prepared, scheme, n_resamples, generator, f"two-sample, {chosen!r}")


@propagates(TestResult.undefined)
def independence_test(
    x: Any,
    y: Any,
    *,
    statistic: StatisticLike = "auto",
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
    """
    check_resamples(n_resamples)
    chosen, generator = independence_statistic(statistic), np.random.default_rng(rng)
    pair = read_pair(nan_policy, scale, generator, x, y)
    scheme = Shuffle(len(pair))
    with running(n_jobs, progress):
        prepared = chosen.prepare(pair)
        return permutation_test(
            prepared, scheme, n_resamples, generator, f"independence, {chosen!r}"
        )
