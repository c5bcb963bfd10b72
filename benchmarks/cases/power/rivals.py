"""The tests that the default is measured against. All see the same scaled columns as it does."""

import numba
import numpy as np
import pandas as pd
from scipy import linalg, special, stats
from scipy.spatial.distance import pdist, squareform

import nntests as nt


def numeric(data):
    return pd.get_dummies(pd.DataFrame(data)).to_numpy(dtype=float)


def coordinates(points):
    """Scaled columns, with each category as an indicator."""
    parts = [
        column[:, None] == np.unique(column) if categorical else column[:, None]
        for column, categorical in zip(points.values.T, points.categorical, strict=True)
    ]
    return np.hstack(parts).astype(float)


def fuse_grams(points):
    """MMD-FUSE's kernels (Biggs, Schrab and Gretton, 2023): (n, n, 20), with a zero diagonal."""
    grams = []
    for metric, power in (("euclidean", 2), ("cityblock", 1)):
        distances = pdist(coordinates(points), metric).astype(np.float32)
        low, high = np.quantile(distances[distances > 0], [0.05, 0.95])
        widths = np.linspace(low / 2, 2 * high, 10, dtype=np.float32)[:, None, None]
        exponents = squareform(distances) ** power * (-1 / power / widths**power)
        grams.append(np.exp(np.maximum(exponents, -60)))
    return np.concatenate(grams) * (1 - np.eye(len(points), dtype=np.float32))


def soft_maximum(values, sharpness):
    return special.logsumexp(sharpness * values, axis=0) / sharpness


class FusedMMD:
    """A soft maximum of unbiased MMDs, each divided by its kernel's root mean square."""

    def prepare(self, data):
        (n, m), grams = data.sizes, fuse_grams(data.points)
        smaller = min(n, m)
        pairs = smaller * (smaller - 1)
        norms = np.sqrt(np.sum(grams**2, axis=(1, 2)) / pairs)

        def evaluate(batch):
            first = (batch.argsort(axis=1) < n).T.astype(np.float32)
            xx = np.einsum("kib,ib->kb", grams @ first, first)
            xy = grams.sum(axis=2) @ first - xx
            yy = grams.sum(axis=(1, 2))[:, None] - xx - 2 * xy
            mmd = xx / (n * n - n) + yy / (m * m - m) - 2 * xy / (n * m)
            return soft_maximum(mmd / norms[:, None], np.sqrt(pairs))

        return nt.Prepared(evaluate)


@numba.njit(cache=True, fastmath=True)
def permuted_products(left, right, batch):
    """(kernel, permutation). One kernel at a time, so that its two matrices stay in the cache."""
    sums = np.zeros((len(left), len(batch)))
    for c in range(len(left)):
        for b, order in enumerate(batch):
            for i in range(len(order)):
                row, moved, total = left[c, i], right[c, order[i]], np.float32(0)
                for j in range(i):
                    total += row[j] * moved[order[j]]
                sums[c, b] += total
    return 2 * sums


def u_centred(grams):
    n, rows = grams.shape[1], grams.sum(axis=2, keepdims=True)
    total = rows.sum(axis=1, keepdims=True)
    centred = grams - (rows + rows.transpose(0, 2, 1)) / (n - 2) + total / (n - 1) / (n - 2)
    return centred * (1 - np.eye(n, dtype=np.float32))


class FusedHSIC:
    """The same for unbiased HSICs, each divided by the root mean squares of its centred kernels."""

    def prepare(self, data):
        sides = [u_centred(fuse_grams(points)) for points in (data.x, data.y)]
        left, right = (
            (side / np.linalg.norm(side, axis=(1, 2), keepdims=True)).astype(np.float32)
            for side in sides
        )

        def evaluate(batch):
            # Unsigned indices spare the loop its check for negative ones.
            return soft_maximum(permuted_products(left, right, batch.astype(np.uint32)), len(data))

        return nt.Prepared(evaluate)


def chatterjee(x, y):
    """SciPy's xi for x against y. With several columns: the best pair, Bonferroni-corrected."""
    x, y = (side[:, np.ptp(side, axis=0) > 0] for side in (numeric(x), numeric(y)))
    x, y = np.broadcast_arrays(x.T[:, None], y.T[None])
    pvalues = stats.chatterjeexi(x, y, axis=-1).pvalue
    return min(1.0, pvalues.min() * pvalues.size)


