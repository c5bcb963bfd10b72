"""Families like the columns of real tables: discrete, limited, rescaled, or with other causes."""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from ...numerics.features import standardised
from .parts import (
    Pair,
    any_cause,
    any_curve,
    any_link,
    any_noise,
    in_levels,
    limited,
    log_uniform,
    noise_size,
    one_of,
    rescaled,
    skewed_noise,
)


def _effect_of(rng: Generator, x: np.ndarray) -> np.ndarray:
    x, size = standardised(x), log_uniform(rng, 0.35, 3)
    # As often plain as `any_link` is, or plainness itself would point to a coarse effect.
    if rng.random() < 0.4:
        return x + size * rng.normal(size=len(x))
    mean = x if rng.random() < 0.5 else any_curve(rng, x)
    spread = np.exp(one_of(rng, 0, 0, rng.normal(0, 0.3)) * np.clip(mean, -3, 3))
    y = standardised(mean + size * spread * any_noise(len(x), rng))
    return y if rng.random() < 0.8 else np.exp(rng.uniform(0.2, 0.8) * np.clip(y, -5, 5))


def discrete_cause(n: int, rng: Generator) -> Pair:
    counts = rng.poisson(log_uniform(rng, 0.7, 10), n).astype(float)
    x = in_levels(rng, any_cause(n, rng)) if rng.random() < 0.8 else counts
    return x, _effect_of(rng, x)


def discrete_effect(n: int, rng: Generator) -> Pair:
    x, y = any_link(n, rng)
    counts = rng.poisson(log_uniform(rng, 0.7, 10) * np.exp(np.clip(y, -4, 4) / 2)).astype(float)
    return x, in_levels(rng, y) if rng.random() < 0.8 else counts


def sharp_discrete_cause(n: int, rng: Generator) -> Pair:
    """There is so little noise that the levels' effects barely overlap."""
    x = standardised(in_levels(rng, any_cause(n, rng)))
    return x, one_of(rng, x, any_curve(rng, x)) + log_uniform(rng, 0.03, 0.35) * any_noise(n, rng)


def sharp_discrete_effect(n: int, rng: Generator) -> Pair:
    """Bands of the cause, with little or no noise."""
    x = standardised(one_of(rng, any_cause(n, rng), any_cause(n, rng), rng.random(n)))
    return x, in_levels(rng, x + log_uniform(rng, 0.001, 0.25) * any_noise(n, rng))


def both_discrete(n: int, rng: Generator) -> Pair:
    x = in_levels(rng, any_cause(n, rng))
    return x, in_levels(rng, _effect_of(rng, x))


def limited_cause(n: int, rng: Generator) -> Pair:
    x = limited(rng, any_cause(n, rng))
    return x, _effect_of(rng, x)


def limited_effect(n: int, rng: Generator) -> Pair:
    """Sometimes jitter hides the ties."""
    x, y = any_link(n, rng)
    jitter = one_of(rng, rng.normal(size=n), rng.random(n)) * log_uniform(rng, 1e-4, 0.2)
    return x, limited(rng, y) + one_of(rng, 0, 1) * jitter


def rescaled_cause(n: int, rng: Generator) -> Pair:
    x, y = any_link(n, rng)
    return rescaled(rng, x), y


def rescaled_effect(n: int, rng: Generator) -> Pair:
    x, y = any_link(n, rng)
    return x, rescaled(rng, y)


def power_law(n: int, rng: Generator) -> Pair:
    """Positive quantities, which are linear or gently bent on logarithmic scales."""
    logs = np.clip(any_cause(n, rng), -4, 4)
    x = np.exp(log_uniform(rng, 0.15, 1.8) * logs)
    if rng.random() < 0.5:
        x = rng.beta(rng.uniform(1, 3), rng.uniform(1, 6), n) + log_uniform(rng, 0.02, 1)
        logs = standardised(np.log(x))
    mean = one_of(rng, -1, 1, 1) * logs + rng.uniform(0, 0.4) * any_curve(rng, logs)
    y = standardised(mean + noise_size(rng) * any_noise(n, rng))
    return x, np.exp(log_uniform(rng, 0.15, 1.8) * np.clip(y, -4, 4))


def designed(n: int, rng: Generator) -> Pair:
    """The cause is spread over a range, as a dose, an age or a date is."""
    a, b = one_of(rng, np.ones(2), rng.uniform(1, 2.5, 2))
    x = rng.beta(a, b, n)
    season = np.sin(2 * np.pi * (x * rng.uniform(0.5, 2) + rng.random()))
    growth = -np.exp(-rng.uniform(1, 6) * x)
    mean = standardised(one_of(rng, x, season, growth, any_curve(rng, standardised(x))))
    spread = np.exp(rng.uniform(0, 0.5) * np.clip(mean, -3, 3))
    noise = one_of(rng, any_noise, skewed_noise)(n, rng)
    return x, mean + log_uniform(rng, 0.2, 3) * spread * noise


def several_causes(n: int, rng: Generator) -> Pair:
    """Unseen causes, related to the seen one, add to its effect and modify it."""
    x = any_cause(n, rng)
    y = one_of(rng, x, any_curve(rng, x)).copy()
    for _ in range(rng.integers(1, 4)):
        other = standardised(any_cause(n, rng) + rng.normal(0, 0.4) * x)
        y += rng.normal(0, 0.6) * other + rng.normal(0, 0.2) * other * np.clip(y, -3, 3)
    return x, y + rng.uniform(0.05, 0.4) * rng.normal(size=n)


def groups(n: int, rng: Generator) -> Pair:
    """A few unseen groups differ a little in the cause, the level and the slope."""
    x = any_cause(n, rng)
    group = rng.choice(4, n, p=rng.dirichlet(np.ones(4)))
    shift, level, slope = rng.normal(0, [[0.6], [0.5], [0.3]], (3, 4))[:, group]
    x = standardised(x + shift)
    mean = one_of(rng, x, any_curve(rng, x), standardised(expit(2 * x)))
    return x, level + (1 + slope) * mean + noise_size(rng) * any_noise(n, rng)
