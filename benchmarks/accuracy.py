"""Errors of the default estimates against closed forms, at n = 10,000.

python benchmarks/accuracy.py [RUNS]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

import nntests as nt

N = 10_000
NORMAL_ENTROPY = np.log(2 * np.pi * np.e) / 2

entropy, divergence = (partial(f, estimator="density") for f in (nt.entropy, nt.kl_divergence))


def cases(d, rng, treat):
    """(name, estimate, truth) for Gaussian variables of d columns each."""
    x, noise, z, other = rng.normal(size=(4, N, d))
    y = 0.6 * x + 0.8 * noise
    information = -d * np.log(0.8)
    yield "entropy", entropy(treat(x)), d * NORMAL_ENTROPY
    uniform = rng.uniform(0, 2, (N, d))
    yield "entropy, uniform", entropy(treat(uniform)), d * np.log(2)
    yield (
        "conditional entropy",
        entropy(treat(y), given=treat(x)),
        d * NORMAL_ENTROPY - information,
    )
    shifted = treat(np.vstack([x, other + 0.5]))
    yield "KL, shift", divergence(shifted[:N], shifted[N:]), d / 8
    wider = treat(np.vstack([x, 2 * other]))
    yield "KL, scale", divergence(wider[:N], wider[N:]), d * (np.log(2) - 3 / 8)
    for estimator in ("ksg", "density"):
        plain = nt.mutual_information(treat(x), treat(y), estimator=estimator)
        yield f"MI, {estimator}", plain, information
        confounded = treat(x + 0.5 * z[:, :1]), treat(y + 0.5 * z[:, :1])
        given = nt.mutual_information(*confounded, given=treat(z[:, 0]), estimator=estimator)
        yield f"conditional MI, {estimator}", given, information


def rounded(values):
    step = values.std(axis=0) / 10
    return np.round(values / step) * step


def main(runs=20):
    records = [
        (name, d, data, estimate - truth)
        for d in (1, 2)
        for data, treat in (("as drawn", np.asarray), ("rounded", rounded))
        for seed in range(runs)
        for name, estimate, truth in cases(d, np.random.default_rng(seed), treat)
    ]
    errors = pd.DataFrame(records, columns=["estimate", "d", "data", "error"])
    summary = errors.groupby(["estimate", "d", "data"], sort=False)["error"].agg(
        bias="mean", mean_absolute=lambda error: error.abs().mean()
    )
    print(summary.unstack("data").round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
