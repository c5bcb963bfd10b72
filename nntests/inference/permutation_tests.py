"""Do these samples differ? Are these variables dependent?"""

from typing import Any

import numpy as np

from ..inputs.confounded import pooled_with_given
from ..inputs.variables import NanPolicy, paired
from ..parallel.threads import running
from ..resampling.designs import Design
from ..resampling.result import TestResult
from ..statistics.alternatives import Alternative
from ..statistics.lookup import StatisticLike, find_statistic
from .conditional import Conditional
from .missing import propagates
from .procedure import Procedure

Seed = int | np.random.SeedSequence | np.random.Generator | None


@propagates(TestResult.undefined)
def two_sample_test(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    learner: Any = None,
    statistic: StatisticLike = "auto",
    alternative: Alternative = None,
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
        given: Confounders, as a tuple `(z_of_x, z_of_y)`. The test then asks whether the samples
            differ among rows with the same confounders; see `independence_test`.
        learner: A scikit-learn regressor that helps to adjust for `given`.
        statistic: "auto"; `KL`, `MMD` or `Energy`, or its lower-case name; or a function of two
            arrays. That is a test such as SciPy's, or returns a number that is large when the
            samples differ.
        alternative: "two-sided", "greater" or "less". With the default statistic, "greater" asks
            whether the one column of x tends to exceed that of y. A function gets `alternative` if
            it has such a parameter; otherwise this names the tail of its values that counts. None
            is "greater" for a function that returns a bare number, and otherwise "two-sided".
        permute: `Within`, `Clusters` or `Serial`, if the rows are not independent.
        n_resamples: Random arrangements to try. If there are no more than this, all are tried.
        rng: A seed or generator. One seed gives one result, for any `n_jobs`.
        nan_policy: "raise" an error, "omit" incomplete rows, or "propagate" NaN.
        scale: Whether to give all columns the same spread before measuring distances.
        n_jobs: Threads; by default all cores.
        progress: Whether to show a bar; by default for long runs in a terminal or notebook.
    """
    procedure = Procedure(
        find_statistic(statistic, "two-sample", alternative),
        permute,
        n_resamples,
        nan_policy,
        scale,
    )
    test = Conditional.checked(procedure, given, learner)
    with running(n_jobs, progress):
        data = pooled_with_given(nan_policy, {"x": x, "y": y}, given)
        return test.compare(*data, np.random.default_rng(rng))


@propagates(TestResult.undefined)
def independence_test(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    learner: Any = None,
    statistic: StatisticLike = "auto",
    alternative: Alternative = None,
    permute: Design | None = None,
    n_resamples: int = 999,
    extrapolate: bool = False,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    scale: bool = True,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> TestResult:
    """Test whether two variables, each of one or more columns, are independent.

    Rows are paired by label if both are pandas objects, and otherwise by position. `statistic` is
    "auto"; `MI`, `KSG`, `HSIC` or `DistanceCovariance`, or "mi", "ksg", "hsic" or "dcov"; or a
    function of two arrays. With the default statistic, `alternative="greater"` asks whether one
    column rises with the other. The other options are those of `two_sample_test`.

    With `given`, the null is that x and y are independent at each value of those columns. If they
    are discrete, rows are rearranged among those with the same values, and the test is exact.
    Otherwise curves in x and in y are regressed on them, and the test is of the covariances of
    what is left. That test is approximate, uses no random numbers, and takes only the default
    statistic. `learner` is any scikit-learn regressor, whose cross-fitted predictions join the
    built-in regression.

    A permutation test's smallest p-value is 1 / (n_resamples + 1). With `extrapolate`, a p-value
    at that floor is replaced by a cautious estimate below it, and the result is not `exact`.
    """
    procedure = Procedure(
        find_statistic(statistic, "independence", alternative),
        permute,
        n_resamples,
        nan_policy,
        scale,
    )
    condition = {} if given is None else {"given": given}
    test = Conditional.checked(procedure, given, learner, extrapolate)
    with running(n_jobs, progress):
        return test.relate(paired(nan_policy, x=x, y=y, **condition), np.random.default_rng(rng))
