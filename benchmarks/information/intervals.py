"""How often the 95% interval of `association` covers the truth, and its mean width.

python benchmarks/information/intervals.py [RUNS [N ...]]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from held_out import additive
from joblib import Parallel, delayed

import nntests as nt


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
    **{f"normal, {rho}": (partial(normal, rho), rho) for rho in (0, 0.15, 0.9)},
    "parabola": (partial(curved, np.square, 0.5), size_of(np.square, 0.5)),
    "wave": (partial(curved, wave, 0.4), size_of(wave, 0.4)),
    **{f"given 2, {rho}": (partial(confounded, rho), rho) for rho in (0, 0.5)},
}


def interval(draw, n, run):
    x, y, z = draw(np.random.default_rng([n, run]), n)
    return nt.association(x, y, given=z).confidence_interval


if __name__ == "__main__":
    runs, *sizes = map(int, sys.argv[1:] or [400])
    rows = {}
    for n in sizes or (200, 2000):
        for name, (draw, truth) in CASES.items():
            low, high = np.transpose(
                Parallel(-1)(delayed(interval)(draw, n, r) for r in range(runs))
            )
            rows[n, name] = truth, np.mean((low <= truth) & (truth <= high)), np.mean(high - low)
    print(pd.DataFrame(rows, ["truth", "coverage", "width"]).T.round(3).to_string())
