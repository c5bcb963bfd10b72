"""What each rule about related rows is good for: the same tests, with the rule and without it.

A rule is switched off by replacing a constant or a function of the package while the tests run.
"""

import itertools
from contextlib import nullcontext
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd

import nntests as nt
from nntests.results.phrases import SEASON
from nntests.temporal import memory

from . import real, series
from .common import ALPHA, Benchmark, rows_of
from .series import LINE, PAIR, TWO, N, arma, twice, walk, white

DAYS = series.DAYS[:N]


def simulated(test, draw, **options):
    """A case gives a test, its data and its options for each run."""

    def runs(settings, name):
        for run in range(settings.runs):
            yield test, draw(settings.rng(name, run)), options

    return runs


def in_clusters(test, draw, **options):
    def runs(settings, name):
        for run in range(settings.runs):
            *data, ids = draw(settings.rng(name, run))
            yield test, data, {"permute": nt.Clusters(ids), **options}

    return runs


def clear_findings(settings, name):
    """All those of `real-tables`, however many runs are asked for."""
    for table in real.listed("tables.txt"):
        for form, _, data, classical in real.questions(table, settings._replace(runs=6)):
            if classical < real.CLEAR and form != "samples as arrays":
                yield (PAIR if form == "pairs" else TWO), data, {}


def real_series(most, dated, settings, name):
    pairs = list(itertools.permutations(real.listed("series.txt"), 2))
    for place in settings.rng("series").permutation(len(pairs))[: 2 * settings.runs]:
        x, y = real.unrelated(*pairs[place], most)
        months = pd.date_range("1980", periods=len(x), freq="MS")
        yield PAIR, (pd.Series(x, months) if dated else x, y), {}


def _along_one_course(rng):
    x, y = 3 * series.season(period=N) + rng.normal(size=(2, N))
    return x, y + 0.8


def _taking_turns(rng):
    values = pd.Series(np.c_[arma(rng, ar=(0.95,)), arma(rng, ar=(0.95,))].ravel())
    return values[::2], values[1::2]


def _phased_in(shift, rng):
    """A growing share of a walk's days belongs to the first sample."""
    values, first = pd.Series(walk(rng), DAYS), rng.random(N) < 0.1 + 0.8 * LINE
    return values[first] + shift, values[~first]


def _rare_labels(rng, n):
    return pd.Categorical(rng.geometric(0.1, n)[np.cumsum(rng.random(n) < 0.4) % n])


def _sorted_in_clusters(rng):
    """Each cluster's values rise, and the first sample's clusters are larger."""
    sizes = rng.integers(12, 16, 15), rng.integers(3, 6, 15)
    x, y = (np.concatenate([np.sort(rng.normal(size=size)) for size in own]) for own in sizes)
    return x, y, np.repeat(np.arange(30), np.concatenate(sizes))


def _late_visits(count, rng):
    person = np.repeat(np.arange(20), count)
    visit = np.tile(np.arange(count), 20) + rng.uniform(0, 0.1, len(person))
    return (
        visit,
        2 * visit / count + rng.normal(size=20)[person] + white(rng)[: len(person)],
        person,
    )


