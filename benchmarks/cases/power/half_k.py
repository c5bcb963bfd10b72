"""The tests of Pérez-Cruz (2008), with k = n/2 neighbours, beside the kernel tests."""

from functools import cache, partial

import numpy as np

import nntests as nt

from ..common import DATA, Benchmark, outcome, rows_of
from .rivals import HALF_K, TESTS, counterparts

MNIST = DATA / "mnist" / "mnist_2_3.npz"


@cache
def images(digit):
    with np.load(MNIST) as mnist:
        return mnist["images"][mnist["labels"] == digit].reshape(-1, 784)


def digits(n, rng):
    return tuple(rng.choice(images(digit), n, replace=False) for digit in (3, 2))


def built_in(name, **settings):
    return nt.scenarios()[name].at(**{"n": 100} | settings)


def normal_samples(columns, shift=0.0, spread=1.0):
    def generate(n, rng):
        return rng.normal(size=(n, columns)), rng.normal(shift, spread, (n, columns))

    return nt.Scenario(generate, "two-sample", n=100)


# The first two are the paper's experiments.
CASES = {
    "a square turned by π/8": built_in("rotated square", effect=np.pi / 8),
    "five handwritten threes and five twos": nt.Scenario(digits, "two-sample", n=5),
    "a sample 1.2 times wider, in 5 columns": normal_samples(5, spread=1.2),
    "a sample shifted by 0.13, in 20 columns": normal_samples(20, shift=0.13),
    "a noisy line": built_in("linear"),
    "a noisy circle": built_in("circle"),
}


def _tests_of_run(settings, run):
    found = []
    for name in settings.chosen(CASES):
        case, row = CASES[name], {"case": name}
        data = case.sample(settings.rng(name, run))
        rival = counterparts(case.kind, "MMD or HSIC")
        for label, statistic in {"half k": HALF_K[case.kind], **rival, "default": "auto"}.items():
            # Pixels share a unit, so they are not scaled.
            options = {"statistic": statistic, "scale": case.generate is not digits, "rng": run}
            row[label] = outcome(TESTS[case.kind], *data, **options)["rejected"]
        found.append(row)
    return found


def half_k(settings):
    found = rows_of(partial(_tests_of_run, settings), range(settings.runs))
    return found.groupby("case", sort=False).mean().reset_index()


BENCHMARKS = {
    "half-k": Benchmark("Power with k = n/2, beside MMD and HSIC.", half_k, 1000, needs=(MNIST,))
}
