"""How the time and memory of every public function grow, from a usual size to ten times that."""

import inspect
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

import nntests as nt
from nntests.statistics.registry import NAMES

from ..common import Benchmark, rows_of
from .measuring import PEAK_RESET, cost

WIDE = "abcdABCDEFGHIJKL"
SETTINGS = {"rng": 0, "n_jobs": 1, "n_resamples": 199, "progress": False}
INCLUDE_BLANKS = {
    "two_sample_test", "k_sample_test", "explain_difference", "separation", "kl_divergence",
    "independence_test", "mutual_information", "association", "change_points",
}  # fmt: skip


def levels(count, values):
    return pd.Categorical((stats.norm.cdf(values) * count).astype(int))


# Each turns a standard normal column into one of its kind.
KINDS = {
    "numbers": lambda values, rng: values,
    "categories": lambda values, rng: levels(3000, values),
    "blanks": lambda values, rng: np.where(rng.random(len(values)) < 0.1, np.nan, values),
    "point mass": lambda values, rng: np.maximum(values + 0.25, 0) ** 2,
}


def table(kind, rows, settings):
    """Related columns: the WIDE ones of the kind, the number u, and g and h of 256 and 3 levels."""
    rng = settings.rng(kind)
    shared, *own = rng.normal(size=(len(WIDE) + 4, rows))
    u, g, h, *normal = (0.6 * shared + 0.8 * noise for noise in own)
    columns = {name: KINDS[kind](values, rng) for name, values in zip(WIDE, normal, strict=True)}
    return pd.DataFrame(columns | {"u": u, "g": levels(256, g), "h": levels(3, h)})


def paired(*names, given="", **options):
    def call(function, t):
        extra = {"given": t[list(given)]} if given else {}
        return function(*(t[list(columns)] for columns in names), **extra, **options)

    return call


def samples(names, given="", **options):
    def call(function, t):
        halves = t[::2], t[1::2]
        extra = {"given": tuple(half[list(given)] for half in halves)} if given else {}
        return function(*(half[list(names)] for half in halves), **extra, **options)

    return call


def trend(function, t):
    return function(t[[*"auh"]], [("a", "u")], by="h", fractions=0.5, repeats=1)


def pilot(function, t):
    return function(t[["a", "b"]], t["c"], "independence").at(n=len(t)).sample(0)


# By the function and a remark: the usual number of rows, and the call.
CALLS = {
    "two_sample_test": (5000, samples("abcd")),
    "two_sample_test given": (1000, samples("a", given="cu")),
    "k_sample_test": (3000, lambda function, t: function(*(t[i::3][[*"abcd"]] for i in range(3)))),
    "independence_test": (5000, paired("ab", "cd")),
    "independence_test given": (1000, paired("a", "h", given="cu")),
    "goodness_of_fit_test": (2000, lambda function, t: function(t["a"], stats.norm)),
    "explain_difference": (2000, samples("abcd")),
    "separation": (3000, samples("abcd")),
    "screen": (2000, lambda function, t: function(t[[*"abc"]])),
    "select": (1000, lambda function, t: function(t[[*"bcu"]], t["a"])),
    "association": (3000, paired("ab", "c")),
    "entropy": (10_000, paired("ab")),
    "entropy k=4": (20_000, paired("ab", k=4)),
    "kl_divergence": (5000, samples("ab")),
    "kl_divergence k=4": (20_000, samples("ab", k=4)),
    "mutual_information": (10_000, paired("ab", "c")),
    "mutual_information given": (2000, paired("a", "b", given="cu")),
    "mutual_information k=4": (50_000, paired("a", "b", k=4)),
    "mutual_information k=4 given": (20_000, paired("a", "b", given="c", k=4)),
    "uniform_mutual_information": (20_000, paired("a", "bu")),
    "capacity": (10_000, paired("a", "b")),
    "capacity of 256 levels": (10_000, paired("g", "a")),
    "binned_mutual_information": (50_000, paired("a", "b")),
    "binned_capacity": (20_000, paired("a", "b")),
    "dremi": (20_000, paired("a", "b")),
    "causal_direction": (2000, paired("a", "b")),
    "strength_trend": (5000, trend),
    "transfer_entropy": (2000, paired("a", "b")),
    "lag_scan": (2000, paired("a", "b", max_lag=3)),
    "change_points": (5000, paired("abcd")),
    "pilot": (20_000, pilot),
    "two_sample_test of 16 columns": (5000, samples(WIDE)),
    "kl_divergence of 16 columns": (5000, samples(WIDE)),
    "mutual_information of 16 columns": (5000, paired(WIDE, "u")),
}
for name in [*NAMES["two-sample"]][1:]:
    CALLS[f"two_sample_test {name}"] = 500, samples("ab", statistic=name)
for name in ("mi", "ksg", "hsic", "dcov"):
    CALLS[f"independence_test {name}"] = 400, paired("ab", "c", statistic=name)
for name in ("umi", "capacity"):
    CALLS[f"independence_test {name}"] = 2000, paired("a", "b", statistic=name, n_resamples=19)
TAKE_NO_ROWS = {"blahut_arimoto", "direction_benchmark", "power", "sample_size", "scenarios"}


def run(name, kind, data):
    public = name.split()[0]
    function = getattr(nt, public)
    policy = "include" if public in INCLUDE_BLANKS and "given" not in name else "omit"
    settings = SETTINGS | ({"nan_policy": policy} if kind == "blanks" else {})
    known = inspect.signature(function).parameters
    CALLS[name][1](partial(function, **{k: v for k, v in settings.items() if k in known}), data)


def _costs(settings, name):
    """On numbers at both sizes, and at the larger on the kind of column that takes the longest."""
    usual = 30 if settings.quick else CALLS[name][0]

    def measured(kind, rows):
        work = partial(run, name, kind, table(kind, rows, settings))
        return min(cost(work, time.process_time) for _ in range(settings.runs))

    larger = {}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for kind in KINDS:
            try:
                run(name, kind, table(kind, max(300, usual // 5), settings))  # Loads the code.
                larger[kind] = measured(kind, 10 * usual)
            except (ValueError, TypeError):
                if kind == "numbers":  # Some functions refuse the other kinds.
                    raise
        before = measured("numbers", usual)
    slowest, after = max(larger, key=larger.get), larger["numbers"]
    function, _, remark = name.partition(" ")
    return [
        {
            "work": f"`{function}` {remark}".strip(),
            "rows": 10 * usual,
            "seconds": after.seconds,
            "growth": after.seconds / before.seconds,
            "slowest kind": slowest,
            "its seconds": larger[slowest].seconds,
            "MB": max(found.megabytes for found in larger.values()),
        }
    ]


def growth(settings):
    public = {name for name in nt.__all__ if inspect.isfunction(getattr(nt, name))}
    if missing := public - TAKE_NO_ROWS - CALLS.keys():
        raise ValueError(f"Add calls of {sorted(missing)} to CALLS.")
    return rows_of(partial(_costs, settings), settings.chosen(sorted(CALLS)))


BENCHMARKS = {
    "speed-growth": Benchmark(
        "Every function at ten times its usual size.", growth, 1, needs=(PEAK_RESET,), timed=True
    )
}
