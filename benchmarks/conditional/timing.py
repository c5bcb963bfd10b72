"""Seconds and memory of a conditional test with three confounders.

python benchmarks/conditional/timing.py
"""

import time
import tracemalloc

import baselines
import cases
import numpy as np

import nntests as nt


def seconds(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


if __name__ == "__main__":
    for means in (cases.linear, cases.curved):
        x, y, z = cases.confounded(3, means, n=1000)(np.random.default_rng(0))
        ours = np.median([seconds(nt.independence_test, x, y, given=z) for _ in range(6)][1:])
        baselines.cmiknn(x[:100], y[:100], z[:100], 9)
        theirs = seconds(baselines.cmiknn, x, y, z, 999)
        print(f"{means.__name__}: {ours:.3f} s, CMIknn {theirs:.1f} s, ratio {theirs / ours:.0f}")
    for n in (2000, 20_000, 200_000):
        x, y, z = cases.confounded(3, cases.curved, n=n)(np.random.default_rng(0))
        taken = seconds(nt.independence_test, x, y, given=z)
        tracemalloc.start()
        nt.independence_test(x, y, given=z)
        print(f"n = {n:,}: {taken:.2f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()
