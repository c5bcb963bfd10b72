"""Pairs of series for lags.py. Each case takes a generator, and gives x, y and perhaps given."""

from functools import cache

import numpy as np
from scipy.signal import lfilter

from ..series import N, arma, garch, twice, walk

WARM_UP = 100


def driven(rng, memory, n=N, drive=0.0):
    """An AR(1) series whose shocks are standard normal, plus `drive`."""
    shocks = rng.normal(size=n + WARM_UP)
    shocks[WARM_UP:] += drive
    return lfilter([1], [1, -memory], shocks)[WARM_UP:]


def source(rng, memory, lag, n=N):
    """An AR(1) series of unit variance, and its values `lag` steps earlier."""
    x = arma(rng, n + lag, [memory])
    return x[lag:], x[:-lag]


def seasonal(rng):
    pattern = np.tile(1.5 * rng.normal(size=12), N // 12)
    return pattern + driven(rng, 0.4) + np.arange(N) / 100


def shifting(rng):
    lengths = rng.multinomial(N, rng.dirichlet([2] * 5))
    return np.repeat(3 * rng.normal(size=5), lengths) + rng.normal(size=N)


@cache
def real_series():
    """Series from different sources, at least 100 steps long."""
    from statsmodels import datasets

    macro = datasets.macrodata.load_pandas().data
    sea = datasets.elnino.load_pandas().data.iloc[:, 1:].to_numpy().ravel()
    carbon = datasets.co2.load_pandas().data["co2"].resample("MS").mean().interpolate()
    return [
        [macro[name].to_numpy() for name in macro.columns[2:]],
        [sea],
        [carbon.to_numpy()],
        [datasets.sunspots.load_pandas().data["SUNACTIVITY"].to_numpy()],
        [datasets.nile.load_pandas().data["volume"].to_numpy()],
    ]


def real_pair(rng):
    sources = rng.choice(5, 2, replace=False, p=[0.4, 0.18, 0.18, 0.18, 0.06])
    pair = [(group := real_series()[place])[rng.integers(len(group))] for place in sources]
    n = rng.integers(80, min(map(len, pair)) + 1).clip(max=N)
    return [series[(start := rng.integers(len(series) - n + 1)) : start + n] for series in pair]


def noise_and_unemployment(rng):
    changes = np.diff(real_series()[0][8])
    return rng.normal(size=len(changes)), changes


def common_driver(rng):
    z = arma(rng, N + 4, [0.7])
    x = driven(rng, 0.4, drive=z[3:-1] + 0.5 * z[3:-1] ** 2)
    return x, driven(rng, 0.4, drive=z[:-4] + 0.5 * z[:-4] ** 2), z[4:]


NULLS = {
    "AR(0.9)": twice(arma),
    "ARMA(2, 1)": twice(lambda rng: arma(rng, N, [1.2, -0.5], [0.7])),
    "GARCH": twice(garch),
    "a season of 12 steps and a trend": twice(seasonal),
    "random walks": twice(walk),
    "levels that shift four times": twice(shifting),
    "a common driver, in `given`": common_driver,
    "stretches of two data sets of statsmodels": real_pair,
    "noise, and quarterly changes of unemployment": noise_and_unemployment,
}


def coupled(link, memory, n=400):
    def make(rng):
        x, earlier = source(rng, memory, TRUE_LAG, n)
        return x, driven(rng, 0.5, n=n, drive=link(earlier))

    return make


TRUE_LAG = 3
COUPLINGS = {
    "the square of an AR(0.8) source": coupled(lambda x: 0.4 * x**2, 0.8),
    "the cosine of an AR(0.5) source": coupled(lambda x: 0.7 * np.cos(2.5 * x), 0.5),
}


def linear_truth(memory, own, gain, lag):
    """For y = own·y₋₁ + gain·x₋lag + noise, from the covariances of 60 steps of y's past."""
    impulse = np.eye(1, 600)[0]
    x = lfilter([np.sqrt(1 - memory**2)], [1, -memory], impulse)
    from_x, from_noise = gain * lfilter([1], [1, -own], x), lfilter([1], [1, -own], impulse)

    def delayed(weights, steps):
        return np.append(np.zeros(steps), weights)[: len(weights)]

    y = np.array([np.r_[delayed(from_x, lag + k), delayed(from_noise, k)] for k in range(61)])
    left = y[0] - np.linalg.lstsq(y[1:].T, y[0])[0] @ y[1:]
    return np.log(left @ left) / 2


def linear(memory, own, gain, lag):
    def make(rng, n):
        x, earlier = source(rng, memory, lag, n)
        return x, driven(rng, own, n=n, drive=gain * earlier)

    return make, lag, linear_truth(memory, own, gain, lag)


def noisy_xor(rng, n):
    x = rng.integers(2, size=n)
    return x, np.cumsum(np.roll(x, 1) ^ (rng.random(n) < 0.1)) % 2


def through_a_cube(rng, n):
    x, earlier = source(rng, 0, 2, n)
    return x**3, np.exp(driven(rng, 0.5, n=n, drive=earlier) / 2)


# A generator of source and target; the lag; and the true value.
CLOSED_FORMS = {
    "linear, with an AR(0.9) source at lag 3": linear(0.9, 0.5, 1.0, 3),
    "linear, seen through a cube and an exponential": (through_a_cube, 2, np.log(2) / 2),
    "a noisy exclusive or of bits": (
        noisy_xor,
        1,
        np.log(2) + 0.1 * np.log(0.1) + 0.9 * np.log(0.9),
    ),
}
