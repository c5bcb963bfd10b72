"""Level and power at 0.05 on simulated series, and on simulated rows that are not series."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import signal, stats

import nntests as nt

from .common import Benchmark, outcome, rows_of

N, RESAMPLES, WARM_UP = 300, 99, 300


def arma(rng, n=N, ar=(0.9,), ma=(), noise=None):
    """With a variance near one."""
    shocks = (noise or rng.normal)(size=n + WARM_UP)
    filtered = partial(signal.lfilter, [1, *ma], [1, *-np.array(ar)])
    return filtered(shocks)[WARM_UP:] / np.linalg.norm(filtered(np.eye(1, WARM_UP)[0]))


def walk(rng, n=N, drift=0.0):
    return rng.normal(drift, size=n).cumsum()


def garch(rng, n=N):
    series, variance = rng.normal(size=n + WARM_UP), 1.0
    for step in range(len(series)):
        series[step] *= np.sqrt(variance)
        variance = 0.05 + 0.15 * series[step] ** 2 + 0.8 * variance
    return series[WARM_UP:]


def long_memory(rng, n=N, d=0.4):
    weights = np.cumprod(np.append(1, 1 + (d - 1) / np.arange(1, 4 * n)))
    shocks = rng.normal(size=5 * n - 1)
    return signal.fftconvolve(shocks, weights / np.linalg.norm(weights), "valid")


def in_noise(rng, n=N, weight=0.95, share=0.5):
    """An autoregression that has this share of a variance of one."""
    return np.sqrt(share) * arma(rng, n, (weight,)) + np.sqrt(1 - share) * rng.normal(size=n)


def slow_volatility(rng, n=N, weight=0.98):
    """Standard normal values with independent signs, whose sizes follow an autoregression."""
    return stats.halfnorm.ppf(stats.norm.cdf(arma(rng, n, (weight,)))) * rng.choice([-1, 1], n)


def dated(make):
    """The same values, with an index of days."""

    def draw(rng):
        values = make(rng)
        return pd.Series(values, pd.date_range("2020", periods=len(values)))

    return draw


def chain(rng, n=N, levels=2, stay=0.9):
    moves = (rng.random(n) > stay) * rng.integers(1, levels, n)
    return (rng.integers(levels) + moves.cumsum()) % levels


def season(n=N, period=12):
    return np.sin(2 * np.pi * np.arange(n) / period)


def rain(rng, n=N, wet=0.0):
    return np.maximum(arma(rng, n, (0.7,)) + wet - 0.5, 0) ** 2


def with_gaps(series, rng):
    return np.where(rng.random(len(series)) < 0.08, np.nan, series)


LINE = np.linspace(0, 1, N)
SERIES = {
    "AR(0.9)": arma,
    "AR(0.5)": partial(arma, ar=(0.5,)),
    "AR(0.25)": partial(arma, ar=(0.25,)),
    "AR(-0.8)": partial(arma, ar=(-0.8,)),
    "ARMA(2, 1)": partial(arma, ar=(1.2, -0.4), ma=(0.5,)),
    "AR(0.95) in noise": lambda rng: arma(rng, ar=(0.95,)) + rng.normal(size=N),
    "GARCH": garch,
    "season": lambda rng: 1.5 * season() + rng.normal(size=N),
    "season and AR(0.7)": lambda rng: 2 * season() ** 3 + arma(rng, ar=(0.7,)),
    "seasonal AR": partial(arma, ar=(0,) * 11 + (0.8,)),
    "season with gaps": lambda rng: with_gaps(1.5 * season() + rng.normal(size=N), rng),
    "random walk": walk,
    "walk with drift": partial(walk, drift=0.3),
    "walk with AR(0.5) steps": lambda rng: arma(rng, ar=(0.5,)).cumsum(),
    "walk with AR(0.5) steps, n = 100": lambda rng: arma(rng, 100, (0.5,)).cumsum(),
    "ARMA(0.9, -0.5)": partial(arma, ma=(-0.5,)),
    "prices": lambda rng: np.exp(0.1 * walk(rng, drift=0.1)),
    "trend and AR(0.5)": lambda rng: 4 * LINE + arma(rng, ar=(0.5,)),
    "trend and noise": lambda rng: 4 * LINE + rng.normal(size=N),
    "trend and noise, dated": dated(lambda rng: 4 * LINE + rng.normal(size=N)),
    "long memory": long_memory,
    "long memory of 0.25, n = 2000": partial(long_memory, n=2000, d=0.25),
    "faint memory": partial(in_noise, weight=0.97, share=0.15),
    "slow volatility": slow_volatility,
    "AR(0.9), t(2) shocks": lambda rng: arma(rng, noise=partial(rng.standard_t, 2)),
    "chain of 2 states": chain,
    "chain of 4 labels": lambda rng: np.array(list("abcd"))[chain(rng, levels=4)],
    "rain": rain,
    "seasonal rain, n = 1095": lambda rng: rain(rng, 1095, season(1095, 365)),
    "3 columns of AR(0.9)": lambda rng: np.transpose([arma(rng) for _ in range(3)]),
    "AR(0.9), n = 100": partial(arma, n=100),
    "AR(0.9), n = 40": partial(arma, n=40),
    "random walk, n = 40": partial(walk, n=40),
    "random walk, n = 40, dated": dated(partial(walk, n=40)),
}


def twice(make):
    return lambda rng: (make(rng), make(rng))


def coupled(link, make=arma, noise=None):
    def draw(rng):
        x = make(rng)
        return x, link(x) + (noise or make)(rng)

    return draw


def late(x, lag):
    return np.append(np.full(lag, x[0]), x[:-lag])


def white(rng):
    return rng.normal(size=N)


PAIRS = {name: twice(make) for name, make in SERIES.items()}
PAIRS["AR(0.9) and a walk"] = lambda rng: (arma(rng), walk(rng))
PAIRS["AR(0.9) and the time"] = lambda rng: (arma(rng), LINE)
COUPLED = {
    "linear": coupled(lambda x: 0.2 * x),
    "strong linear": coupled(lambda x: 0.5 * x),
    "square": coupled(lambda x: 0.5 * x**2),
    "3 steps late": coupled(lambda x: 0.8 * late(x, 3)),
    "mean of 20 steps": coupled(lambda x: 1.5 * signal.lfilter(np.ones(20) / 20, 1, x)),
    "in white noise": coupled(lambda x: 0.2 * x, noise=white),
    "shared volatility": lambda rng: np.exp(arma(rng) / 2) * rng.normal(size=(2, N)),
    "walks": coupled(lambda x: 0.2 * x, walk),
    "walks, 3 steps late": coupled(lambda x: late(x, 3), walk),
    "seasons": coupled(lambda x: 0.2 * x, SERIES["season"]),
    "chains": lambda rng: (x := chain(rng), np.where(chain(rng, stay=0.95), x, chain(rng))),
    "a trend in time": lambda rng: (LINE, 3 * LINE + arma(rng)),
}
SAMPLES = {name: PAIRS[name] for name in SERIES}
SAMPLES["two stretches of AR(0.9)"] = lambda rng: np.split(arma(rng, 2 * N), 2)
SAMPLES["AR(0.9), 60 and 1000 rows"] = lambda rng: (arma(rng, 60), arma(rng, 1000))
SAMPLES["AR(0.9) and independent rows"] = lambda rng: (arma(rng), rng.normal(size=1000))
SAMPLES["long memory and independent rows"] = lambda rng: (long_memory(rng), white(rng))
DRIFTS = {
    "shift of 1": lambda rng: (arma(rng), arma(rng) + 1),
    "shift of 2": lambda rng: (arma(rng), arma(rng) + 2),
    "shift of 3, n = 100": lambda rng: (arma(rng, 100), arma(rng, 100) + 3),
    "twice the spread": lambda rng: (arma(rng), 2 * arma(rng)),
    "ramp to 3": lambda rng: (arma(rng), arma(rng) + 3 * LINE),
    "seasons, shift of 0.4": lambda rng: (SERIES["season"](rng), SERIES["season"](rng) + 0.4),
    "long memory, shift of 3": lambda rng: (long_memory(rng), long_memory(rng) + 3),
    "walks, 50 steps apart": lambda rng: (walk(rng), walk(rng) + 50),
}


def confounded(make, confounder, link=0.0):
    def draw(rng):
        z, x, y = confounder(rng), make(rng), make(rng)
        return x + z, y + link * x + z, z

    return draw


def own_past(rng, link=0.0):
    x, y = white(rng), arma(rng, ar=(0.6,), noise=partial(rng.standard_t, 3))
    y += link * signal.lfilter([0, 1], [1, -0.6], x)
    return x[:-1], y[1:], y[:-1]


GIVEN = {
    "AR(0.9) given AR(0.9)": confounded(arma, arma),
    "AR(0.9) given noise": confounded(arma, white),
    "AR(0.9) given time": confounded(arma, lambda rng: 3 * LINE),
    "AR(0.9) given a label": confounded(arma, partial(chain, levels=3)),
    "walks given noise": confounded(walk, white),
    "walks given a walk": confounded(walk, walk),
    "seasons given noise": confounded(SERIES["season"], white),
    "GARCH given noise": confounded(garch, white),
    "noise given the target's past": own_past,
    "link of 0.25, given AR(0.9)": confounded(arma, arma, 0.25),
    "link of 0.25, given time": confounded(arma, lambda rng: 3 * LINE, 0.25),
    "link of 0.2, given the target's past": partial(own_past, link=0.2),
}
FIT = {
    "AR(0.9), one normal": lambda rng: (arma(rng), stats.norm(0, 1)),
    "AR(0.5), one normal": lambda rng: (arma(rng, ar=(0.5,)), stats.norm(0, 1)),
    "AR(0.9), the normal family": lambda rng: (arma(rng), stats.norm),
    "log-normal AR(0.9), the normal family": lambda rng: (np.exp(arma(rng)), stats.norm),
    "AR(0.9) shifted by 1, one normal": lambda rng: (arma(rng) + 1, stats.norm(0, 1)),
    "long memory shifted by 3, one normal": lambda rng: (long_memory(rng) + 3, stats.norm(0, 1)),
}
for kind in ("long memory", "long memory of 0.25, n = 2000", "faint memory", "slow volatility"):
    FIT[f"{kind}, one normal"] = lambda rng, make=SERIES[kind]: (make(rng), stats.norm(0, 1))
    FIT[f"{kind}, the normal family"] = lambda rng, make=SERIES[kind]: (make(rng), stats.norm)


def in_order(rng, keys, n=N, link=0.7, groups=4):
    """Independent rows of x and y, which are linked through a label and a third column."""
    label, (z, u, v) = rng.integers(groups, size=n), rng.normal(size=(3, n))
    shared = link * (z + rng.normal(size=groups)[label])
    table = pd.DataFrame({"label": label, "z": z, "x": shared + u, "y": shared + v})
    table = table.sort_values(keys)
    return table["x"].to_numpy(), table["y"].to_numpy()


def labelled(rng, groups):
    label = np.sort(rng.integers(groups, size=N))
    return pd.Categorical(label), rng.normal(size=groups)[label] + white(rng)


SORTED = {
    "by x": partial(in_order, keys="x"),
    "by a label": partial(in_order, keys="label"),
    "by a label of 12 groups": partial(in_order, keys="label", groups=12),
    "by a label, then x": partial(in_order, keys=["label", "x"]),
    "by a label, then z": partial(in_order, keys=["label", "z"]),
    "by z": partial(in_order, keys="z"),
    "by z, n = 60": partial(in_order, keys="z", n=60, link=1.5),
    "by z, tightly linked": partial(in_order, keys="z", link=10, groups=1),
    "by x, a label of 30 groups": partial(labelled, groups=30),
    "a wave on a grid": lambda rng: (LINE, np.sin(30 * LINE) + white(rng) / 3),
    "a circle, by its angle": lambda rng: [
        f(6.28 * LINE) + white(rng) / 9 for f in (np.sin, np.cos)
    ],
}
INDEPENDENT = {
    "normal, n = 30": lambda rng: rng.normal(size=30),
    "normal, n = 100": lambda rng: rng.normal(size=100),
    "Cauchy, n = 1000": lambda rng: rng.standard_cauchy(1000),
    "rare events, n = 200": lambda rng: rng.random(200) < 0.04,
    "20 labels, n = 200": lambda rng: pd.Categorical(rng.integers(20, size=200)),
    "10 columns, n = 100": lambda rng: rng.normal(size=(100, 10)),
}
INDEPENDENT = {name: twice(make) for name, make in INDEPENDENT.items()}
# Effects that the test for series can miss: the ripple in a pair, and the comb in samples.
INDEPENDENT["a ripple, n = 300"] = lambda rng: (
    x := rng.normal(size=300),
    x * np.sign(np.sin(9 * x)) + rng.normal(0, 0.01, 300),
)
INDEPENDENT["a comb, n = 200"] = lambda rng: (
    x := rng.normal(size=200),
    np.round(2 * rng.normal(size=200)) / 2 + np.sin(12 * x) / 20,
)


def _on(dates, spell=lambda dates: dates):
    """Turns a function of the dates into a draw of two unrelated series with those dates."""

    def with_dates(make):
        def draw(rng):
            times = dates(rng) if callable(dates) else dates
            return [pd.Series(make(rng, times), spell(times)) for _ in "xy"]

        return draw

    return with_dates


def _trend(rng, times):
    return np.linspace(0, 4, len(times)) + rng.normal(size=len(times))


def _weekly(rng, times):
    return 2 * np.sin(2 * np.pi * times.day_of_week / 7) + rng.normal(size=len(times))


def _spike(part, value):
    return lambda rng, times: 4 * (getattr(times, part) == value) + rng.normal(size=len(times))


def _filled_forward(unit):
    def make(rng, times):
        readings = pd.factorize(unit(times))[0]
        return walk(rng, readings.max() + 1)[readings]

    return make


def _some_days(rng):
    return DAYS[:400][rng.random(400) > 0.1]


def _irregular(rng):
    return DAYS[0] + pd.to_timedelta(rng.exponential(3, 200).cumsum(), "D")


DAYS = pd.date_range("2020", periods=1096)
MONTHS = pd.date_range("2000", periods=120, freq="MS")
HOURS = pd.date_range("2024-03-15", periods=720, freq="h", tz="Europe/Oslo")
QUARTERS = pd.period_range("2000", periods=80, freq="Q")
DATED = {
    "weekly season, absent days, as text": _on(_some_days, lambda t: t.astype(str))(_weekly),
    "trend, quarters as text": _on(QUARTERS, lambda t: t.astype(str))(_trend),
    "trend, irregular times": _on(_irregular)(_trend),
    "one month a year": _on(MONTHS)(_spike("month", 12)),
    "one hour a day, with a clock change": _on(HOURS)(_spike("hour", 9)),
    "the first of each month": _on(DAYS[:730])(_spike("day", 1)),
    "one day a year": _on(DAYS)(_spike("day_of_year", 1)),
    "monthly walk, filled forward": _on(DAYS)(_filled_forward(lambda t: t.to_period("M"))),
    "working days, filled forward": _on(DAYS[:400])(
        _filled_forward(lambda t: t - pd.to_timedelta((t.day_of_week - 4).to_numpy().clip(0), "D"))
    ),
    "the last working day of each month": _on(pd.bdate_range("2020", periods=600))(
        lambda rng, t: 4 * (t == t + pd.offsets.BMonthEnd(0)) + rng.normal(size=len(t))
    ),
    "one month in each of three years": _on(MONTHS[:36])(_spike("month", 12)),
    "exponential growth in noise": _on(DAYS[:150])(
        lambda rng, t: np.exp(np.arange(150) / 40) + rng.normal(size=150)
    ),
    "closed on Sundays": _on(DAYS[:400])(lambda rng, t: rng.poisson(8 * (t.day_of_week < 6))),
    "season that grows": _on(MONTHS)(
        lambda rng, t: np.exp(np.arange(120) / 60 + 0.3 * (t.month > 10) + arma(rng, 120) / 20)
    ),
}


def conditional(x, y, z, **options):
    return nt.independence_test(x, y, given=z, **options)


def _runs(cases, test, designs, settings, case):
    found = []
    for run in range(settings.runs):
        data = cases[case](settings.rng(case, run))
        options = {"n_resamples": RESAMPLES, "rng": run, "nan_policy": "omit"}
        row = outcome(test, *data, **options)
        for name, design in designs.items():
            # The default has run that very test already, if it chose this design.
            same = row["serial"] and design == nt.Serial()
            row[name] = (row if same else outcome(test, *data, permute=design, **options))[
                "rejected"
            ]
        found.append({"case": case, **row})
    return found


def rejections(about, cases, test, designs=None, runs=400):
    """The shares of runs in which the default rejects, raises and chooses `Serial`.

    Each of the stated `designs` has a further column with the share in which it rejects.
    """

    def measure(settings):
        work = partial(_runs, cases, test, designs or {}, settings)
        return (
            rows_of(work, settings.chosen(cases)).groupby("case", sort=False).mean().reset_index()
        )

    return Benchmark(about, measure, runs)


def _chance_runs(settings, case):
    found = []
    for run in range(settings.runs):
        rng = settings.rng(case, run)
        (x, y), (_, other) = INDEPENDENT[case](rng), INDEPENDENT[case](rng)
        for test, data in ((nt.independence_test, (x, y)), (nt.two_sample_test, (x, other))):
            result = outcome(test, *data, rng=run, n_resamples=RESAMPLES)
            found.append({"case": case, "test": test.__name__, **result})
    return found


def chance(settings):
    found = rows_of(partial(_chance_runs, settings), settings.chosen(INDEPENDENT))
    return found.groupby(["case", "test"], sort=False).sum().reset_index()


PAIR, TWO, SERIAL = nt.independence_test, nt.two_sample_test, {"Serial()": nt.Serial()}
BENCHMARKS = {
    "series-pairs": rejections("The level on two unrelated series.", PAIRS, PAIR, SERIAL),
    "series-dated": rejections("The level on two unrelated series with dates.", DATED, PAIR),
    "series-coupled": rejections("Power on two linked series.", COUPLED, PAIR, SERIAL),
    "series-samples": rejections("The level on two samples of one series.", SAMPLES, TWO, SERIAL),
    "series-drifts": rejections("Power on samples of series that differ.", DRIFTS, TWO, SERIAL),
    "series-given": rejections("Series with confounders.", GIVEN, conditional, SERIAL, 200),
    "series-fit": rejections(
        "Series against a distribution.", FIT, nt.goodness_of_fit_test, SERIAL
    ),
    "sorted-rows": rejections("Power on sorted tables with a clear link.", SORTED, PAIR, runs=100),
    "random-rows": Benchmark("Counts of runs on independent rows.", chance, 20_000),
}
