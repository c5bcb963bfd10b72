"""Level and power at 0.05 of the default tests on clusters and on matched pairs.

    python benchmarks/designs.py [RUNS [PART ...]]

The parts are two-sample, k-sample, independence and pairs; by default all. Each test has 199
resamples. The rival for clusters is Welch's or Pearson's test of the clusters' means.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy import signal, stats

import nntests as nt

RESAMPLES = 199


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


# The sizes of each sample's clusters, their rows, and the shift.
SAMPLES = {
    "15 + 15 of 10": (equal(10, 15), equal(10, 15), normal, 0.6),
    "15 + 15 of 1 to 20": (uniform(1, 20, 15), uniform(1, 20, 15), normal, 0.6),
    "15 + 15, log-normal and informative": (skewed(15), skewed(15), informative, 1.0),
    "5 + 5 of 1 to 20": (uniform(1, 20, 5), uniform(1, 20, 5), normal, 1.2),
    "15 + 15 of 10, and one of 300": (equal(10, 15), with_one(300, equal(10, 15)), normal, 0.6),
    "40 of 1 to 3 + 8 of 20 to 40": (uniform(1, 3, 40), uniform(20, 40, 8), normal, 0.6),
    "the same, rare events": (uniform(1, 3, 40), uniform(20, 40, 8), rare, None),
    "8 of 1 to 3 + 30 of 10 to 20": (uniform(1, 3, 8), uniform(10, 20, 30), normal, 0.7),
    "the same, unrelated rows": (uniform(1, 3, 8), uniform(10, 20, 30), unrelated, 0.7),
    "the same, AR(0.9) rows": (uniform(1, 3, 8), uniform(10, 20, 30), serial, 1.0),
}
THREE_SAMPLES = {
    "8 of 1 to 3 + 12 of 2 to 12 + 20 of 10 to 20": (
        [uniform(1, 3, 8), uniform(2, 12, 12), uniform(10, 20, 20)],
        0.7,
    )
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
    "30 pairs, spread 100": (30, 100, stats.norm, 0.6),
    "30 pairs, spread 1e6": (30, 1e6, stats.norm, 0.6),
    "30 pairs, spread 100, Cauchy": (30, 100, stats.cauchy, 1.0),
    "10 pairs, spread 100": (10, 100, stats.norm, 1.0),
    "200 pairs, spread 3": (200, 3, stats.norm, 0.17),
}


def means(values, ids):
    return pd.Series(values).groupby(ids).mean()


def two_samples(first, second, rows, effect, rng):
    sizes = first(rng), second(rng)
    ids = np.split(np.arange(sum(map(len, sizes))).repeat(np.concatenate(sizes)), [sizes[0].sum()])
    x, y = rows(sizes[0], rng), rows(sizes[1], rng) + effect
    ours = nt.two_sample_test(x, y, permute=nt.Clusters(ids), n_resamples=RESAMPLES, rng=rng)
    return ours, stats.ttest_ind(means(x, ids[0]), means(y, ids[1]), equal_var=False)


def three_samples(draws, effect, rng):
    sizes = [draw(rng) for draw in draws]
    ids = [np.arange(len(part)).repeat(part) + 100 * place for place, part in enumerate(sizes)]
    samples = [normal(part, rng) + effect * (place == 1) for place, part in enumerate(sizes)]
    ours = nt.k_sample_test(*samples, permute=nt.Clusters(ids), n_resamples=RESAMPLES, rng=rng)
    return ours, stats.f_oneway(*map(means, samples, ids), equal_var=False)


def two_variables(draw, x_rows, y_rows, effect, rng):
    sizes = draw(rng)
    ids, x = np.arange(len(sizes)).repeat(sizes), x_rows(sizes, rng)
    y = y_rows(sizes, rng) + effect * x
    ours = nt.independence_test(x, y, permute=nt.Clusters(ids), n_resamples=RESAMPLES, rng=rng)
    return ours, stats.pearsonr(means(x, ids), means(y, ids))


def matched(count, spread, law, effect, rng):
    subjects, ids = rng.normal(0, spread, count), np.arange(count)
    differences = effect + law.rvs(size=count, random_state=rng)
    x, y = subjects + rng.normal(0, 0.5, count) + np.outer([-0.5, 0.5], differences)
    ours = nt.two_sample_test(x, y, permute=nt.Within(ids), n_resamples=RESAMPLES, rng=rng)
    return ours, stats.wilcoxon(differences)


def pvalues(run, runs):
    """(run, test), ours first."""
    rng = np.random.default_rng(2027)
    return np.array([[test.pvalue for test in run(rng)] for _ in range(runs)])


def measure(cases, run, rival, runs):
    print(f"| Case | Level | {rival} level | Effect | Power | {rival} power |")
    nulls = []
    for name, (*settings, effect) in cases.items():
        nulls.append(pvalues(partial(run, *settings, 0), runs))
        cells = [f"{share:.3f}" for share in np.mean(nulls[-1] <= 0.05, axis=0)]
        if effect:
            power = np.mean(pvalues(partial(run, *settings, effect), runs) <= 0.05, axis=0)
            cells += [str(effect), *(f"{share:.2f}" for share in power)]
        print("|", " | ".join([name, *cells, *[""] * (5 - len(cells))]), "|", flush=True)
    print(f"Our mean level at 0.01: {np.mean(np.vstack(nulls)[:, 0] <= 0.01):.4f}\n", flush=True)


if __name__ == "__main__":
    parts = {
        "two-sample": (SAMPLES, two_samples, "Welch's"),
        "k-sample": (THREE_SAMPLES, three_samples, "Welch's"),
        "independence": (INDEPENDENCE, two_variables, "Pearson's"),
        "pairs": (PAIRS, matched, "Wilcoxon's"),
    }
    for part in sys.argv[2:] or parts:
        measure(*parts[part], int(sys.argv[1]) if sys.argv[1:] else 1000)
