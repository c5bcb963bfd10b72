"""Do these samples differ? Are these variables dependent?"""

from typing import Any

import numpy as np

from ..designs.plans import Design
from ..inputs.confounded import pooled_with_given
from ..inputs.variables import NanPolicy
from ..parallel.threads import running
from ..results.significance import TestResult
from ..statistics.alternatives import Alternative
from ..statistics.lookup import StatisticLike, find_statistic
from .conditional import Conditional, check_given
from .metrics import Metric, MetricLike, metrics_of_pair, paired_under, with_metrics
from .missing import propagates
from .procedure import Comparison, Procedure, with_labels

Seed = int | np.random.SeedSequence | np.random.Generator | None


@propagates(TestResult.undefined)
def two_sample_test(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    learner: Any = None,
    statistic: StatisticLike = "auto",
    metric: MetricLike = None,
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
    """Test whether two samples come from the same distribution.

    Parameters
    ----------
    x, y : array_like or table
        The samples, with one observation in each row and the same columns. Tables' columns are
        matched by name.
    given : tuple, optional
        Confounders, as `(z_of_x, z_of_y)`. The test then asks whether the samples differ among
        rows with the same confounders; see `independence_test`.
    learner : scikit-learn regressor, optional
        Helps to adjust for `given`, as in `independence_test`.
    statistic : str, Statistic or callable, default "auto"
        "auto" for `Multiscale`; `KL`, `MMD` or `Energy`, or its lower-case name; any other
        `Statistic`; or a function of two arrays. The function is a test such as SciPy's, or
        returns a number that is large when the samples differ.
    metric : str or callable, optional
        The distance between rows: a name of `scipy.spatial.distance`, such as "cosine", or a
        function of two rows. Columns are then not scaled. With "precomputed", x is the square
        matrix of distances between all rows, and y holds each row's label or the two sizes; or x
        and y are that matrix's rows for each sample.
    alternative : {"two-sided", "greater", "less"}, optional
        With the default statistic, "greater" asks whether the one column of x tends to exceed that
        of y. A function gets `alternative` if it has such a parameter; otherwise this names the
        tail of its values that counts. None means "greater" for a function that returns a bare
        number, and otherwise "two-sided".
    permute : Within, Clusters, Serial or Independent, optional
        How the rows are related. By default they are taken to be independent, unless their order
        shows them to be time series.
    n_resamples : int, default 999
        Random arrangements to try. If there are no more than this, all are tried.
    extrapolate : bool, default False
        Whether to replace the smallest possible p-value, 1 / (n_resamples + 1), by a cautious
        estimate below it. The result is then not `exact`.
    rng : int, SeedSequence or Generator, optional
        A seed or generator. One seed gives one result, for any `n_jobs`.
    nan_policy : {"raise", "omit", "propagate", "include"}, default "raise"
        Whether missing values raise an error, drop their rows, give NaN, or count as a value.
    scale : bool, default True
        Whether to give all columns the same spread before measuring distances.
    n_jobs : int, optional
        The number of threads; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    TestResult
        The `pvalue`, the `statistic` and the evidence in each component.

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x, y = rng.normal(0, 1, 100), rng.normal(0, 3, 80)
    >>> nt.two_sample_test(x, y, rng=0).pvalue
    0.001
    >>> nt.two_sample_test(x, y, statistic="energy", n_resamples=99, rng=0).pvalue
    0.01
    """
    chosen = find_statistic(statistic, "two-sample", alternative)
    distance, samples = Metric.checked(metric, chosen, nan_policy), {"x": x, "y": y}
    if distance.is_precomputed:
        distance, (samples, given, permute) = distance.of_two_samples(samples, given, permute)
    procedure = Procedure(chosen, permute, n_resamples, nan_policy, scale, extrapolate)
    check_given(given, learner)
    generator = np.random.default_rng(rng)
    with running(n_jobs, progress):
        pooled, sizes, confounders = pooled_with_given(nan_policy, samples, given)
        pooled = distance.applied(pooled, list(samples), generator)
        comparison = Comparison("two-sample", list(samples))
        if confounders is None:
            result = procedure.compare(pooled, sizes, generator, comparison)
        else:
            test = Conditional(procedure, learner)
            result = test.compare(pooled, sizes, confounders, generator, comparison)
    return with_metrics(result, distance)


@propagates(TestResult.undefined)
def independence_test(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    learner: Any = None,
    statistic: StatisticLike = "auto",
    metric: MetricLike | tuple[MetricLike, MetricLike] = None,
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

    Parameters
    ----------
    x, y : array_like or table
        Rows are paired by label if both are pandas objects, and otherwise by position.
    given : array_like or table, optional
        Confounders. The null is then that x and y are independent at each value of them.
    learner : scikit-learn regressor, optional
        Its cross-fitted predictions join the built-in regression on `given`. Discrete confounders
        need neither.
    statistic : str, Statistic or callable, default "auto"
        "auto" for `Multiscale`; `MI`, `KSG`, `HSIC`, `DistanceCovariance`, `UniformMI` or
        `Capacity`, or "mi", "ksg", "hsic", "dcov", "umi" or "capacity"; any other `Statistic`; or
        a function of two arrays, as in `two_sample_test`.
    metric : str, callable or a pair of them, optional
        The distance between rows, as in `two_sample_test`. A pair gives one for x and one for y,
        of which either may be None. With "precomputed", the variable is a square matrix.
    alternative : {"two-sided", "greater", "less"}, optional
        With the default statistic, "greater" asks whether one column rises with the other. For a
        function it is as in `two_sample_test`.
    permute : Within, Clusters, Serial or Independent, optional
        How the rows are related. By default they are taken to be independent, unless their order
        shows them to be time series.
    n_resamples : int, default 999
        Random arrangements to try. If there are no more than this, all are tried.
    extrapolate : bool, default False
        Whether to replace the smallest possible p-value, 1 / (n_resamples + 1), by a cautious
        estimate below it. The result is then not `exact`.
    rng : int, SeedSequence or Generator, optional
        A seed or generator. One seed gives one result, for any `n_jobs`.
    nan_policy : {"raise", "omit", "propagate", "include"}, default "raise"
        Whether missing values raise an error, drop their rows, give NaN, or count as a value.
    scale : bool, default True
        Whether to give all columns the same spread before measuring distances.
    n_jobs : int, optional
        The number of threads; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    TestResult
        The `pvalue`, the `statistic` and the evidence in each component.

    Notes
    -----
    If `given` is discrete, rows are rearranged among those with the same values, and the test is
    exact. Otherwise curves in x and in y are regressed on it, and the test is of the covariances
    of what is left. That test extends the one of Shah and Peters. It is approximate, uses no
    random numbers, and takes only the default statistic.

    References
    ----------
    Shah and Peters (2020), on the generalised covariance measure.

    Examples
    --------
    Both variables follow z, and nothing else links them.

    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> z = rng.normal(size=200)
    >>> x, y = 2 * z + rng.normal(size=(2, 200))
    >>> nt.independence_test(x, y, rng=0).pvalue
    0.001
    >>> result = nt.independence_test(x, y, given=z)
    >>> result.pvalue > 0.05, result.exact
    (True, False)
    """
    chosen = find_statistic(statistic, "independence", alternative)
    procedure = Procedure(chosen, permute, n_resamples, nan_policy, scale, extrapolate)
    check_given(given, learner)
    distances, generator = metrics_of_pair(metric, chosen, nan_policy), np.random.default_rng(rng)
    with running(n_jobs, progress):
        variables = paired_under(distances, nan_policy, x, y, given, generator)
        if given is None:
            first, second = variables
            result = procedure.relate(first, second, generator, with_labels(variables))
        else:
            result = Conditional(procedure, learner).relate(variables, generator)
    return with_metrics(result, *distances)
