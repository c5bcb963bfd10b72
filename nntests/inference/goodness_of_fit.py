"""Does this sample come from that distribution?"""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy import stats

from ..designs.choice import choose_design
from ..designs.plans import Design, Independent, Serial, check_order_only
from ..inputs.dataset.names import Dataset
from ..inputs.frames import read
from ..inputs.ties import tied_columns
from ..inputs.variables import NanPolicy, Variable, paired, pooled
from ..parallel.threads import running
from ..resampling.engine import check_resamples
from ..results.left_out import incomplete
from ..results.significance import TestResult
from ..statistics.alternatives import SIGNS, Alternative, check_alternative
from ..statistics.data import sample_labels
from ..statistics.lookup import StatisticLike, find_statistic
from ..temporal.order import Ordering, order_of_samples
from .distributions.bootstrap import Fitted, GoodnessOfFitResult, bootstrap_test
from .distributions.kinds import is_family
from .distributions.prefitted import PREFITTED, fitted_family
from .distributions.rounding import Grid, rounding_grids
from .extrapolation import beyond_the_null, is_at_floor
from .findings import about_fit, with_shift
from .missing import propagates
from .permutation_tests import Seed
from .procedure import Comparison, Procedure

_FEWEST_DRAWS = 1000
_DRAWS_PER_ROW = 4
_AGAINST_DRAWS = Comparison("goodness of fit", ("the sample", "the distribution"))


