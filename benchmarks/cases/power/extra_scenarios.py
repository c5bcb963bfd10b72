"""More scenarios like those of the catalogue. The default was tuned with both sets in view."""

import numpy as np

import nntests as nt
from nntests.studies.two_sample_scenarios import two_sample_scenario


def two(name, sampler, d, effect, n=100, ratio=1):
    return two_sample_scenario(name, sampler, d, effect, n, ratio)


def pair(name, sampler, d, effect, n=100):
    def generate(n, rng, dimension, effect):
        return sampler(*rng.normal(size=(2, n, dimension)), effect, rng)

    return nt.Scenario(generate, "independence", name, n, d, effect)


def chain(n, d, correlation, rng):
    lags = np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
    return rng.multivariate_normal(
        np.zeros(d), min(correlation, 0.99) ** lags, n, method="cholesky"
    )


def mixture(n, d, effect, rng):
    return rng.normal(size=(n, d)) + 3 * (rng.random((n, 1)) < 0.3 + effect)


def bent(n, d, effect, rng):
    values = rng.normal(size=(n, d))
    values[:, 1] = (values[:, 1] + effect * (values[:, 0] ** 2 - 1)) / np.sqrt(1 + 2 * effect**2)
    return values


def bumps(n, d, effect, rng):
    values = rng.random((n, d))
    moved = (np.sin(6 * np.pi * values).prod(axis=1) < 0) & (rng.random(n) < effect)
    values[moved, 0] = 1 - values[moved, 0]
    return values


def curve(n, d, effect, rng):
    t = rng.uniform(0, 1, (n, 1)) ** (1 + effect)
    return np.sin(3 * t * np.arange(1, d + 1)) + 0.1 * rng.normal(size=(n, d))


def contaminated(n, d, effect, rng):
    return rng.normal(size=(n, d)) * np.where(rng.random((n, 1)) < effect, 4, 1)


def alternating(d):
    return (-1) ** np.arange(d)


EXTRA = [
    two("log-normal shift", lambda n, d, e, r: r.lognormal(e, 1, (n, d)), 4, 0.31, n=60),
    two("uniform shift", lambda n, d, e, r: r.random((n, d)) + e, 2, 0.079, n=150),
    two(
        "three shifted of 50",
        lambda n, d, e, r: r.normal(e * (np.arange(d) < 3), 1, (n, d)),
        50,
        0.56,
        n=60,
    ),
    two("shift, correlated columns", lambda n, d, e, r: chain(n, d, 0.8, r) + e, 8, 0.28),
    two(
        "shift across correlation",
        lambda n, d, e, r: chain(n, d, 0.8, r) + e * alternating(d),
        6,
        0.16,
    ),
    two(
        "shift, 100 columns",
        lambda n, d, e, r: r.normal(e * alternating(d), 1, (n, d)),
        100,
        0.13,
        n=40,
    ),
    two(
        "opposite scales",
        lambda n, d, e, r: r.normal(0, np.exp(e * alternating(d)), (n, d)),
        6,
        0.33,
    ),
    two("Laplace scale", lambda n, d, e, r: r.laplace(0, 1 + e, (n, d)), 2, 0.67, n=30, ratio=4),
    two("chain correlation", chain, 6, 0.47),
    two("mixture weight", mixture, 3, 0.16, n=150),
    two("bent", bent, 3, 1.0),
    two("bumps", bumps, 2, 0.94, n=250),
    two("along a curve", curve, 8, 0.69),
    two("contamination", contaminated, 4, 0.17),
    two("beta shape", lambda n, d, e, r: r.beta(1 + e, 1 + e, (n, d)), 1, 1.8, n=50),
    two(
        "zero inflation",
        lambda n, d, e, r: r.exponential(size=(n, d)) * (r.random((n, d)) > 0.3 + e),
        3,
        0.17,
    ),
    pair("exponential", lambda x, z, e, r: (x, e * np.exp(x) + z), 1, 0.23, n=60),
    pair("absolute value", lambda x, z, e, r: (x, e * np.abs(x) + z), 1, 0.47, n=200),
    pair("W", lambda x, z, e, r: (x, e * np.abs(np.abs(x) - 0.8) + z), 1, 1.8),
    pair("sawtooth", lambda x, z, e, r: (x, e * (1.5 * x % 1) + z), 1, 1.7, n=200),
    pair("chirp", lambda x, z, e, r: (x, e * np.sin(4 * x**2) + z), 1, 1.1),
    pair(
        "two parabolas", lambda x, z, e, r: (x, e * x**2 * r.choice([-1, 1], x.shape) + z), 1, 0.55
    ),
    pair(
        "a fifth related",
        lambda x, z, e, r: (x, np.where(r.random(x.shape) < e, x + 0.05 * z, z)),
        1,
        0.21,
    ),
    pair("skewed noise", lambda x, z, e, r: (x, e * x + np.exp(z)), 1, 0.27),
    pair("rounded linear", lambda x, z, e, r: (x.round(), (e * x + z).round()), 1, 0.41, n=50),
    pair("log squares", lambda x, z, e, r: (x, e * np.log(x**2) + z), 4, 0.22),
    pair("radius", lambda x, z, e, r: (x, e * np.linalg.norm(x, axis=1) + z[:, 0]), 4, 0.94),
    pair(
        "oblique wave",
        lambda x, z, e, r: (x, e * np.sin(2 * x.sum(axis=1)) + z[:, 0]),
        2,
        0.94,
        n=200,
    ),
    pair(
        "common factor",
        lambda x, z, e, r: tuple([x, z] + e * r.normal(size=(len(x), 1))),
        8,
        0.33,
        n=60,
    ),
    pair("linear, 20 + 20 columns", lambda x, z, e, r: (x, e * x + z), 20, 0.19),
    pair(
        "one pair of 6 + 6",
        lambda x, z, e, r: (x, z + e * np.tanh(x) * (np.arange(6) == 0)),
        6,
        0.83,
    ),
    pair(
        "parity of three",
        lambda x, z, e, r: (x, e * np.sign(x).prod(axis=1) + z[:, 0]),
        3,
        1.2,
        n=200,
    ),
    pair(
        "shared clusters",
        lambda x, z, e, r: tuple(
            [x, z] + e * r.normal(size=(2, 5, 3))[:, r.integers(0, 5, len(x))]
        ),
        3,
        0.73,
    ),
    pair(
        "rare class",
        lambda x, z, e, r: (x, 1.0 * (e * x.mean(axis=1) + z[:, 0] > 1.3)),
        2,
        0.6,
        n=150,
    ),
]
