"""Power of the k = n/2 statistics beside the kernel baselines, at level 0.05.

python benchmarks/half_k_power.py [RUNS]
"""

import sys

import numpy as np

import nntests as nt


def rotated_square(rng):
    cos, sin = np.cos(np.pi / 8), np.sin(np.pi / 8)
    return np.array([[cos, sin], [-sin, cos]]) @ rng.random((2, 100))


def gaussians(d, x_scale=1.0, y_scale=1.0, shift=0.0):
    return lambda rng: (rng.normal(0, x_scale, (100, d)), rng.normal(shift, y_scale, (100, d)))


CASES = [
    ("rotated square", rotated_square, nt.independence_test, ("mi", "hsic")),
    ("x 1.2 times wider, d = 5", gaussians(5, x_scale=1.2), nt.two_sample_test, ("kl", "mmd")),
    ("y 1.2 times wider, d = 5", gaussians(5, y_scale=1.2), nt.two_sample_test, ("kl", "mmd")),
    ("shift of 0.13, d = 20", gaussians(20, shift=0.13), nt.two_sample_test, ("kl", "mmd")),
]

runs = int(sys.argv[1]) if sys.argv[1:] else 1000
for name, draw, test, statistics in CASES:
    for statistic in statistics:
        generators = map(np.random.default_rng, range(runs))
        pvalues = [test(*draw(rng), statistic=statistic, rng=rng).pvalue for rng in generators]
        print(f"{name:26} {statistic:5} {np.mean(np.array(pvalues) <= 0.05):.3f}")
