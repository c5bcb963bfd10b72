"""Families that play no part in fitting or calibrating the default, and so can check it."""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from ...numerics.features import standardised
from .parts import Pair, any_cause, any_noise, log_uniform, noise_size, one_of


def kinetics(n: int, rng: Generator) -> Pair:
    """A Hill curve of a concentration, read with relative and absolute error."""
    x = one_of(rng, rng.gamma(rng.uniform(1, 5), size=n), np.exp(rng.uniform(-2, 2, n)))
    rate = expit(rng.uniform(0.8, 3) * np.log(x / np.quantile(x, rng.uniform(0.2, 0.8))))
    return x, rng.normal(rate, np.hypot(rng.uniform(0, 0.3) * rate, rng.uniform(0.01, 0.15)))


def waiting(n: int, rng: Generator) -> Pair:
    """Weibull times whose scale depends on the cause, in a study that may end early."""
    x = any_cause(n, rng)
    times = rng.weibull(rng.uniform(0.8, 4), n) * np.exp(rng.uniform(0.2, 0.8) * x.clip(-4, 4))
    return x, np.minimum(times, np.quantile(times, one_of(rng, 1, 1, 0.85)))


def marks(n: int, rng: Generator) -> Pair:
    """The number of right answers to some questions."""
    x = any_cause(n, rng)
    chance = expit(rng.uniform(0.4, 1.5) * x + rng.normal(rng.normal(), rng.uniform(0, 0.7), n))
    return x, rng.binomial(one_of(rng, 1, 4, 10, 30, 100), chance).astype(float)


def broken_line(n: int, rng: Generator) -> Pair:
    x = any_cause(n, rng)
    bends = np.quantile(x, rng.uniform(0.15, 0.85, (rng.integers(1, 4), 1)))
    mean = standardised(x + rng.normal(size=len(bends)) @ np.maximum(x - bends, 0))
    return x, mean + noise_size(rng) * any_noise(n, rng)


def heavy_tails(n: int, rng: Generator) -> Pair:
    x, noise = rng.standard_t(rng.uniform(1.5, 6, (2, 1)), (2, n))
    return x, np.sign(x) * np.abs(x) ** rng.uniform(0.6, 1.3) + noise_size(rng) * noise


def chain(n: int, rng: Generator) -> Pair:
    """The cause acts through unseen steps, each with its own bend and noise."""
    x = y = any_cause(n, rng)
    for _ in range(rng.integers(2, 5)):
        bent = standardised(y + rng.normal(0, 0.5) * np.sin(y + rng.uniform(0, 7)))
        y = standardised(bent + log_uniform(rng, 0.1, 0.7) * any_noise(n, rng))
    return x, y


def bottleneck(n: int, rng: Generator) -> Pair:
    """The effect follows the scarcer of the cause and an unseen supply."""
    x, supply = any_cause(n, rng), rng.normal(rng.uniform(0, 1.5), rng.uniform(0.3, 1.2), n)
    return x, np.minimum(x, supply) + noise_size(rng) / 2 * rng.normal(size=n)


def selected(n: int, rng: Generator) -> Pair:
    """A gently curved link, in which rows with a low effect are seen less often."""
    x = any_cause(3 * n, rng)
    y = standardised(x + rng.normal(0, 0.2) * x**2 + noise_size(rng) * any_noise(3 * n, rng))
    chance = 0.1 + expit(rng.uniform(0.5, 3) * (y + 1))
    seen = rng.choice(3 * n, n, replace=False, p=chance / chance.sum())
    return x[seen], y[seen]
