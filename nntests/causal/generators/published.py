"""Families modelled on published suites.

The four SIM suites are those of Mooij, Peters, Janzing, Zscheischler and Schölkopf (2016). AN, LS
and MN are those of Tagasovska, Chavez-Demoulin and Vatter (2020).
"""

import numpy as np
from numpy.random import Generator

from ...numerics.features import standardised
from .parts import Pair, increasing, one_of, surface


def _source(n: int, rng: Generator) -> np.ndarray:
    """A sample from a random density."""
    return increasing(rng, rng.normal(size=n), length=rng.gamma(5, 0.1))


def _process(
    rng: Generator, x: np.ndarray, *noises: np.ndarray, noise_length: float = 15, blur: float = 0.1
) -> Pair:
    """The effect is a Gaussian process in the cause and the noises. Both are then blurred."""
    x = standardised(x)
    slowed = [noise / rng.gamma(2, noise_length) for noise in noises]
    y = standardised(surface(rng, x / rng.gamma(2, 1.5), *slowed))
    x_blur, y_blur = rng.gamma(2, blur, (2, 1)) * rng.normal(size=(2, len(x)))
    return x + x_blur, y + y_blur


def _folded(n: int, rng: Generator, *others: np.ndarray) -> np.ndarray:
    return surface(rng, _source(n, rng) / rng.gamma(2, 1.5), *others)


def sim(n: int, rng: Generator) -> Pair:
    return _process(rng, _folded(n, rng), _source(n, rng))


def sim_c(n: int, rng: Generator) -> Pair:
    """With a confounder."""
    hidden = _source(n, rng)
    return _process(rng, _folded(n, rng, hidden / rng.gamma(2, 15)), _source(n, rng), hidden)


def sim_ln(n: int, rng: Generator) -> Pair:
    """With low noise."""
    return _process(rng, _folded(n, rng), _source(n, rng), noise_length=300, blur=0.01)


def sim_g(n: int, rng: Generator) -> Pair:
    """With a normal cause, and noise that is nearly normal."""
    return _process(rng, rng.normal(size=n), one_of(rng, rng.normal(size=n), _source(n, rng)))


def _normal(n: int, rng: Generator) -> np.ndarray:
    return rng.normal(0, np.sqrt(rng.uniform(1, 2, n)))


def _wavy(n: int, rng: Generator) -> Pair:
    x = _normal(n, rng)
    return x, surface(rng, x)


def _sigmoid(n: int, rng: Generator) -> Pair:
    x = _normal(n, rng)
    inner = one_of(rng, -1, 1) * rng.uniform(0.5, 2) * (x + rng.uniform(-2, 2))
    return x, (1 + rng.exponential(0.25)) * inner / (1 + np.abs(inner))


def an(n: int, rng: Generator) -> Pair:
    x, mean = _wavy(n, rng)
    return x, mean + 0.2 * _normal(n, rng)


def an_s(n: int, rng: Generator) -> Pair:
    x, mean = _sigmoid(n, rng)
    return x, mean + 0.2 * _normal(n, rng)


def ls(n: int, rng: Generator) -> Pair:
    x, mean = _wavy(n, rng)
    return x, mean + 0.2 * (mean - mean.min()) * _normal(n, rng)


def ls_s(n: int, rng: Generator) -> Pair:
    x, mean = _sigmoid(n, rng)
    return x, mean + 0.2 * (mean - mean.min()) * _normal(n, rng)


def mn_u(n: int, rng: Generator) -> Pair:
    x, mean = _sigmoid(n, rng)
    return x, mean * rng.random(n)
