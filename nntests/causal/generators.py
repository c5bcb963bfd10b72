"""Simulated cause-effect pairs of several families. Each function returns the cause first."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from ..numerics.features import standardised

Pair = tuple[np.ndarray, np.ndarray]


def _surface(rng: Generator, *inputs: np.ndarray) -> np.ndarray:
    """A draw from a Gaussian process with unit length scale, by random Fourier features."""
    angles = rng.normal(size=(60, len(inputs))) @ np.array(inputs) + rng.uniform(0, 7, (60, 1))
    return rng.normal(size=60) @ np.cos(angles) / np.sqrt(30)


def _increasing(rng: Generator, x: np.ndarray, roughness: float = 1.0) -> np.ndarray:
    """The integral of a random positive slope."""
    grid = np.linspace(x.min(), x.max(), 400)
    return standardised(
        np.interp(x, grid, np.cumsum(np.exp(roughness * _surface(rng, grid / 1.5))))
    )


def _noise(n: int, rng: Generator) -> np.ndarray:
    normal = rng.normal(size=n)
    shapes = [
        normal,
        normal,
        _increasing(rng, normal, 0.7),
        rng.random(n),
        rng.laplace(size=n),
        rng.gamma(rng.uniform(1.5, 8), size=n) * rng.choice([-1, 1]),
    ]
    return standardised(shapes[rng.integers(len(shapes))])


def _cause(n: int, rng: Generator) -> np.ndarray:
    modes = rng.integers(0, rng.integers(2, 5), n)
    shapes = [
        _noise(n, rng),
        _noise(n, rng),
        rng.normal(rng.normal(0, 1.5, 4)[modes], rng.uniform(0.4, 1.2, 4)[modes]),
        rng.lognormal(0, rng.uniform(0.3, 1), n),
        rng.beta(rng.uniform(0.8, 5), rng.uniform(0.8, 5), n),
    ]
    return standardised(shapes[rng.integers(len(shapes))])


def _mechanism(rng: Generator, x: np.ndarray) -> np.ndarray:
    shapes = [
        _surface(rng, x * rng.uniform(0.4, 1.5)),
        _increasing(rng, x),
        expit(rng.uniform(0.7, 3) * (x - rng.normal(0, 0.7))),
        (x - x.min() + 0.1) ** rng.choice([0.3, 0.6, 1.5, 2.5]),
    ]
    return standardised(shapes[rng.integers(len(shapes))]) * rng.choice([-1, 1])


def _noise_size(rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(0.15), np.log(1.5))))


def linear(n: int, rng: Generator) -> Pair:
    x = _cause(n, rng)
    return x, x + _noise_size(rng) * _noise(n, rng)


def additive(n: int, rng: Generator) -> Pair:
    x = _cause(n, rng)
    return x, _mechanism(rng, x) + _noise_size(rng) * _noise(n, rng)


def location_scale(n: int, rng: Generator) -> Pair:
    x = _cause(n, rng) if rng.random() < 0.5 else rng.normal(size=n)
    mean = _mechanism(rng, x)
    driver = mean if rng.random() < 0.5 else _mechanism(rng, x)
    spread = (driver - driver.min()) / np.ptp(driver) + rng.uniform(0.02, 0.5)
    return x, mean + _noise_size(rng) * spread / spread.mean() * _noise(n, rng)


def multiplicative(n: int, rng: Generator) -> Pair:
    x = _cause(n, rng)
    mean = _mechanism(rng, x)
    noise = rng.random(n) if rng.random() < 0.4 else rng.lognormal(0, rng.uniform(0.1, 0.8), n)
    return x, (mean - mean.min() + rng.uniform(0.1, 1.5)) * noise


def post_nonlinear(n: int, rng: Generator) -> Pair:
    x, y = additive(n, rng)
    return x, _increasing(rng, standardised(y), 0.6)


def general(n: int, rng: Generator) -> Pair:
    """The effect is a random smooth function of the cause and the noise, and both are blurred."""
    source, noise = rng.normal(size=n), _increasing(rng, rng.normal(size=n), 0.7)
    x = _increasing(rng, source)
    if rng.random() < 0.5:
        x = standardised(_surface(rng, x / rng.uniform(1, 8)))
    y = standardised(_surface(rng, x / rng.gamma(2, 1.5), noise / rng.gamma(2, 8)))
    x_blur, y_blur = rng.gamma(2, 0.08, (2, 1)) * rng.normal(size=(2, n))
    return x + x_blur, y + y_blur


def confounded(n: int, rng: Generator) -> Pair:
    hidden = _noise(n, rng)
    x = standardised(_cause(n, rng) + rng.uniform(0.2, 0.7) * hidden)
    y = _mechanism(rng, x) + rng.uniform(0.2, 0.7) * _mechanism(rng, hidden)
    return x, y + _noise_size(rng) / 2 * _noise(n, rng)


def measured(n: int, rng: Generator) -> Pair:
    """Another family as an instrument records it: with error, rounding and a few wild values."""
    family = (additive, location_scale, multiplicative, post_nonlinear)[rng.integers(4)]
    pair = standardised(np.array(family(n, rng)))
    pair += rng.uniform(0, 0.2, (2, 1)) * rng.normal(size=(2, n))
    pair += (rng.random((2, n)) < rng.uniform(0, 0.005, (2, 1))) * rng.normal(0, 4, (2, n))
    steps = np.exp(rng.uniform(np.log(0.01), np.log(0.5), (2, 1)))
    x, y = np.round(pair / steps) * steps
    return x, y


FAMILIES: dict[str, Callable[[int, Generator], Pair]] = {
    family.__name__.replace("_", "-"): family
    for family in (
        linear, additive, location_scale, multiplicative, post_nonlinear, general, confounded,
        measured,
    )
}  # fmt: skip