serial = partial(simulated, permute=nt.Serial())
# The name of a case with an effect starts with "Effect".
CASES = {
    "Effect: clear findings in real tables": clear_findings,
    "Real series, 25 rows": partial(real_series, 25, False),
    "Real series, 25 rows, dated": partial(real_series, 25, True),
    "Real series, 400 rows": partial(real_series, 400, False),
    "Samples of ARMA(0.9, -0.5)": simulated(TWO, series.SAMPLES["ARMA(0.9, -0.5)"]),
    "Samples with a faint memory": simulated(TWO, series.SAMPLES["faint memory"]),
    "Two seasons": simulated(PAIR, series.PAIRS["season"]),
    "Two AR(0.5)": simulated(PAIR, series.PAIRS["AR(0.5)"]),
    "Effect: a trend against log time": serial(
        PAIR, lambda rng: (np.log1p(N * LINE), 3 * LINE + white(rng))
    ),
    "Samples with long memory": serial(TWO, series.SAMPLES["long memory"]),
    "Samples of a seasonal AR": serial(TWO, series.SAMPLES["seasonal AR"]),
    "Samples of smooth walks": serial(TWO, series.SAMPLES["walk with AR(0.5) steps"]),
    "AR(0.9) and independent rows": serial(TWO, series.SAMPLES["AR(0.9) and independent rows"]),
    "Effect: twice the spread": serial(TWO, series.DRIFTS["twice the spread"]),
    "Effect: two years with one course": serial(TWO, _along_one_course),
    "Effect: dated noise, then a trend": serial(
        TWO, lambda rng: [pd.Series(white(rng) + slope * LINE, DAYS) for slope in (0, 3)]
    ),
    "Effect: a trend in time": serial(PAIR, series.COUPLED["a trend in time"]),
    "A group phased into a walk": serial(TWO, partial(_phased_in, 0)),
    "Effect: a group phased into a walk": serial(TWO, partial(_phased_in, 1.5)),
    "Two series that take turns": serial(TWO, _taking_turns),
    "Rare labels, 15 and 2,000 rows": serial(
        TWO, lambda rng: (_rare_labels(rng, 15), _rare_labels(rng, 2000))
    ),
    "A curve with almost no noise": serial(
        PAIR, lambda rng: (LINE**2 + 1e-6 * white(rng), arma(rng))
    ),
    "Two AR(0.95) in noise": serial(PAIR, series.PAIRS["AR(0.95) in noise"]),
    "Dated noise with heavy tails": serial(
        PAIR, twice(lambda rng: pd.Series(rng.standard_t(1.5, N), DAYS))
    ),
    "Two seasons of rain": serial(PAIR, series.PAIRS["seasonal rain, n = 1095"]),
    "Working days, filled forward": serial(PAIR, series.DATED["working days, filled forward"]),
    "Two spreads that grow twentyfold": serial(
        PAIR, twice(lambda rng: white(rng) * np.exp(3 * LINE))
    ),
    "Two spreads that rise at weekends": serial(
        PAIR, twice(lambda rng: pd.Series(white(rng) * (1 + 3 * (DAYS.day_of_week > 4)), DAYS))
    ),
    "Effect: a link in white noise": serial(PAIR, series.COUPLED["in white noise"]),
    "Two random walks": serial(PAIR, series.PAIRS["random walk"]),
    "Effect: a link 3 steps late": serial(PAIR, series.COUPLED["3 steps late"]),
    "Effect: a prompt link": serial(PAIR, series.COUPLED["linear"]),
    "Effect: log-normal AR(0.9) is not normal": serial(
        nt.goodness_of_fit_test, series.FIT["log-normal AR(0.9), the normal family"]
    ),
    "Samples of AR(0.9), by energy": serial(TWO, series.SAMPLES["AR(0.9)"], statistic="energy"),
    "Clusters sorted by value, by energy": in_clusters(
        TWO, _sorted_in_clusters, statistic="energy"
    ),
    "Effect: 12 visits at uneven times": in_clusters(PAIR, partial(_late_visits, 12)),
    "Effect: 5 visits at uneven times": in_clusters(PAIR, partial(_late_visits, 5)),
}

