"""Times nntests beside its peers, on the same data in one run, preparation included.

    python benchmarks/speed.py [WORD ...]    # only the rows whose name has one of the words

Peers come from `pip install ".[peers]"`; one that is absent is skipped. Each contender is warmed
up on a small input, may use every core, and is given its best of several runs.
"""

import sys
import time
from functools import cache

import numpy as np
import pandas as pd

import nntests as nt

RESAMPLES = 999


def two_samples(n, d):
    return tuple(np.random.default_rng(0).normal(size=(2, n, d)))


def related(n, d):
    x, noise = two_samples(n, d)
    y = 0.5 * x + noise
    return (x[:, 0], y[:, 0]) if d == 1 else (x, y)


def dcor_energy(x, y):
    import dcor

    return dcor.homogeneity.energy_test(x, y, num_resamples=RESAMPLES, n_jobs=-1)


def dcor_covariance(x, y):
    import dcor

    return dcor.independence.distance_covariance_test(x, y, num_resamples=RESAMPLES, n_jobs=-1)


def infomeasure_test(x, y):
    import infomeasure

    estimator = infomeasure.estimator(x, y, measure="mi", approach="ksg", k=4)
    return estimator.statistical_test(n_tests=RESAMPLES, method="permutation_test")


def sklearn_estimate(x, y):
    from sklearn.feature_selection import mutual_info_regression

    return mutual_info_regression(x[:, None], y, n_neighbors=4, n_jobs=-1)


def two_sample(statistic):
    return lambda x, y: nt.two_sample_test(x, y, statistic=statistic, progress=False)


def independence(statistic):
    return lambda x, y: nt.independence_test(x, y, statistic=statistic, progress=False)


def estimate(x, y):
    return nt.mutual_information(x, y, k=4, progress=False)


# name, data, our call, the peer's call, the least ratio that we aim for
ROWS = [
    ("KL half", (two_samples, 1000, 10), two_sample("kl"), dcor_energy, 100),
    ("MMD", (two_samples, 1000, 10), two_sample("mmd"), dcor_energy, 100),
    ("MI half", (related, 1000, 1), independence("mi"), dcor_covariance, 15),
    ("HSIC", (related, 1000, 1), independence("hsic"), dcor_covariance, 15),
    ("KSG test", (related, 1000, 1), independence(nt.KSG(k=4)), infomeasure_test, 20),
    ("KSG estimate", (related, 10**6, 1), estimate, sklearn_estimate, 10),
]


@cache
def seconds(call, make, n, d):
    """The best of up to nine runs, or of as many as start within ten seconds."""
    call(*make(min(n, 60), d))
    data, times = make(n, d), []
    while len(times) < 9 and sum(times) < 10:
        start = time.perf_counter()
        call(*data)
        times.append(time.perf_counter() - start)
    return min(times)


def main(words):
    records = []
    for name, data, ours, peer, target in ROWS:
        if words and not any(word in name for word in words):
            continue
        our_time = seconds(ours, *data)
        try:
            peer_time = seconds(peer, *data)
        except ImportError as error:
            print(f"{name}: peer skipped, {error}", file=sys.stderr)
            peer_time = np.nan
        ratio = peer_time / our_time
        records.append((name, *data[1:], our_time, peer.__name__, peer_time, ratio, target))
    columns = ["work", "n", "d", "ours (s)", "peer", "peer (s)", "ratio", "target"]
    print(pd.DataFrame(records, columns=columns).to_string(index=False, float_format="%.4g"))


if __name__ == "__main__":
    main(sys.argv[1:])
