"""`separation` against closed forms, with 10 columns."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import integrate, optimize, stats

import nntests as nt

from ..common import Benchmark
from ..repeats import repeated

COLUMNS = 10
SIZES = (0.0, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)


def shift_for(size):
    return 2 * stats.norm.ppf((1 + size) / 2)


def spread_for(size, columns):
    """The factor by which that many normal columns must widen."""

    def distance(factor):
        edge = columns * np.log(factor**2) / (1 - factor**-2)
        return stats.chi2.cdf(edge, columns) - stats.chi2.cdf(edge / factor**2, columns)

    return optimize.brentq(lambda f: distance(f) - size, 1 + 1e-9, 100) if size else 1.0


@cache
def correlation_for(size):
    """The sum and the difference of the pair get the variances 1 + r and 1 - r."""

    def distance(r):
        def gap(u):
            edge = np.sqrt(max(0, (u**2 * r / (1 + r) - np.log(1 - r**2)) * (1 - r) / r))
            inside = [2 * stats.norm.cdf(edge / sd) - 1 for sd in (np.sqrt(1 - r), 1)]
            return stats.norm.pdf(u, 0, np.sqrt(1 + r)) * inside[0] - stats.norm.pdf(u) * inside[1]

        return integrate.quad(gap, -12, 12)[0]

    return optimize.brentq(lambda r: distance(r) - size, 1e-6, 1 - 1e-6) if size else 0.0


def one_shift(rng, x, y, size):
    y[:, 0] += shift_for(size)


def all_shift(rng, x, y, size):
    y += shift_for(size) / np.sqrt(COLUMNS) * rng.choice([-1, 1], COLUMNS)


def mixed_shift(rng, x, y, size):
    """In correlated, skewed columns."""
    all_shift(rng, x, y, size)
    mixing = np.eye(COLUMNS) + rng.uniform(0, 0.6, (COLUMNS, COLUMNS))
    x[:], y[:] = np.exp(x @ mixing / 2), np.exp(y @ mixing / 2)


def one_spread(rng, x, y, size):
    y[:, 0] *= spread_for(size, 1)


def all_spread(rng, x, y, size):
    y *= spread_for(size, COLUMNS)


def correlation(rng, x, y, size):
    r = correlation_for(size)
    y[:, 1] = r * y[:, 0] + np.sqrt(1 - r**2) * y[:, 1]


def cluster(rng, x, y, size):
    moved = rng.random(len(y)) < size
    y[moved] = 0.05 * y[moved] + 0.5


def uniform_shift(rng, x, y, size):
    x[:], y[:] = stats.norm.cdf(x), stats.norm.cdf(y)
    y[:, :2] += 1 - np.sqrt(1 - size)


def blanks(rng, x, y, size):
    x[rng.random(len(x)) < 0.1, 0] = y[rng.random(len(y)) < 0.1 + size, 0] = np.nan


def labels(rng, x, y, size):
    """Of 20 labels, half gain what the others lose."""
    shares = (1 + np.repeat([size, -size], 10)) / 20
    first, second = rng.choice(20, len(x), p=shares), rng.choice(20, len(y), p=shares[::-1])
    return [
        pd.DataFrame(side[:, 1:]).assign(label=pd.Categorical(codes))
        for side, codes in ((x, first), (y, second))
    ]


# Each changes two standard normal samples in place, or gives new ones.
KINDS = {
    "one column shifts": one_shift,
    "all columns shift": all_shift,
    "all shift, correlated and skewed": mixed_shift,
    "one column widens": one_spread,
    "all columns widen": all_spread,
    "two columns become correlated": correlation,
    "a tight cluster appears": cluster,
    "two uniform columns shift": uniform_shift,
    "a column gains blanks": blanks,
    "20 labels change their shares": labels,
}


def accuracy(settings):
    """A column of mean estimates for each true size, and counts of the runs that miss it."""
    rows, sizes = (200, SIZES[-1:]) if settings.quick else (5000, SIZES)

    def at_size(kind, size, rng):
        x, y = rng.normal(size=(2, rows, COLUMNS))
        x, y = kind(rng, x, y, size) or (x, y)
        found = nt.separation(x, y, rng=rng, nan_policy="include")
        return {
            "truth": f"{size:g}",
            "value": found.value,
            "estimates": 1,
            "far": abs(found.value - size) > 0.04,
            "low_above": found.confidence_interval.low > size,
            "high_below": found.confidence_interval.high < size,
        }

    found = repeated(settings, KINDS, lambda kind, rng: [at_size(kind, s, rng) for s in sizes])
    counts = found.drop(columns=["truth", "value"]).groupby("case").sum()
    return found.pivot_table("value", "case", "truth", sort=False).join(counts).reset_index()


def totals(table):
    return {
        f"all_{name}": table[name].sum() for name in ("estimates", "far", "low_above", "high_below")
    }


BENCHMARKS = {
    "drift-separation": Benchmark("Separation against its true value.", accuracy, 5, figures=totals)
}
