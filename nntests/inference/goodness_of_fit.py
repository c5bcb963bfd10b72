"""Does this sample come from that distribution?"""

import inspect
from typing import Any

import numpy as np

from ..inputs.door import NanPolicy, paired, pooled
from ..inputs.frames import read
from ..kernels.threads import running
from ..resampling.result import TestResult
from ..statistics.lookup import StatisticLike, two_sample_statistic
from .missing import propagates
from .permutation_tests import Seed
from .procedure import Procedure

_FEWEST_DRAWS = 1000
_DRAWS_PER_ROW = 4


@propagates(TestResult.undefined)
def goodness_of_fit_test(
    x: Any,
    distribution: Any,
    *,
    statistic: StatisticLike = "auto",
    n_resamples: int = 999,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    scale: bool = True,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> TestResult:
    """Test by simulation whether a sample comes from a fully specified distribution.

    A large reference sample is drawn from `distribution`. Under the null it is exchangeable with
    `x`, so the Monte Carlo samples are taken from the two together and the p-value is exact.

    `distribution` is a SciPy distribution, univariate or multivariate, or a function
    `sampler(size, rng)` or `sampler(size)` that returns `size` rows. If its parameters were fitted
    to `x`, the p-value is too large. The other options are those of `two_sample_test`.
    """
    procedure = Procedure(two_sample_statistic(statistic), None, n_resamples, nan_policy, scale)
    generator = np.random.default_rng(rng)
    rows = len(paired(nan_policy, x=x)[0])
    # A stream of its own: x itself may have been drawn with the seed that was passed here.
    source = np.random.default_rng(generator.integers(2**62))
    draws = _draw(distribution, max(_FEWEST_DRAWS, _DRAWS_PER_ROW * rows), source)
    variable, sizes = pooled(nan_policy, x=x, distribution=draws)
    with running(n_jobs, progress):
        return procedure.compare(variable, sizes, generator, "goodness of fit")


def _draw(distribution: Any, size: int, rng: np.random.Generator) -> Any:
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