NEVER, TINY = np.inf, 1e-200
TABLES = "Effect: clear findings in real tables"
# What to replace, by what, and the cases that the rule is for.
RULES = {
    "A series shows through noise": (
        "temporal.order.OrderedColumn.averaged",
        None,
        "Samples of ARMA(0.9, -0.5)",
    ),
    "A plain wave is a series": ("temporal.order.OrderedColumn.is_wave", False, "Two seasons"),
    "Without dates, order needs more evidence": (
        "temporal.order._PLAIN",
        2.5,
        "Samples with a faint memory",
        TABLES,
    ),
    "One plain series is enough": ("temporal.order._BY_ITSELF", NEVER, "Real series, 400 rows"),
    "A sawtooth is sorted within groups": ("temporal.order._is_sawtooth", lambda *_: False, TABLES),
    "A few groups are no series": ("temporal.order._CLEARLY_BETTER", NEVER, TABLES),
    "Steady growth is no sorting": ("temporal.order._STEADY_GROWTH", 0, "Real series, 25 rows"),
    "Few dated rows need less evidence": (
        "temporal.order._SHORT",
        0,
        "Real series, 25 rows, dated",
    ),
    "Only a plain finding raises": ("designs.choice._PLAIN_FINDING", 1, "Two AR(0.5)"),
    "A curve without noise is fixed": (
        "temporal.fixed._NO_NOISE",
        0,
        "Effect: a trend against log time",
    ),
    "Memory may be long": ("temporal.memory._LONG", TINY, "Samples with long memory"),
    "Memory may lie under noise": ("temporal.memory._FLOOR", TINY, "Samples of a seasonal AR"),
    "A walk's steps may be smooth": ("temporal.memory._KNEE", TINY, "Samples of smooth walks"),
    "Samples may differ in memory": (
        "temporal.memory._UNLIKE",
        NEVER,
        "AR(0.9) and independent rows",
        "Effect: twice the spread",
    ),
    "Samples may follow one course": (
        "temporal.memory._TWINS",
        NEVER,
        "Effect: two years with one course",
    ),
    "A dated sample can show no memory": (
        "temporal.memory._CALM",
        1e-9,
        "Effect: dated noise, then a trend",
    ),
    "Against time, a trend is the finding": (
        "temporal.memory._STEADY_CORNER",
        0,
        "Effect: a trend in time",
    ),
    "Nearby rows are compared": (
        "temporal.contrasts.Layout._with_local",
        lambda layout: layout,
        "A group phased into a walk",
        "Effect: a group phased into a walk",
    ),
    "Each sample may have its own course": (
        "temporal.contrasts._at_least_as_of_products",
        lambda variance, _: variance,
        "Two series that take turns",
    ),
    "Rare values are pooled": (
        "temporal.contrasts._FEWEST_EXPECTED",
        0,
        "Rare labels, 15 and 2,000 rows",
    ),
    "A smooth curve has no season": (
        "temporal.seasons._LEAST_NOISE",
        0,
        "A curve with almost no noise",
    ),
    "A wave must stand out": (
        "temporal.seasons._background",
        lambda *_: 1,
        "Two AR(0.95) in noise",
    ),
    "A wild value is no season": (
        "temporal.seasons._LARGEST_SCORE",
        NEVER,
        "Dated noise with heavy tails",
    ),
    "A season's period is refined": (
        "temporal.seasons._refined",
        lambda _, guess, clock: guess,
        "Two seasons of rain",
    ),
    "Copied rows are left out": (
        "inference.series.new_readings",
        lambda x, y: np.arange(len(x)),
        "Working days, filled forward",
    ),
    "A drifting spread is divided out": (
        "temporal.innovations._local_spread",
        np.ones_like,
        "Two spreads that grow twentyfold",
    ),
    "A spread may have seasons": (
        "temporal.innovations.spread_seasons",
        lambda *_: [],
        "Two spreads that rise at weekends",
    ),
    "A short memory allows three pieces": (
        "temporal.innovations._SHORT_REACH",
        0,
        "Effect: a link in white noise",
    ),
    "Slow levels are not compared": (
        "temporal.innovations._LONGEST_REACH",
        NEVER,
        "Two random walks",
    ),
    "Innovations weigh less than levels": (
        "inference.series._INNOVATIONS_WEIGHT",
        1,
        "Effect: a link 3 steps late",
        "Effect: a prompt link",
    ),
    "After a fit, the shape counts most": (
        "inference.series._BEYOND_A_FIT",
        None,
        "Effect: log-normal AR(0.9) is not normal",
    ),
    "A skewed null grows as a variance": (
        "inference.series._SKEWED",
        NEVER,
        "Samples of AR(0.9), by energy",
    ),
    "Sorted clusters trade random rows": (
        "designs.clusters._TELLING_STEPS",
        NEVER,
        "Clusters sorted by value, by energy",
    ),
    "A column may follow the visit": (
        "designs.schedules._BY_POSITION",
        1,
        "Effect: 12 visits at uneven times",
        "Effect: 5 visits at uneven times",
    ),
}


def verdict(test, data, options, seed):
    try:
        result = test(*data, n_resamples=series.RESAMPLES, rng=seed, n_jobs=1, **options)
    except nt.AmbiguousOrderError:
        return {"rejects": False, "raises": True, "season": False}
    return {"rejects": result.pvalue <= ALPHA, "raises": False, "season": SEASON in result.notes}


def _clear_caches():
    memory._grid.cache_clear()
    memory._shapes.cache_clear()


def verdicts(settings, job):
    """The shares of a case's runs, without the rule if one is named."""
    rule, case = job
    with mock.patch(f"nntests.{RULES[rule][0]}", RULES[rule][1]) if rule else nullcontext():
        _clear_caches()
        found = [verdict(*run, seed) for seed, run in enumerate(CASES[case](settings, case))]
    _clear_caches()
    return [{"rule": rule, "case": case, **pd.DataFrame(found).mean()}]


def measure(settings):
    jobs = [(rule, case) for rule in settings.chosen(RULES) for case in RULES[rule][2:]]
    cases = dict.fromkeys(case for _, case in jobs)
    found = rows_of(partial(verdicts, settings), [*jobs, *(("", case) for case in cases)])
    without, usual = found[found["rule"] != ""], found[found["rule"] == ""].drop(columns="rule")
    return without.merge(usual, on="case", suffixes=(" without", ""))


BENCHMARKS = {
    "rules-series": Benchmark(
        "Tests of related rows, with each rule and without it.", measure, 200, real.NEEDS
    )
}
