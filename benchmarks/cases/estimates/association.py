"""How often the 95% interval of `association` covers the truth, and its mean width."""

from functools import partial

import numpy as np

import nntests as nt

from ..common import Benchmark
from ..repeats import means
from .held_out import additive


def normal(rho, rng, n):
    x, noise = rng.normal(size=(2, n))
    return x, rho * x + np.sqrt(1 - rho**2) * noise, None


def curved(link, spread, rng, n):
    x = rng.uniform(-1, 1, n)
    return x, link(x) + spread * rng.normal(size=n), None


def confounded(rho, rng, n):
    z, (x, y, _) = rng.normal(size=(n, 2)), normal(rho, rng, n)
    return x + 2 * z[:, 0], y + 2 * z[:, 0] + z[:, 1] ** 2, z


def size_of(link, spread):
    return np.sqrt(-np.expm1(-2 * additive(link(np.linspace(-1, 1, 2001)), spread)))


def wave(x):
    return np.sin(6 * x)


CASES = {
    **{f"normal, correlation {rho}": (partial(normal, rho), rho) for rho in (0, 0.15, 0.9)},
    "parabola": (partial(curved, np.square, 0.5), size_of(np.square, 0.5)),
    "wave": (partial(curved, wave, 0.4), size_of(wave, 0.4)),
    **{f"two confounders, correlation {rho}": (partial(confounded, rho), rho) for rho in (0, 0.5)},
}


def _intervals(case, rng):
    (draw, truth), row = case, {}
    for n in (200, 2000):
        x, y, z = draw(rng, n)
        low, high = nt.association(x, y, given=z).confidence_interval
        row |= {f"covers_{n}": low <= truth <= high, f"width_{n}": high - low}
    return {"truth": truth, **row}


def intervals(settings):
    return means(settings, CASES, _intervals)


BENCHMARKS = {
    "association-intervals": Benchmark("Coverage of the intervals of association.", intervals, 400)
}
