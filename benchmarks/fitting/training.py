"""The scenarios from which the default's weights are derived. No table in the manual reports them.

Each is drawn at random: a number of rows and columns, a kind of rows, a pattern in those rows, and
the way in which that pattern shows in the labels or in y.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

ROWS = {40: 2, 80: 4, 160: 6, 320: 4, 700: 2, 1400: 2, 3000: 2}
COLUMNS = {"one": [1], "few": [2, 2, 2, 3, 3, 4], "many": [5, 6, 8, 10, 12, 16, 20, 30]}


def standard(values):
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)


def correlated(n, d, rng):
    return rng.normal(size=(n, d)) + rng.normal(size=(n, 2)) @ rng.normal(0, 0.7, (2, d))


def clustered(n, d, rng):
    count = rng.integers(3, 9)
    return rng.normal(0, 6, (count, d))[rng.integers(count, size=n)] + rng.normal(size=(n, d))


MARGINS = {
    "normal": lambda n, d, rng: rng.normal(size=(n, d)),
    "uniform": lambda n, d, rng: rng.random((n, d)),
    "heavy": lambda n, d, rng: rng.standard_t(3, (n, d)),
    "skewed": lambda n, d, rng: rng.gamma(2, size=(n, d)),
    "correlated": correlated,
    "clustered": clustered,
    "counts": lambda n, d, rng: rng.poisson(1.5, (n, d)) * 1.0,
    "bits": lambda n, d, rng: (rng.random((n, d)) < 0.3) * 1.0,
}
CONTINUOUS = ["normal", "normal", "uniform", "uniform", "heavy", "skewed", "correlated"]
ANY = [*CONTINUOUS, "normal", "clustered", "counts"]


def line(x, rng):
    return x @ rng.choice([-1, 1], x.shape[1])


def oblique(x, rng):
    """Along a direction in which a few columns count most."""
    return standard(x @ (rng.choice([-1, 1], x.shape[1]) * 0.6 ** np.arange(x.shape[1])))


def minor_axis(x, rng):
    return x @ np.linalg.eigh(x.T @ x)[1][:, 0]


def field(turns):
    """A smooth random function of up to three columns, with about so many turns in all."""

    def pattern(x, rng):
        x = x[:, :3]
        frequencies = standard_directions(x.shape[1], rng) * rng.uniform(0.6, 1.3, 12)
        frequencies *= 1.8 * turns ** (1 / x.shape[1])
        return np.cos(x @ frequencies + rng.uniform(0, 2 * np.pi, 12)).sum(axis=1)

    return pattern


def standard_directions(d, rng):
    directions = rng.normal(size=(d, 12))
    return directions / np.linalg.norm(directions, axis=0)


def patches(count):
    """About so many patches in up to three columns, each raised or lowered, with soft edges."""

    def pattern(x, rng):
        ranks = (x[:, :3].argsort(axis=0).argsort(axis=0) + 0.5) / len(x)
        d = ranks.shape[1]
        side = max(2, round(count ** (1 / d) * rng.uniform(0.8, 1.25)))
        cells = (ranks * side).astype(int)
        heights = rng.normal(0, 0.8, (side,) * d)[tuple(cells.T)] + (-1) ** cells.sum(axis=1)
        return heights * np.abs(np.sin(np.pi * side * ranks)).prod(axis=1)

    return pattern


def bump(x, rng):
    distances = np.square(x[:, :5] - x[0, :5]).sum(axis=1)
    return np.exp(-distances / (np.quantile(distances, max(0.02, 12 / len(x))) + 1e-9))


def crowding(x, rng):
    """How far a row is from others: it differs where one sample's clusters are tighter."""
    squares = np.square(x[:, None, :8] - x[:120, :8]).sum(axis=2)
    return np.sqrt(np.sort(squares, axis=1)[:, 2:8].mean(axis=1))


def tails(x, rng):
    return np.cos(rng.uniform(1.5, 3) * x + rng.uniform(0, 3)).sum(axis=1)


def period(x, rng):
    return np.sin(rng.uniform(8, 25) * x[:, 0])


def table(x, rng):
    return np.prod(np.sign(x[:, :3] - 1e-9), axis=1) + rng.normal(0, 0.3) * x[:, 0]


class Pattern(NamedTuple):
    function: object
    shares: tuple  # How much it counts with one, few and many columns.
    margins: list = ANY
    least_rows: int = 0


