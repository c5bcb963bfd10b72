"""The level of every built-in statistic on independent rows, clean and messy."""

import numpy as np

import nntests as nt

from ..common import Benchmark
from .runs import OPTIONS, shares

# A sampler, and the sizes of two samples.
NULLS = {
    "continuous": (lambda size, rng: rng.normal(size=(size, 2)), (50, 50)),
    "rounded": (lambda size, rng: rng.normal(size=size).round(), (50, 50)),
    "sparse binary": (lambda size, rng: rng.random((size, 3)) < 0.05, (50, 50)),
    "10 against 300 rows": (lambda size, rng: rng.exponential(size=(size, 2)), (10, 300)),
    "50 columns": (lambda size, rng: rng.normal(size=(size, 50)), (50, 50)),
}


def two_samples(sampler, n, m, rng, **options):
    return nt.two_sample_test(sampler(n, rng), sampler(m, rng), rng=rng, **options)


def two_variables(sampler, n, m, rng, **options):
    """Unequal sizes become the two levels of x."""
    x = sampler(n, rng) if n == m else np.repeat(["a", "b"], [n, m])
    return nt.independence_test(x, sampler(len(x), rng), rng=rng, **options)


def one_sample(sampler, n, m, rng, **options):
    return nt.goodness_of_fit_test(sampler(n, rng), sampler, rng=rng, **options)


TESTS = {
    "two samples, default": (two_samples, "auto"),
    "independence, default": (two_variables, "auto"),
    "goodness of fit, default": (one_sample, "auto"),
    "two samples, `KL`": (two_samples, "kl"),
    "two samples, `MMD`": (two_samples, "mmd"),
    "two samples, `Energy`": (two_samples, "energy"),
    "independence, `MI`": (two_variables, "mi"),
    "independence, `KSG`": (two_variables, "ksg"),
    "independence, `HSIC`": (two_variables, "hsic"),
    "independence, `DistanceCovariance`": (two_variables, "dcov"),
}


def pvalues(case, rng):
    test, statistic = TESTS[case]
    return {
        null: test(sampler, *sizes, rng, statistic=statistic, **OPTIONS).pvalue
        for null, (sampler, sizes) in NULLS.items()
    }


def levels(settings):
    return shares(settings, TESTS, pvalues)


def figures(table):
    cells = table[list(NULLS)].to_numpy()
    return {"mean": cells.mean(), "smallest": cells.min(), "largest": cells.max()}


BENCHMARKS = {
    "plain-level": Benchmark("The level on clean and messy rows.", levels, 1000, figures=figures)
}
