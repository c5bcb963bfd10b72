"""Random causes, noises, curves and ways of recording, from which the families are built."""

from typing import TypeVar

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.special import expit

from ...numerics.features import standardised

Pair = tuple[np.ndarray, np.ndarray]
Option = TypeVar("Option")

_WAVES = 60


def one_of(rng: Generator, *options: Option) -> Option:
    return options[rng.integers(len(options))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def noise_size(rng: Generator) -> float:
    return log_uniform(rng, 0.15, 1.5)


def surface(rng: Generator, *inputs: np.ndarray) -> np.ndarray:
    """A draw from a Gaussian process with unit length scale, by random Fourier features."""
    angles = rng.normal(size=(_WAVES, len(inputs))) @ np.array(inputs)
    angles += rng.uniform(0, 2 * np.pi, (_WAVES, 1))
    return rng.normal(size=_WAVES) @ np.cos(angles) / np.sqrt(_WAVES / 2)


def increasing(
    rng: Generator, x: np.ndarray, roughness: float = 1.0, length: float = 1.5
) -> np.ndarray:
    """The integral of a random positive slope, which changes over the given length."""
    grid = np.linspace(x.min(), x.max(), 200)
    slopes = np.exp(roughness * surface(rng, grid / length))
    return standardised(np.interp(x, grid, np.cumsum(slopes)))


def skewed_noise(n: int, rng: Generator) -> np.ndarray:
    draw = one_of(
        rng,
        lambda: rng.gamma(rng.uniform(1, 8), size=n),
        lambda: rng.lognormal(0, rng.uniform(0.2, 0.8), n),
        lambda: log_uniform(rng, 2, 20) * np.abs(rng.normal(size=n)) + rng.normal(size=n),
    )
    return standardised(draw()) * one_of(rng, -1, 1)


def any_noise(n: int, rng: Generator) -> np.ndarray:
    draw = one_of(
        rng,
        lambda: rng.normal(size=n),
        lambda: rng.normal(size=n),
        lambda: increasing(rng, rng.normal(size=n), 0.7),
        lambda: rng.random(n),
        lambda: one_of(rng, rng.laplace(size=n), rng.standard_t(rng.uniform(3, 8), n)),
        lambda: skewed_noise(n, rng),
    )
    return standardised(draw())


def any_cause(n: int, rng: Generator) -> np.ndarray:
    modes = rng.integers(0, rng.integers(2, 5), n)
    draw = one_of(
        rng,
        lambda: any_noise(n, rng),
        lambda: any_noise(n, rng),
        lambda: rng.normal(rng.normal(0, 1.5, 4)[modes], rng.uniform(0.4, 1.2, 4)[modes]),
        lambda: rng.lognormal(0, rng.uniform(0.3, 1), n),
        lambda: rng.beta(rng.uniform(0.8, 5), rng.uniform(0.8, 5), n),
    )
    return standardised(draw())


def any_curve(rng: Generator, x: np.ndarray) -> np.ndarray:
    draw = one_of(
        rng,
        lambda: surface(rng, x * rng.uniform(0.4, 1.5)),
        lambda: increasing(rng, x),
        lambda: expit(rng.uniform(0.7, 3) * (x - rng.normal(0, 0.7))),
        lambda: (x - x.min() + 0.1) ** one_of(rng, 0.3, 0.6, 1.5, 2.5),
    )
    return standardised(draw()) * one_of(rng, -1, 1)


def any_link(n: int, rng: Generator) -> Pair:
    """A standardised pair with additive noise, often as plain as a normal line."""
    plain = rng.random() < 0.35
    x = rng.normal(size=n) if plain else any_cause(n, rng)
    mean = x if plain or rng.random() < 0.4 else any_curve(rng, x)
    noise = rng.normal(size=n) if plain else any_noise(n, rng)
    return x, standardised(mean + log_uniform(rng, 0.25, 2) * noise)


def in_levels(rng: Generator, column: np.ndarray) -> np.ndarray:
    """Cut into a few ordered levels, of equal or unequal shares or of equal widths."""
    levels = one_of(rng, 2, 2, 2, 3, 4, 5, 5, 7, 10, 20, 50)
    shares = np.cumsum(rng.dirichlet(np.full(levels, one_of(rng, 3, 100))))[:-1]
    low, high = np.quantile(column, [0.03, 0.97])
    even = np.linspace(low, high, levels + 1)[1:-1]
    return np.digitize(column, one_of(rng, np.quantile(column, shares), even)).astype(float)


def limited(rng: Generator, column: np.ndarray) -> np.ndarray:
    """With a floor, a cap or both, or with some values replaced by one default."""
    low, high = np.quantile(column, [rng.uniform(0.01, 0.7), 1 - log_uniform(rng, 0.004, 0.25)])
    blank = rng.random(len(column)) < rng.uniform(0.03, 0.4)
    return one_of(
        rng,
        np.maximum(column, low),
        np.maximum(column, low),
        np.minimum(column, high),
        np.clip(column, low, high),
        np.where(blank, one_of(rng, column.mean(), column.min()), column),
    )


def rescaled(rng: Generator, column: np.ndarray) -> np.ndarray:
    """On another scale that keeps the order: ranks, a logarithm, a power or an exponential."""
    above = column - column.min() + log_uniform(rng, 0.02, 3)
    return one_of(
        rng,
        stats.rankdata(column),
        np.log(above),
        above ** one_of(rng, 0.5, 2, 3),
        np.exp(rng.uniform(0.3, 1.5) * np.clip(column, -5, 5)),
        expit(rng.uniform(0.7, 3) * column),
        np.sinh(rng.uniform(0.5, 1.5) * np.clip(column, -5, 5)),
    )


def recorded(rng: Generator, column: np.ndarray) -> np.ndarray:
    """Rounded, and sometimes with a few wild values."""
    n = len(column)
    wild = rng.random(n) < one_of(rng, 0, 0, rng.uniform(0, 0.01))
    step = log_uniform(rng, 0.005, 0.5)
    return np.round((standardised(column) + wild * rng.normal(0, 4, n)) / step) * step