def ranked(columns):
    return stats.zscore(stats.rankdata(columns, axis=0))


def whitened(columns):
    return linalg.orth(stats.zscore(columns))


class Correlations:
    """A classical test, made exact by permuting: a norm of the correlations between x and y.

    Two samples are taken as the pooled rows and their labels. The largest correlation then gives
    the t-test of the best column, or on ranks Wilcoxon's. The sum of squares of whitened columns is
    Pillai's trace, which covers Hotelling's test, a regression's F-test and the chi-squared test.
    """

    def __init__(self, transform, norm):
        self.transform, self.norm = transform, norm

    def prepare(self, data):
        sides = [data.points] if hasattr(data, "sizes") else [data.x, data.y]
        if not all(side.dimension for side in sides):  # A few real rows can be constant.
            return nt.Prepared(lambda batch: np.zeros(len(batch)))
        if hasattr(data, "sizes"):
            x, y = np.repeat([[0.0], [1.0]], data.sizes, axis=0), coordinates(data.points)
        else:
            x, y = coordinates(data.x), coordinates(data.y)
        x, y = self.transform(x), self.transform(y)
        return nt.Prepared(
            lambda batch: np.linalg.norm((x.T @ y[batch]).reshape(len(batch), -1), self.norm, 1)
        )


def each_column(x, y):
    """Kolmogorov-Smirnov for numbers and chi-squared for labels, Bonferroni-corrected."""
    pvalues, sample = [], np.repeat([0, 1], [len(x), len(y)])
    for _, column in pd.concat([pd.DataFrame(x), pd.DataFrame(y)]).items():
        values = column.to_numpy()
        if not pd.api.types.is_numeric_dtype(column):
            counts = stats.contingency.crosstab(sample, values).count
            pvalues.append(stats.chi2_contingency(counts).pvalue)
        elif np.ptp(values):
            pvalues.append(stats.ks_2samp(values[: len(x)], values[len(x) :]).pvalue)
    return min(1.0, min(pvalues) * len(pvalues))


CLASSICAL = {
    "two-sample": {
        "t-test": Correlations(stats.zscore, np.inf),
        "Wilcoxon": Correlations(ranked, np.inf),
        "Hotelling": Correlations(whitened, 2),
        "KS": each_column,
    },
    "independence": {
        "Pearson": Correlations(stats.zscore, np.inf),
        "Spearman": Correlations(ranked, np.inf),
        "Pillai": Correlations(whitened, 2),
    },
}

RIVALS = {
    "two-sample": {
        "MMD": nt.MMD(),
        "MMD ladder": nt.MMD("ladder"),
        "MMD-FUSE": FusedMMD(),
        "energy": nt.Energy(),
    },
    "independence": {
        "HSIC": nt.HSIC(),
        "HSIC ladder": nt.HSIC("ladder"),
        "HSIC-FUSE": FusedHSIC(),
        "dcov": nt.DistanceCovariance(),
        "xi": chatterjee,
    },
}

ALL_RIVALS = {kind: RIVALS[kind] | CLASSICAL[kind] for kind in RIVALS}


# Each name stands for a test of samples and for its counterpart for independence.
COUNTERPARTS = {
    "linear": ("Hotelling", "Pillai"),
    "rank": ("Wilcoxon", "Spearman"),
    "energy or dcov": ("energy", "dcov"),
    "MMD or HSIC": ("MMD", "HSIC"),
    "ladder": ("MMD ladder", "HSIC ladder"),
}
HALF_K = {"two-sample": nt.KL(k="half"), "independence": nt.MI(k="half")}
TESTS = {"two-sample": nt.two_sample_test, "independence": nt.independence_test}


def counterparts(kind, *names):
    place = list(TESTS).index(kind)
    return {name: ALL_RIVALS[kind][COUNTERPARTS[name][place]] for name in names}


def affordable_rivals(scenario):
    """For large samples. Past 1,000 rows, only the kernel of median width takes under a second."""
    slower = ["ladder", "energy or dcov"] if scenario.n <= 1000 else []
    return counterparts(scenario.kind, "MMD or HSIC", *slower)