@propagates(GoodnessOfFitResult.undefined)
def goodness_of_fit_test(
    x: Any,
    distribution: Any,
    *,
    data: Any = None,
    known_params: Mapping[str, float] | None = None,
    statistic: StatisticLike = "auto",
    alternative: Alternative = None,
    permute: Serial | Independent | None = None,
    n_resamples: int = 999,
    extrapolate: bool = False,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    scale: bool = True,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> GoodnessOfFitResult:
    """Test by simulation whether a sample comes from a family, or from one distribution.

    Parameters
    ----------
    x : array_like, table or names
        The sample, with one observation in each row.
    distribution : SciPy family, SciPy distribution or callable
        A family, such as `scipy.stats.norm`, `scipy.stats.poisson` or the class
        `scipy.stats.Normal`. Or one distribution: a SciPy distribution with its parameters,
        univariate or multivariate, or a function `sampler(size, rng)` or `sampler(size)` that
        returns `size` rows.
    data : table, optional
        The table whose columns `x` names.
    known_params : dict, optional
        A family's parameters that are not to be fitted, such as `{"loc": 0}`. The location of a
        discrete family is never fitted.
    statistic : str, Statistic or callable, default "auto"
        As in `two_sample_test`. A family takes only the default.
    alternative : {"two-sided", "greater", "less"}, optional
        As in `two_sample_test`, with the distribution as y. A family has no one-sided test.
    permute : Serial or Independent, optional
        Whether the rows are a time series; by default their order decides. The test of a series
        asks for more evidence, by as much as its memory calls for.
    n_resamples : int, default 999
        Samples to simulate from a family, or arrangements to try for one distribution.
    extrapolate : bool, default False
        Whether to replace the smallest possible p-value, 1 / (n_resamples + 1), by a cautious
        estimate below it. The result is then not `exact`.
    rng : int, SeedSequence or Generator, optional
        A seed or generator. One seed gives one result, for any `n_jobs`.
    nan_policy : {"raise", "omit", "propagate"}, default "raise"
        Whether missing values raise an error, drop their rows, or give a NaN result.
    scale : bool, default True
        Whether to give all columns the same spread before measuring distances. A family measures
        none, and refuses False.
    n_jobs : int, optional
        The number of threads; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    GoodnessOfFitResult
        A `TestResult` whose `parameters` hold a family's fit.

    Notes
    -----
    A family is fitted to `x`, and fitted again to each sample that is simulated from that fit. The
    p-value is exact if only a location and a scale are fitted and `x` is not rounded;
    `result.exact` says so.

    For one distribution, `statistic` compares `x` with a large sample from it, and the p-value is
    exact unless `x` is rounded. The parameters must not come from `x`. Where they plainly do, as
    in `norm(x.mean(), x.std())` or the same with a few decimals, the default statistic tests their
    family instead.

    Examples
    --------
    >>> from scipy import stats
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x = rng.exponential(size=100)
    >>> nt.goodness_of_fit_test(x, stats.norm, n_resamples=99, rng=0).pvalue
    0.01
    >>> nt.goodness_of_fit_test(x, stats.expon(0, 1), rng=0).pvalue > 0.05
    True
    """
    check_resamples(n_resamples)
    check_alternative(alternative)
    generator = np.random.default_rng(rng)
    x = Dataset.of(data).column("x", x)
    (sample,) = paired(nan_policy, x=x)
    if not scale and (is_family(distribution) or distribution is stats.multivariate_normal):
        raise ValueError(
            "scale=False changes the distances between rows, but the test of a family measures "
            "none; leave scale out."
        )
    default = isinstance(statistic, str) and statistic.lower() == "auto"
    may_be_fitted = default and not (known_params or SIGNS[alternative])
    if fitted := fitted_family(distribution, sample) if may_be_fitted else None:
        distribution, known_params = fitted
    check_order_only(permute)
    chosen = find_statistic(statistic, "two-sample", alternative)
    procedure, member = Procedure(chosen, Independent(), n_resamples, nan_policy, scale), None
    if is_family(distribution) or distribution is stats.multivariate_normal:
        _check_family_options(None if default else statistic, alternative, known_params)
        member = Fitted.of(sample, distribution, known_params or {})
    elif known_params:
        raise ValueError(
            "known_params goes with a family, such as scipy.stats.gamma, but distribution has its "
            "parameters already; leave out one or the other."
        )

    def test(design: Design, rng: np.random.Generator) -> TestResult:
        # A stream of its own: x itself may have been drawn with the seed that was passed here.
        source = np.random.default_rng(rng.integers(2**62))
        if member and design == Independent():
            return bootstrap_test(sample, member, n_resamples, source)
        count = max(_FEWEST_DRAWS, _DRAWS_PER_ROW * len(sample))
        draws = member.fit.draw(count, source) if member else _draw(distribution, count, source)
        variable, sizes, is_rounded = _beside(x, draws, nan_policy)
        if design == Independent():
            result = procedure.compare(variable, sizes, rng, _AGAINST_DRAWS)
        else:
            rows = np.append(sample.own_clock().order, np.arange(len(sample), len(variable)))
            result = procedure.series.compare(variable.rows(rows), sizes, rng, bool(member))
            result = procedure.titled(result, _AGAINST_DRAWS.title, design)
            result = with_shift(result, variable, sample_labels(sizes), _AGAINST_DRAWS.samples)
        fit = GoodnessOfFitResult(**vars(result))
        if member:
            fit = replace(fit, method=f"{member.method}, Serial", parameters=member.fit.parameters)
        exact = result.exact and not is_rounded
        return replace(fit, n=len(sample), left_out=incomplete(sample), exact=exact)

    with running(n_jobs, progress):
        order = None if permute else order_of_samples([Ordering(sample)])
        result = choose_design(permute, order, test, generator).result()
    if extrapolate and is_at_floor(result):
        result = beyond_the_null(result)
    if fitted:
        result = replace(result, notes=(PREFITTED, *result.notes))
    result = about_fit(result, sample, member.name if member else None, chosen)
    return cast(GoodnessOfFitResult, result)


def _beside(x: Any, draws: Any, nan_policy: NanPolicy) -> tuple[Variable, tuple[int, ...], bool]:
    """The rows of x and the draws, their sizes, and whether the draws were rounded as x is.

    Without that, the ties of x would count against it.
    """
    variable, sizes = pooled(nan_policy, x=x, distribution=draws)
    grid = rounding_grids(variable.values[: sizes[0]])
    continuous = ~tied_columns(variable.values[sizes[0] :]) & ~variable.categorical
    values = Grid(grid.origin, steps := continuous * grid.step).nearest(variable.values)
    return replace(variable, values=values, clock=None), sizes, bool(steps.any())


def _check_family_options(
    statistic: StatisticLike | None, alternative: Alternative, known_params: Any
) -> None:
    if SIGNS[alternative]:
        raise ValueError(
            f"alternative={alternative!r} asks on which side of one distribution x lies, but a "
            "family is fitted to x; leave alternative out, or give the parameters."
        )
    if not isinstance(known_params, Mapping | None):
        raise TypeError(
            f'known_params must map names to values, as {{"loc": 0}} does, not {known_params!r}.'
        )
    if statistic is not None:
        raise ValueError(
            f"statistic={statistic!r} compares x with a sample from one distribution, but a family "
            "was given; leave statistic out, or give the parameters, as in scipy.stats.norm(0, 1)."
        )


def _draw(distribution: Any, size: int, rng: np.random.Generator) -> Any:
    multivariate = type(distribution).__module__ == type(stats.multivariate_normal).__module__
    if callable(distribution) and (multivariate or hasattr(distribution, "icdf")):
        raise TypeError(
            "distribution is a family that cannot be fitted, as only those of one column and "
            "multivariate_normal can; call it with its parameters."
        )
    if hasattr(distribution, "rvs"):
        draws = distribution.rvs(size=size, random_state=rng)
    elif hasattr(distribution, "sample") and hasattr(distribution, "icdf"):
        draws = distribution.sample(size, rng=rng)
    elif callable(distribution):
        draws = _call_sampler(distribution, size, rng)
    else:
        raise TypeError(
            "distribution must be a SciPy distribution, such as scipy.stats.norm(0, 1), or a "
            f"function sampler(size, rng), not {type(distribution).__name__}."
        )
    rows = len(read("distribution's sample", draws).frame)
    if rows != size:
        raise ValueError(f"distribution gave {rows} rows when it was asked for {size}.")
    return draws


def _call_sampler(sampler: Any, size: int, rng: np.random.Generator) -> Any:
    if hasattr(getattr(sampler, "__self__", None), "rvs"):
        if sampler.__name__ != "rvs":
            raise TypeError(
                f"distribution is the method {sampler.__name__}, which draws no samples; pass the "
                f"distribution itself, without .{sampler.__name__}."
            )
        return sampler(size=size, random_state=rng)
    try:
        parameters = inspect.signature(sampler).parameters
    except ValueError:  # NumPy's compiled samplers may have no signature.
        return sampler(size=size)
    seeded = {name: rng for name in ("rng", "random_state") if name in parameters}
    required = [
        name
        for name, parameter in parameters.items()
        if parameter.default is parameter.empty
        and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
    ]
    if len(required) == 2 and not seeded:
        seeded = {required[required[1] != "size"]: rng}
    size_name = next(
        (name for name in ("size", *required) if name in parameters.keys() - seeded), None
    )
    return sampler(**seeded, **{size_name: size}) if size_name else sampler(size, **seeded)
