"""Level and power of the default tests on strata, matched pairs and clusters.

Each design's function gives our result and that of a rival.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import signal, stats

import nntests as nt

from ..common import Benchmark
from .runs import OPTIONS, shares, summaries


def equal(size, count):
    return lambda rng: np.full(count, size)


def uniform(low, high, count):
    return lambda rng: rng.integers(low, high + 1, count)


def skewed(count):
    return lambda rng: np.ceil(rng.lognormal(1.7, 1.2, count)).astype(int)


def with_one(size, others):
    return lambda rng: np.append(others(rng), size)


def normal(sizes, rng, between=0.5):
    """Rows of unit variance, of which the share between² is their cluster's."""
    shared = rng.normal(0, between, len(sizes)).repeat(sizes)
    return shared + rng.normal(0, np.sqrt(1 - between**2), sizes.sum())


def unrelated(sizes, rng):
    return rng.normal(size=sizes.sum())


def serial(sizes, rng):
    """Each cluster is a stretch of its own AR(0.9) series."""
    noise = rng.normal(0, np.sqrt(0.19), (len(sizes), sizes.max() + 40))
    series = signal.lfilter([1], [1, -0.9], noise)[:, 40:]
    return series[np.arange(sizes.max()) < sizes[:, None]]


def rare(sizes, rng):
    return (normal(sizes, rng) > 1.7) * 1.0


def drifting(sizes, rng):
    return normal(sizes, rng) + np.concatenate([np.sqrt(np.arange(size)) for size in sizes])


def informative(sizes, rng):
    """Larger clusters have larger values."""
    return normal(sizes, rng) + 0.7 * np.log(sizes).repeat(sizes)


# The sizes of each sample's clusters, their rows, and the shift of the second sample.
FEW_LARGE = uniform(1, 3, 40), uniform(20, 40, 8)
FEW_SMALL = uniform(1, 3, 8), uniform(10, 20, 30)
SAMPLES = {
    "15 + 15 of 10": ([equal(10, 15)] * 2, normal, 0.6),
    "15 + 15 of 1 to 20": ([uniform(1, 20, 15)] * 2, normal, 0.6),
    "15 + 15, log-normal and informative": ([skewed(15)] * 2, informative, 1.0),
    "5 + 5 of 1 to 20": ([uniform(1, 20, 5)] * 2, normal, 1.2),
    "15 + 15 of 10, and one of 300": ([equal(10, 15), with_one(300, equal(10, 15))], normal, 0.6),
    "40 of 1 to 3 + 8 of 20 to 40": (FEW_LARGE, normal, 0.6),
    "the same, rare events": (FEW_LARGE, rare, None),
    "8 of 1 to 3 + 30 of 10 to 20": (FEW_SMALL, normal, 0.7),
    "the same, unrelated rows": (FEW_SMALL, unrelated, 0.7),
    "the same, AR(0.9) rows": (FEW_SMALL, serial, 1.0),
    "8 of 1 to 3 + 12 of 2 to 12 + 20 of 10 to 20": (
        [uniform(1, 3, 8), uniform(2, 12, 12), uniform(10, 20, 20)],
        normal,
        None,
    ),
}
# The clusters' sizes, the rows of x and of y, and the slope.
INDEPENDENCE = {
    "30 of 10": (equal(10, 30), normal, normal, 0.2),
    "30 of 1 to 20": (uniform(1, 20, 30), normal, normal, 0.2),
    "30, log-normal sizes": (skewed(30), normal, normal, 0.2),
    "the same, informative for x": (skewed(30), informative, normal, 0.2),
    "the same, both drift over visits": (skewed(30), drifting, drifting, None),
    "the same, AR(0.9) rows": (skewed(30), serial, serial, 0.4),
    "the same, rare events": (skewed(30), rare, rare, None),
    "8 of 1 to 40": (uniform(1, 40, 8), normal, normal, 0.4),
}
# The number of pairs, the subjects' spread, the differences' law and their shift.
PAIRS = {
    "30 pairs, spread 0": (30, 0, stats.norm, 0.6),
    "30 pairs, spread 1,000,000": (30, 1e6, stats.norm, 0.6),
    "30 pairs, spread 100, Cauchy": (30, 100, stats.cauchy, 1.0),
    "10 pairs, spread 100": (10, 100, stats.norm, 1.0),
    "200 pairs, spread 3": (200, 3, stats.norm, 0.17),
}
# Whether x and y are two samples, and their shift or slope.
STRATA = {"independence": (False, 0.15), "two samples": (True, 0.2)}


