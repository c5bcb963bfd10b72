"""The approximated k = n/2 statistics: their level, their power beside the full ones, and cost."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm

import nntests as nt
from nntests.inputs import variables
from nntests.inputs.points import locate
from nntests.resampling.combine import combine, fitted_combiner
from nntests.resampling.pvalues import observed_pvalues
from nntests.statistics.data import Pair, Samples

from ..common import ALPHA, Benchmark, outcome, rows_of
from ..speed.measuring import PEAK_RESET, cost


def normal(columns):
    return lambda n, rng: rng.normal(size=(n, columns))


def uniform(columns):
    return lambda n, rng: rng.random((n, columns))


def skewed(n, rng):
    return np.exp(rng.normal(size=(n, 3)))


def mixed(n, rng):
    counts = rng.poisson(2, n)
    return pd.DataFrame({"a": rng.standard_t(3, n), "b": counts, "c": labels(4)(n, rng)})


def labels(*shares):
    """Categories with these shares, or so many with equal shares."""
    shares = shares if len(shares) > 1 else [1 / shares[0]] * shares[0]
    return lambda n, rng: rng.choice(list("abcdefgh"[: len(shares)]), n, p=shares)


def circle(n, rng):
    angles = rng.uniform(0, 2 * np.pi, n)
    return np.c_[np.cos(angles), np.sin(angles)]


def hours(n, rng):
    angles = rng.integers(24, size=n) * np.pi / 12
    return np.c_[np.cos(angles), np.sin(angles)]


def sphere(n, rng):
    directions = rng.normal(size=(n, 10))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def many_labels(n, rng):
    return pd.Categorical(rng.integers(200, size=n))


# The statistic, x, and either y or the first sample's share of the rows.
DATA = {
    "1 column": (nt.KL, normal(1), 0.5),
    "4 columns": (nt.KL, normal(4), 0.5),
    "30 columns": (nt.KL, normal(30), 0.5),
    "3 skewed columns": (nt.KL, skewed, 0.5),
    "a mixed table": (nt.KL, mixed, 0.5),
    "4 columns, samples of 1 to 9": (nt.KL, normal(4), 0.1),
    "1 + 1 columns": (nt.MI, normal(1), normal(1)),
    "3 + 3 columns": (nt.MI, normal(3), normal(3)),
    "2 + 2 uniform columns": (nt.MI, uniform(2), uniform(2)),
    "a mixed table and 1 column": (nt.MI, mixed, normal(1)),
    "3 columns and 2 equal categories": (nt.MI, normal(3), labels(2)),
    "3 unequal categories and 1 column": (nt.MI, labels(0.6, 0.3, 0.1), normal(1)),
    "1 column and a circle": (nt.MI, normal(1), circle),
    "2 columns and hours on a circle": (nt.MI, normal(2), hours),
    "3 columns and a sphere in 10": (nt.MI, normal(3), sphere),
    "1 column and 200 equal categories": (nt.MI, normal(1), many_labels),
}


def _first(values):
    return values[:, 0]


def _size(values):
    return np.abs(values - np.median(values, axis=0)).sum(axis=1)


def _wave(values):
    return np.cos(4 * np.pi * _ranks(values[:, 0]))


def _ranks(values):
    return pd.Series(values).rank(pct=True).to_numpy()


# A function of x's rows, and one of y's, which rise together. A sample's label is its own function.
EFFECTS = {"level": (_first, _first), "spread": (_size, _size), "wave": (_wave, _size)}
_WANTED_POWER = 0.6


def _data(name, rows, rng):
    """What the statistic receives, and the values of what stays in place and of what moves."""
    statistic, x, y = DATA[name]
    if statistic is nt.KL:
        (pooled,) = variables.paired("raise", x=x(rows, rng))
        sizes = int(y * rows), rows - int(y * rows)
        data = Samples(pooled, locate(pooled, True), sizes, int(rng.integers(2**62)))
        return data, data.labels[:, None], data.points.values
    x, y = variables.paired("raise", x=x(rows, rng), y=y(rows, rng))
    data = Pair(x, y, locate(x, True), locate(y, True), int(rng.integers(2**62)))
    return data, data.x.values, data.y.values


def _arrangements(scores, strength, count, rng):
    """Pairings in which the two scores go together. With a strength of 0 they are random."""
    found = np.empty((count, len(scores[0])), dtype=np.int32)
    for row in found:
        fixed, moving = (np.argsort(strength * s + rng.normal(size=len(s))) for s in scores)
        row[fixed] = moving
    return found


def _scores(effect, fixed, moving, statistic):
    of_x, of_y = EFFECTS[effect]
    found = (fixed[:, 0], of_x(moving)) if statistic is nt.KL else (of_x(fixed), of_y(moving))
    # Two equal categories have one size, so they stand for themselves.
    found = [s if s.std() else v[:, 0] for s, v in zip(found, (fixed, moving), strict=True)]
    return [(ranks - ranks.mean()) / ranks.std() for ranks in map(_ranks, found)]


def _rejects(prepared, null):
    """A test at the level ALPHA, as a function of arrangements, and the null of its value."""
    values = prepared.evaluate(null)
    components = prepared.components
    if len(components) == 1:
        # MI is two-sided, and its moments vary less from draw to draw than its quantiles.
        limit = norm.isf(ALPHA / 2) * values.std()

        def rejects(found):
            return np.abs(found[:, 0] - values.mean()) > limit
    elif components[0].two_sided:

        def rejects(found):
            scores = (combine(np.vstack([row, values]), components).combined for row in found)
            return np.array([observed_pvalues(each) <= ALPHA for each in scores])
    else:
        score = fitted_combiner(values, components)
        limit = np.quantile(score(values), 1 - ALPHA)

        def rejects(found):
            return score(found) > limit

    value = values[:, 0 if components[0].two_sided else -1]
    return lambda batch: rejects(prepared.evaluate(batch)), value


def _powers(settings, case):
    """Both statistics judge the same arrangements of the same rows.

    An effect is planted by pairing the rows, or by dealing them to the samples, so that a draw
    costs one arrangement and not a whole test. Its strength is set where the approximated
    statistic has middling power, at which a difference would be largest.
    """
    name, rows = case
    statistic, rng = DATA[name][0], settings.rng(name, rows)
    runs = settings.runs * (3 if statistic is nt.KL else 1)
    data, fixed, moving = _data(name, rows, rng)
    null = _arrangements(np.zeros((2, rows)), 0, 2 * runs, rng)
    (full, of_full), (fast, of_fast) = (
        _rejects(statistic(approximate=choice).prepare(data), null) for choice in (False, True)
    )
    found = []
    for effect in settings.chosen(EFFECTS) if settings.quick else EFFECTS:
        scores, low, high = _scores(effect, fixed, moving, statistic), 0.02, 2.0
        for _ in range(1 if settings.quick else 7):
            strength = np.sqrt(low * high)
            power = fast(_arrangements(scores, strength, 1 + runs // 20, rng)).mean()
            low, high = (strength, high) if power < _WANTED_POWER else (low, strength)
        batch = _arrangements(scores, strength, runs, rng)
        powers = {"full": full(batch).mean(), "approximated": fast(batch).mean()}
        agreement = {"null_correlation": np.corrcoef(of_full, of_fast)[0, 1]}
        about = {"statistic": statistic.__name__, "data": name, "rows": rows, "effect": effect}
        found.append(about | powers | agreement)
    return found


# The full statistics take too long to try every kind of data at every size.
_SIZES = {
    5_000: list(DATA),
    12_000: ["3 + 3 columns", "3 columns and 2 equal categories", "1 column and a circle"],
    20_000: ["30 columns", "1 + 1 columns"],
    40_000: ["4 columns"],
}


def power(settings):
    cases = [(name, rows) for rows, names in _SIZES.items() for name in settings.chosen(names)]
    cases = [("1 + 1 columns", 3000)] if settings.quick else cases[::-1]
    table = rows_of(partial(_powers, settings), cases)
    table["gain"] = table["approximated"] - table["full"]
    return table.sort_values(["statistic", "rows"], kind="stable")


# The ways in which a statistic is approximated.
FORMS = {
    "`KL`, 4 columns": (nt.two_sample_test, nt.KL, normal(4), normal(4)),
    "`MI`, 3 + 3 columns": (nt.independence_test, nt.MI, normal(3), normal(3)),
    "`MI`, 3 columns and 2 categories": (nt.independence_test, nt.MI, normal(3), labels(2)),
    "`MI`, 3 columns and a circle": (nt.independence_test, nt.MI, normal(3), circle),
}
_LEVEL_ROWS, _LEVEL_RESAMPLES = 3000, 19


def _test(form, rows, rng, **options):
    """A whole test of a true null, on so many rows in all."""
    test, statistic, x, y = FORMS[form]
    rows //= 2 if statistic is nt.KL else 1
    options |= {"statistic": statistic(approximate=True), "permute": nt.Independent(), "rng": rng}
    return partial(test, x(rows, rng), y(rows, rng), **options)


def _rejections(settings, run):
    found = []
    for form in settings.chosen(FORMS):
        test = _test(form, _LEVEL_ROWS, settings.rng(form, run), n_resamples=_LEVEL_RESAMPLES)
        found.append({"test": form, "rejected": outcome(test)["rejected"]})
    return found


def level(settings):
    found = rows_of(partial(_rejections, settings), range(settings.runs))
    return found.groupby("test", sort=False).mean().reset_index()


def costs(settings):
    found = []
    for form in settings.chosen(FORMS):
        _test(form, _LEVEL_ROWS, settings.rng(form), n_resamples=1)()  # This loads the kernels.
        for rows in [_LEVEL_ROWS] if settings.quick else [100_000, 1_000_000]:
            spent = cost(_test(form, rows, settings.rng(form), n_resamples=settings.runs))
            found.append(
                {"test": form, "rows": rows, "permutations": settings.runs, **spent._asdict()}
            )
    return pd.DataFrame(found)


BENCHMARKS = {
    "half-k-approximated-power": Benchmark(
        "Power of the approximated and the full k = n/2 statistics, on the same data.",
        power,
        200,
    ),
    "half-k-approximated-level": Benchmark(
        "How often the approximated k = n/2 tests reject a true null.", level, 100
    ),
    "half-k-approximated-cost": Benchmark(
        "Time and memory of the approximated k = n/2 tests; the runs are permutations.",
        costs,
        99,
        needs=(PEAK_RESET,),
        timed=True,
    ),
}
