"""The default statistic written plainly, from the formulas in its families' docstrings.

It is for a few dozen rows whose distances do not tie, and shares no code with the package.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import norm, rankdata


def standardised(functions):
    return [(f - f.mean()) / f.std() if f.std() > 1e-9 else 0 * f for f in functions]


def normal_scores(column):
    return norm.ppf((rankdata(column) - 0.5) / len(column))


def indicators(codes):
    levels = np.unique(codes)
    return [(codes == level) * 1.0 for level in levels[: 1 if len(levels) == 2 else None]]


def rank_polynomials(column, degree):
    """Orthonormal, of degree 1 and up. A column with L levels has L - 1, and zeros after that."""
    variable = -np.cos(np.pi * norm.cdf(normal_scores(column) / 1.5))
    q, r = np.linalg.qr(np.vander(variable, degree + 1, increasing=True))
    exists = np.arange(degree + 1) < len(np.unique(column))
    return (q * np.sign(np.diag(r)) * exists * np.sqrt(len(column))).T[1:]


class Described:
    """What the families use of one variable. `shuffle` is its rows' random order."""

    def __init__(self, values, categorical, shuffle):
        self.shuffle, self.width = shuffle, values.shape[1]
        self.numbers = list(values.T[~categorical])
        columns = self.numbers + [i for codes in values.T[categorical] for i in indicators(codes)]
        self.scores = standardised(map(normal_scores, columns))
        left, lengths, _ = np.linalg.svd(np.transpose(self.scores), full_matrices=False)
        self.axes = (left * lengths).T[lengths > 1e-6]
        self.u = self.axes[:8] / np.sqrt(self.axes[:8].var(axis=1).sum())
        distinct, self.cells = np.unique(values, axis=0, return_inverse=True)
        self.few = len(distinct) <= 9
        self.degree = 1 if categorical.all() else min(8, len(distinct) - 1)
        self.curves = np.array([rank_polynomials(c, self.degree) for c in columns])
        # Two categories are √2 apart.
        places = np.c_[
            values[:, ~categorical], *(c[:, None] == np.unique(c) for c in values.T[categorical])
        ]
        self.squared = np.sort(cdist(places, places, "sqeuclidean"))[:, 1:]
        self.neighbours = np.argsort(cdist(places, places))[:, 1:]


def z2(f, g):
    """n times the squared correlation, summed over g's functions if it has several."""
    return np.sum((g @ f) ** 2) / len(f)


def over_columns(name, weight, one_column, table):
    if np.size(table) == 1:
        return {name: (weight + one_column, np.mean(table))}
    return {name: (weight, np.mean(table)), f"{name}, one column": (one_column, np.max(table))}


def by_columns(x, y, partners, suffixes):
    """Trend, shape and shared spread."""
    trends = [[z2(a, b[partners]) for a in x.scores] for b in y.scores]
    terms = over_columns("trend", 34, 4, trends)
    moved = y.curves[..., partners]

    def shapes(x_degree, y_degree):
        return [
            np.mean([z2(p, q) for p in a[:x_degree] for q in b[:y_degree]])
            for a in x.curves
            for b in moved
        ]

    for degree, weights in {2: (5, 2), 4: (5, 2), 8: (2, 0.5)}.items():
        if degree / 2 < max(x.degree, y.degree):
            terms |= over_columns(f"shape, degree {degree}", *weights, shapes(degree, degree))
    if min(x.degree, y.degree) > 1:
        terms["curve" + suffixes[0]] = 1.5, np.mean(shapes(4, 1))
        terms["curve" + suffixes[1]] = 1.5, np.mean(shapes(1, 4))
        s, t = (curves[:, 1].sum(axis=0) / np.sqrt(len(curves)) for curves in (x.curves, moved))
        terms["shared spread"] = 1.5, z2(s, t)
    return terms


def period(column, u):
    n = len(column)
    position = (column - column.min()) / np.ptp(column)  # Below 50 rows, no end is trimmed.
    angles = [2 * np.pi * turns * position for turns in np.arange(2, n / 4, 0.5)]
    return max(sum(z2(f, u) for f in standardised([np.cos(a), np.sin(a)])) for a in angles)


def correlations(v, u):
    """Decorrelated trend, covariance, cells, spread, period and density."""

    def mean_z2(functions):
        return np.mean([z2(f, u) for f in standardised(functions)])

    terms = {}
    if v.width > 1:
        axes = v.axes[: len(v.cells) // 4]
        terms["decorrelated trend"] = 6, mean_z2(axes)
        terms["covariance"] = 2, mean_z2(axes**2)
        if v.few:
            terms["cells"] = 10, mean_z2(indicators(v.cells))
    if v.degree > 1:
        terms["spread"] = 3, mean_z2([v.curves[:, 1].sum(axis=0)])
    if not v.few:
        terms["density"] = 3, mean_z2([normal_scores(np.log(v.squared[:, 2:10]).mean(axis=1))])
        if 1 <= len(v.numbers) <= 3:
            terms["period"] = 1.5, max(period(column, u) for column in v.numbers)
    return terms


def neighbourhoods(v, u):
    n, terms = len(v.cells), {}
    for k in [k for k in (1, 2, 4, 8, 16) if 1.5 * k <= n // 2] + [n // 2]:
        sums = np.array([u[:, [row, *v.neighbours[row, :k]]].sum(axis=1) for row in range(n)])
        squares = sums**2 / (k + 1)  # (row, score)
        weight = {1: 0.5, 2: 2, 4: 5, 8: 2, 16: 1.5}.get(k, 1)
        terms[f"k={k}"] = weight, squares.sum(axis=1).mean()
        if k == 8:
            density = 1 / (v.squared[:, k - 1] / np.median(v.squared[:, k - 1]) + 0.02)
            terms["k=8, dense spots"] = 2, np.average(squares.sum(axis=1), weights=density)
            terms["k=8, one spot"] = 2, squares.max()
    return terms


def close_pairs(v, other, partners, k):
    n, c = len(partners), 0.03 * len(other.u) ** 2
    rows = np.transpose([(norm.cdf(s / s.std()) - 0.5) * np.sqrt(12) * s.std() for s in other.u])
    closeness = c / (c + cdist(rows, rows, "sqeuclidean"))
    spread = max(closeness[other.shuffle[:-1], other.shuffle[1:]].std(), 0.01)
    total = sum(closeness[partners[i], partners[j]] for i in range(n) for j in v.neighbours[i, :k])
    return total / spread / np.sqrt(n * k)


def components(x, y, partners, suffixes):
    """Each component's weight and value, if row i of x goes with row `partners[i]` of y."""
    terms, k = by_columns(x, y, partners, suffixes), int(1.6 * np.sqrt(len(partners)))
    both = [(x, y, partners, suffixes[0]), (y, x, np.argsort(partners), suffixes[1])]
    directions = [(v, *rest) for v, *rest in both if v.degree > 1 or v.width > 1 or not v.few]
    close = []
    for v, other, order, suffix in directions:
        found = correlations(v, other.u[:, order])
        if not v.few:
            found |= neighbourhoods(v, other.u[:, order])
            close.append(close_pairs(v, other, order, k))
        for name, (weight, value) in found.items():
            terms[name + suffix] = weight / len(directions), value
    return terms | ({f"k={k}, close pairs": (15, sum(close))} if close else {})