def means(values, ids):
    return pd.Series(values).groupby(ids).mean()


def clustered_samples(draws, rows, effect, rng, **options):
    sizes = [draw(rng) for draw in draws]
    ids = [np.arange(len(part)).repeat(part) + 100 * place for place, part in enumerate(sizes)]
    samples = [rows(part, rng) for part in sizes]
    samples[1] += effect
    test = nt.two_sample_test if len(samples) == 2 else nt.k_sample_test
    ours = test(*samples, permute=nt.Clusters(ids), rng=rng, **options)
    cluster_means = map(means, samples, ids)
    if len(samples) == 2:
        return ours, stats.ttest_ind(*cluster_means, equal_var=False)
    return ours, stats.f_oneway(*cluster_means, equal_var=False)


def clustered_variables(draw, x_rows, y_rows, effect, rng, **options):
    sizes = draw(rng)
    ids, x = np.arange(len(sizes)).repeat(sizes), x_rows(sizes, rng)
    y = y_rows(sizes, rng) + effect * x
    ours = nt.independence_test(x, y, permute=nt.Clusters(ids), rng=rng, **options)
    return ours, stats.pearsonr(means(x, ids), means(y, ids))


def matched(count, spread, law, effect, rng, **options):
    subjects, ids = rng.normal(0, spread, count), np.arange(count)
    differences = effect + law.rvs(size=count, random_state=rng)
    x, y = subjects + rng.normal(0, 0.5, count) + np.outer([-0.5, 0.5], differences)
    ours = nt.two_sample_test(x, y, permute=nt.Within(ids), rng=rng, **options)
    return ours, stats.wilcoxon(differences)


def stratified(are_samples, effect, rng, **options):
    """The rival is the same test without the strata."""
    first, second = rng.integers(10, size=(2, 500))
    x, noise = first + rng.normal(size=500), rng.normal(size=500)
    if are_samples:
        second = np.maximum(first, second)
        test, strata = partial(nt.two_sample_test, x, second + noise + effect), (first, second)
    else:
        test, strata = partial(nt.independence_test, x, first + noise + effect * x), first
    return [test(permute=p, rng=rng, **options) for p in (nt.Within(strata), nt.Independent())]


def pvalues(cases, design, case, rng):
    *arguments, effect = cases[case]
    ours, rival = design(*arguments, 0, rng, **OPTIONS)
    found = {"level": ours.pvalue, "rival's level": rival.pvalue}
    if effect:
        ours, rival = design(*arguments, effect, rng, **OPTIONS)
        found |= {"power": ours.pvalue, "rival's power": rival.pvalue}
    return found


def rejections(about, cases, design, runs):
    def measure(settings):
        table = shares(settings, cases, partial(pvalues, cases, design))
        table.insert(3, "effect", [cases[case][-1] for case in table["case"]])
        return table

    return Benchmark(about, measure, runs, figures=summaries)


BENCHMARKS = {
    "strata": rejections("Tests within ten strata.", STRATA, stratified, 500),
    "matched-pairs": rejections("Matched pairs, beside Wilcoxon's test.", PAIRS, matched, 1000),
    "cluster-samples": rejections("Samples of clusters.", SAMPLES, clustered_samples, 500),
    "cluster-pairs": rejections("Variables in clusters.", INDEPENDENCE, clustered_variables, 500),
}