# Trends count most: they are the commonest effect, and the one that simpler tests find best.
PATTERNS = {
    "line": Pattern(line, (36, 30, 52), [*ANY, "bits"]),
    "line in one column": Pattern(lambda x, rng: x[:, 0], (0, 4, 8)),
    "minor axis": Pattern(minor_axis, (0, 3, 2), ["correlated"]),
    "step": Pattern(lambda x, rng: x[:, 0] > rng.uniform(-1, 1), (4, 2, 1)),
    "radius": Pattern(lambda x, rng: np.square(x).sum(axis=1), (12, 7, 6)),
    "bend in one column": Pattern(lambda x, rng: np.abs(x[:, 0] - rng.normal(0, 0.3)), (4, 3, 4)),
    "oblique bend": Pattern(lambda x, rng: oblique(x, rng) ** 2, (0, 4, 4)),
    "common factor": Pattern(lambda x, rng: line(x, rng) ** 2, (0, 2, 2), ["normal", "correlated"]),
    "tails": Pattern(tails, (6, 4, 3)),
    "wave in one column": Pattern(lambda x, rng: field(2)(x[:, :1], rng), (0, 2, 2), CONTINUOUS),
    "period": Pattern(period, (4, 1, 0), CONTINUOUS, 80),
    "coarse field": Pattern(field(2), (10, 5, 2), CONTINUOUS),
    "field": Pattern(field(6), (4, 5, 1), [*CONTINUOUS, "clustered"], 160),
    "fine field": Pattern(field(30), (2, 4, 0), [*CONTINUOUS, "clustered"], 320),
    "few patches": Pattern(patches(4), (12, 3, 1), CONTINUOUS),
    "patches": Pattern(patches(16), (2, 8, 0), CONTINUOUS, 160),
    "many patches": Pattern(patches(50), (1, 5, 0), CONTINUOUS, 320),
    "bump": Pattern(bump, (3, 3, 3), CONTINUOUS, 160),
    "crowding": Pattern(crowding, (1, 5, 2), ["clustered"], 160),
    "levels": Pattern(lambda x, rng: np.cos(rng.uniform(2.5, 4) * x[:, 0]), (2, 1, 0), ["counts"]),
    "table": Pattern(table, (0, 2, 1), ["bits"], 80),
}  # fmt: skip


def labels(x, signal, effect, width, rng):
    return (rng.random(len(x)) < expit(2 * effect * signal())) * 1.0


def groups(x, signal, effect, width, rng):
    """Six samples, of which one stands out, or all differ."""
    slopes = rng.normal(size=6) if rng.random() < 0.5 else 2.4 * (np.arange(6) == 0)
    return np.argmax(effect * np.outer(signal(), slopes) + rng.gumbel(size=(len(x), 6)), axis=1)


def mean(x, signal, effect, width, rng):
    return effect * np.transpose([signal() for _ in range(width)]) + rng.normal(
        size=(len(x), width)
    )


def spread(x, signal, effect, width, rng):
    return np.exp(np.clip(0.7 * effect * signal(), -9, 9))[:, None] * rng.normal(
        size=(len(x), width)
    )


def branches(x, signal, effect, width, rng):
    """y follows the pattern up or down, at random."""
    height = 3 * np.sqrt(effect) * ndtr(signal()) * rng.choice([-1, 1], len(x))
    return height[:, None] + rng.normal(size=(len(x), width))


# Each link, and how much it counts.
LINKS = {"labels": {labels: 0.92, groups: 0.08}, "pair": {mean: 0.72, spread: 0.14, branches: 0.14}}
# These cases count several times, because other tests are strong on them.
EMPHASIS = {
    **{(name, link): 2.1 for name in ("line", "line in one column") for link in (labels, mean)},
    **{(name, spread): 4 for name in ("oblique bend", "radius")},
    **{(name, mean): 2 for name in ("period", "wave in one column", "step")},
    **{(name, labels): 1.6 for name in ("patches", "step", "crowding")},
    ("few patches", labels): 2,
    ("line", labels): 2.4,
    **{("period", link): 9 for link in (spread, branches)},
}


class Case(NamedTuple):
    name: str
    share: float
    rows: int
    draw: object  # From an effect and a generator to x and y.


def _rows(least, rng):
    sizes = np.array([n for n in ROWS if n >= least])
    chances = np.array([ROWS[n] for n in sizes])
    return int(rng.choice(sizes, p=chances / chances.sum()) * rng.uniform(0.8, 1.25))


