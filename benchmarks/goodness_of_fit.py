"""Level of the test of a fitted family, and its power beside Shapiro and Wilk's test.

python benchmarks/goodness_of_fit.py [RUNS] [level | power | more]    # 1,000 runs; level and power
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats

import nntests as nt

ROWS = 100
# With 199 simulated samples, p <= 0.05 has a chance of just 0.05.
RESAMPLES = 199

# The family, the distribution of the data, and options of `rejections`.
NULLS = {
    "normal": (stats.norm, stats.norm(10, 3), {}),
    "exponential": (stats.expon, stats.expon(0, 2), {}),
    "gamma(3)": (stats.gamma, stats.gamma(3, 0, 2), {}),
    "Poisson(4)": (stats.poisson, stats.poisson(4), {}),
}
MORE_NULLS = {
    "normal, 15 rows": (stats.norm, stats.norm(), {"rows": 15}),
    "normal, 1,000 rows rounded to half its spread": (
        stats.norm,
        stats.norm(0, 2),
        {"rows": 1000, "decimals": 0},
    ),
    "exponential, rounded": (stats.expon, stats.expon(0, 5), {"decimals": 0}),
    "gamma(0.5)": (stats.gamma, stats.gamma(0.5), {}),
    "gamma(3), 30 rows": (stats.gamma, stats.gamma(3), {"rows": 30}),
    "gamma(3), known location": (stats.gamma, stats.gamma(3), {"known_params": {"loc": 0}}),
    "Poisson(0.5)": (stats.poisson, stats.poisson(0.5), {}),
    "normal, 3 columns": (
        stats.multivariate_normal,
        stats.multivariate_normal(cov=np.eye(3) + 1),
        {},
    ),
}
SHAPES = {
    "gamma(8)": stats.gamma(8).rvs,
    "log-normal(0.3)": stats.lognorm(0.3).rvs,
    "t(5)": stats.t(5).rvs,
    "Laplace": stats.laplace().rvs,
    "beta(2, 2)": stats.beta(2, 2).rvs,
    "two modes": lambda size, random_state: (
        random_state.normal(size=size) + 2.8 * (random_state.random(size) < 0.5)
    ),
}


def samples(draw, runs, rows=ROWS):
    return [draw(size=rows, random_state=np.random.default_rng([1, run])) for run in range(runs)]


def rejections(family, draw, runs, rows=ROWS, decimals=20, **options):
    pvalues = [
        nt.goodness_of_fit_test(
            np.round(x, decimals), family, n_resamples=RESAMPLES, rng=run, n_jobs=1, **options
        ).pvalue
        for run, x in enumerate(samples(draw, runs, rows))
    ]
    return np.mean(np.array(pvalues) <= 0.05)


def levels(nulls, runs):
    for name, (family, truth, options) in nulls.items():
        print(f"level, {name}: {rejections(family, truth.rvs, runs, **options):.3f}", flush=True)


def powers(runs):
    table = pd.DataFrame(
        [
            (
                rejections(stats.norm, draw, runs),
                np.mean([stats.shapiro(x).pvalue <= 0.05 for x in samples(draw, runs)]),
            )
            for draw in SHAPES.values()
        ],
        index=list(SHAPES),
        columns=["nntests", "Shapiro-Wilk"],
    )
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    parts = sys.argv[2:] or ["level", "power"]
    if "level" in parts:
        levels(NULLS, runs)
    if "power" in parts:
        powers(runs)
    if "more" in parts:
        levels(MORE_NULLS, runs)
