"""How often each test rejects a true null at 0.05, with 199 resamples.

python benchmarks/null_level.py [RUNS [STATISTIC ...]]
"""

import sys

import joblib
import numpy as np
import pandas as pd
from scipy import stats

import nntests as nt

# name: (sampler, sizes of the two samples). An independence test takes the second size.
NULLS = {
    "continuous": (lambda size, rng: rng.normal(size=(size, 2)), (50, 50)),
    "rounded": (lambda size, rng: rng.normal(size=size).round(), (50, 50)),
    "sparse binary": (lambda size, rng: rng.random((size, 3)) < 0.05, (50, 50)),
    "10 against 300": (lambda size, rng: rng.exponential(size=(size, 2)), (10, 300)),
    "d = 50": (lambda size, rng: rng.normal(size=(size, 50)), (50, 50)),
}
TESTS = [
    *(("two-sample", name) for name in ("auto", "kl", "mmd", "energy")),
    *(("independence", name) for name in ("auto", "mi", "ksg", "hsic", "dcov")),
    ("goodness of fit", "auto"),
]


def rejects(test, statistic, null, run):
    sampler, (n, m) = NULLS[null]
    rng = np.random.default_rng([run, TESTS.index((test, statistic)), list(NULLS).index(null)])
    options = {"statistic": statistic, "n_resamples": 199, "rng": rng}
    if test == "two-sample":
        result = nt.two_sample_test(sampler(n, rng), sampler(m, rng), **options)
    elif test == "goodness of fit":
        result = nt.goodness_of_fit_test(sampler(n, rng), sampler, **options)
    elif n == m:
        result = nt.independence_test(sampler(m, rng), sampler(m, rng), **options)
    else:
        result = nt.independence_test(np.repeat(["a", "b"], [n, m]), sampler(n + m, rng), **options)
    return result.pvalue <= 0.05


def rate(test, statistic, null, runs):
    return np.mean([rejects(test, statistic, null, run) for run in range(runs)])


def main(runs, statistics):
    tests = [test for test in TESTS if not statistics or test[1] in statistics]
    rates = joblib.Parallel(n_jobs=-1)(
        joblib.delayed(rate)(*test, null, runs) for test in tests for null in NULLS
    )
    table = np.reshape(rates, (len(tests), len(NULLS)))
    print(pd.DataFrame(table, pd.MultiIndex.from_tuples(tests), list(NULLS)).round(4).to_string())
    for cells, label in ((1, "one cell"), (table.size, f"all {table.size} cells at once")):
        low, high = np.array(stats.binom.interval(1 - 0.05 / cells, runs, 0.05)) / runs
        print(f"95% binomial range for {label}: {low:.4f} to {high:.4f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000, sys.argv[2:])
