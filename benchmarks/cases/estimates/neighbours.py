"""Errors of the plain neighbour estimators, against closed forms."""

from functools import partial

import numpy as np

import nntests as nt

from ..common import Benchmark
from ..repeats import means

NORMAL_ENTROPY = np.log(2 * np.pi * np.e) / 2


def estimates(rng, shape, treat):
    """Each estimate's name, its value, and its true value for one column."""
    x, noise, z, other = rng.normal(size=(4, *shape))
    y, information = 0.6 * x + 0.8 * noise, -np.log(0.8)
    entropy = partial(nt.entropy, estimator="density")

    def divergence(first, second):
        return nt.kl_divergence(
            *np.split(treat(np.vstack([first, second])), 2), estimator="density"
        )

    yield "entropy, normal", entropy(treat(x)), NORMAL_ENTROPY
    yield "entropy, uniform", entropy(treat(rng.uniform(0, 2, shape))), np.log(2)
    yield "conditional entropy", entropy(treat(y), given=treat(x)), NORMAL_ENTROPY - information
    yield "divergence, shift", divergence(x, other + 0.5), 1 / 8
    yield "divergence, scale", divergence(x, 2 * other), np.log(2) - 3 / 8
    for estimator in ("ksg", "density"):
        plain = nt.mutual_information(treat(x), treat(y), estimator=estimator)
        yield f'information, `"{estimator}"`', plain, information
        confounded = treat(x + 0.5 * z[:, :1]), treat(y + 0.5 * z[:, :1])
        given = nt.mutual_information(*confounded, given=treat(z[:, 0]), estimator=estimator)
        yield f'conditional information, `"{estimator}"`', given, information


def rounded(values):
    step = values.std(axis=0) / 10
    return np.round(values / step) * step


CASES = {
    "1 column": (1, np.asarray),
    "2 columns": (2, np.asarray),
    "1 column, rounded": (1, rounded),
    "2 columns, rounded": (2, rounded),
}


def errors(settings):
    def trial(case, rng):
        columns, treat = case
        found = estimates(rng, (200 if settings.quick else 10_000, columns), treat)
        return [{"estimate": name, "error": value - columns * one} for name, value, one in found]

    table = means(settings, CASES, trial, by=["estimate"])
    return table.pivot_table("error", "estimate", "case", sort=False).reset_index()


BENCHMARKS = {
    "information-neighbours": Benchmark("Errors of the neighbour estimators.", errors, 20)
}