def _case(name, link, width, share, rng):
    pattern = PATTERNS[name]
    n = _rows(pattern.least_rows, rng)
    share *= EMPHASIS.get((name, link), 1)
    d, margin = rng.choice(COLUMNS[width]), rng.choice(pattern.margins)
    columns = min(d, 10) if link in LINKS["pair"] and rng.random() < 0.4 else 1

    def draw(effect, rng):
        x = MARGINS[margin](n, d, rng)
        tame = standard(x).clip(-3, 3)

        def signal():
            # Each column of y follows other columns of x.
            return standard(pattern.function(rng.permutation(tame, axis=1), rng) * 1.0)

        return x, link(x, signal, effect, columns, rng)

    return Case(f"{name}, {link.__name__}, {margin}, {n} x {d} + {columns}", share, n, draw)


def pattern_cases(kind, width, count, rng):
    """About `count` cases for one setting: some of each pattern, and more if it counts more."""
    place = list(COLUMNS).index(width)
    for name, pattern in PATTERNS.items():
        for link, part in LINKS[kind].items():
            if (share := part * pattern.shares[place]) > 0.2:
                repeats = max(1, round(count * share**0.6 / 55))
                yield from (_case(name, link, width, share / repeats, rng) for _ in range(repeats))


def tight_cluster(n, d, effect, rng):
    """A few rows of one sample lie close together."""
    x, y = MARGINS[rng.choice(CONTINUOUS)](n, d, rng), rng.integers(2, size=n) * 1.0
    moved = (y == 1) & (rng.random(n) < effect / 3)
    x[moved] = x[0] + rng.uniform(0.03, 0.2) * standard(x)[moved] * x.std(axis=0)
    return x, y


def tight_link(n, d, effect, rng):
    """In a few rows, y nearly copies x."""
    x, y = rng.normal(size=(2, n, min(d, 10)))
    return x, np.where(rng.random((n, 1)) < effect / 2, rng.choice([-1, 1]) * x + 0.1 * y, y)


def joint_patches(n, d, effect, rng):
    """The joint density of two columns is raised and lowered in patches, or smoothly."""
    rows = MARGINS[rng.choice(["normal", "uniform"])](4 * n, 2, rng)
    pattern = patches(rng.choice([9, 16, 30])) if rng.random() < 0.6 else field(5)
    kept = rows[rng.random(4 * n) < expit(2 * effect * standard(pattern(standard(rows), rng)))]
    return kept[:n, 0], kept[:n, 1]


def _blurred(points, d, effect, rng):
    """The first d columns are x and the last is y. Their noise differs in size.

    The columns are made uncorrelated, or a chance trend would be what the tests find.
    """
    noise = np.exp(rng.uniform(-0.8, 0.8, d + 1)) * rng.normal(size=points.shape)
    rows = standard(np.linalg.qr(standard(points))[0]) + 0.08 / effect * noise
    return rows[:, :d], rows[:, d]


def winding_curve(n, d, effect, rng):
    """The rows lie along a random curve that turns back on itself, so that it has many branches."""
    turns = np.sqrt(n) * rng.uniform(0.2, 0.8, (2, d + 1))
    angles = 2 * np.pi * (turns * rng.random((n, 1, 1)) + rng.random((2, d + 1)))
    return _blurred(np.sum(rng.normal(size=(2, d + 1)) * np.cos(angles), axis=1), d, effect, rng)


def scattered_clusters(n, d, effect, rng):
    """The rows form many clusters, at places that are unrelated in x and y."""
    centres = MARGINS[rng.choice(CONTINUOUS)](int(np.sqrt(n) * rng.uniform(4, 8)), d + 1, rng)
    return _blurred(rng.choice(centres, n), d, effect, rng)


# Effects on the rows themselves: how much they count with one, few and many columns, and the
# fewest rows for them.
JOINT = {
    tight_cluster: ((2, 4, 3), 160),
    tight_link: ((2, 2, 2), 160),
    joint_patches: ((10, 0, 0), 160),
    winding_curve: ((10, 3, 0), 0),
    scattered_clusters: ((4, 2, 0), 0),
}


def joint_cases(rng):
    for draw, (shares, least_rows) in JOINT.items():
        for columns, share in zip(COLUMNS.values(), shares, strict=True):
            for _ in range(share):
                n, d = _rows(least_rows, rng), rng.choice(columns)
                yield Case(f"{draw.__name__}, {n} x {d}", 1, n, partial(draw, n, d))
