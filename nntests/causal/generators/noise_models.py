"""Families that differ in how the noise enters the effect."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ...numerics.features import standardised
from .parts import (
    Pair,
    any_cause,
    any_curve,
    any_noise,
    increasing,
    log_uniform,
    noise_size,
    one_of,
    recorded,
    skewed_noise,
    surface,
)


def linear(n: int, rng: Generator) -> Pair:
    x = any_cause(n, rng)
    return x, x + noise_size(rng) * any_noise(n, rng)


def textbook(n: int, rng: Generator) -> Pair:
    """A line whose cause and noise have familiar distributions, not both normal."""
    draws: list[Callable[..., np.ndarray]]
    draws = [rng.random, rng.laplace, rng.laplace, rng.exponential, rng.logistic]
    first = one_of(rng, *draws)
    draws = [rng.normal, rng.normal, *draws]
    second = one_of(rng, *draws)
    x, noise = rng.permutation(standardised(np.array([first(size=n), second(size=n)])))
    return x, x + log_uniform(rng, 0.25, 2.5) * noise


def additive(n: int, rng: Generator) -> Pair:
    x = any_cause(n, rng)
    return x, any_curve(rng, x) + noise_size(rng) * any_noise(n, rng)


def location_scale(n: int, rng: Generator) -> Pair:
    x = any_cause(n, rng) if rng.random() < 0.5 else rng.normal(size=n)
    mean = any_curve(rng, x)
    driver = mean if rng.random() < 0.5 else any_curve(rng, x)
    spread = (driver - driver.min()) / np.ptp(driver) + rng.uniform(0.02, 0.5)
    return x, mean + noise_size(rng) * spread / spread.mean() * any_noise(n, rng)


def multiplicative(n: int, rng: Generator) -> Pair:
    x = any_cause(n, rng)
    mean = any_curve(rng, x)
    noise = rng.random(n) if rng.random() < 0.4 else rng.lognormal(0, rng.uniform(0.1, 0.8), n)
    return x, (mean - mean.min() + rng.uniform(0.1, 1.5)) * noise


def post_nonlinear(n: int, rng: Generator) -> Pair:
    x, y = additive(n, rng)
    return x, increasing(rng, standardised(y), 0.6)


def general(n: int, rng: Generator) -> Pair:
    """The effect is a random smooth function of the cause and the noise, and both are blurred."""
    source, noise = rng.normal(size=n), increasing(rng, rng.normal(size=n), 0.7)
    x = increasing(rng, source)
    if rng.random() < 0.5:
        x = standardised(surface(rng, x / rng.uniform(1, 8)))
    y = standardised(surface(rng, x / rng.gamma(2, 1.5), noise / rng.gamma(2, 8)))
    x_blur, y_blur = rng.gamma(2, 0.08, (2, 1)) * rng.normal(size=(2, n))
    return x + x_blur, y + y_blur


def confounded(n: int, rng: Generator) -> Pair:
    hidden = any_noise(n, rng)
    x = standardised(any_cause(n, rng) + rng.uniform(0.2, 0.7) * hidden)
    y = any_curve(rng, x) + rng.uniform(0.2, 0.7) * any_curve(rng, hidden)
    return x, y + noise_size(rng) / 2 * any_noise(n, rng)


def skewed(n: int, rng: Generator) -> Pair:
    x = any_cause(n, rng) if rng.random() < 0.5 else rng.normal(size=n)
    spread = np.exp(one_of(rng, 0, 0.3, 0.6) * any_curve(rng, x))
    return x, any_curve(rng, x) + noise_size(rng) / 2 * spread * skewed_noise(n, rng)


def nearly_normal(n: int, rng: Generator) -> Pair:
    x, noise = (increasing(rng, z, rng.uniform(0, 0.3)) for z in rng.normal(size=(2, n)))
    return x, x + rng.uniform(0, 0.6) * any_curve(rng, x) + noise_size(rng) * noise


def low_noise(n: int, rng: Generator) -> Pair:
    x = any_cause(n, rng)
    return x, any_curve(rng, x) + log_uniform(rng, 0.001, 0.15) * any_noise(n, rng)


def polynomial(n: int, rng: Generator) -> Pair:
    """Noise is added or multiplied, before or after a polynomial acts."""
    x, noise = any_cause(n, rng), noise_size(rng) / 2 * any_noise(n, rng)
    curve = np.polynomial.Polynomial(rng.normal(size=4)[: rng.integers(2, 5)])
    mean = curve(x) / curve(x).std()
    factor = noise + one_of(rng, 0, 1, 1)
    return x, one_of(rng, mean + noise, mean * factor, curve(x + noise), curve(x * factor))


def network(n: int, rng: Generator) -> Pair:
    """The cause and the noise go through a random neural network."""
    x, width = any_cause(n, rng), rng.integers(3, 21)
    inputs = np.array([x, noise_size(rng) * any_noise(n, rng) / 2, np.ones(n)])
    hidden = log_uniform(rng, 0.4, 1.5) * rng.normal(size=(width, 3)) @ inputs
    return x, rng.normal(size=width) @ one_of(rng, np.tanh(hidden), np.maximum(hidden, 0))


def measured(n: int, rng: Generator) -> Pair:
    """Another family as an instrument records it: with error, rounding and a few wild values."""
    family = one_of(rng, additive, location_scale, multiplicative, post_nonlinear)
    pair = standardised(np.array(family(n, rng)))
    x, y = pair + rng.uniform(0, 0.2, (2, 1)) * rng.normal(size=(2, n))
    return recorded(rng, x), recorded(rng, y)
