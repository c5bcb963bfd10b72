"""Times nntests beside its peers, on the same data in one run, preparation included.

    python benchmarks/speed.py [WORD ...]    # only the rows whose name has one of the words

Peers come from `pip install ".[peers]"`; one that is absent is skipped. Each contender is warmed
up on a small input and is given its best of several runs. dcor and hyppo run with their default of
one core, and with all.
"""

import sys
import time
from functools import cache

import numpy as np
import pandas as pd
import peers
from joblib.externals.loky import get_reusable_executor

import nntests as nt


def two_samples(n, d):
    return tuple(np.random.default_rng(0).normal(size=(2, n, d)))


def related(n, d):
    x, noise = two_samples(n, d)
    y = 0.5 * x + noise
    return (x[:, 0], y[:, 0]) if d == 1 else (x, y)


def two_sample(statistic):
    return lambda x, y: nt.two_sample_test(x, y, statistic=statistic, progress=False)


def independence(statistic):
    return lambda x, y: nt.independence_test(x, y, statistic=statistic, progress=False)


def estimate(x, y):
    return nt.mutual_information(x, y, k=4, progress=False)


ENERGY = peers.dcor_energy, peers.dcor_energy_all_cores
COVARIANCE = peers.dcor_covariance, peers.dcor_covariance_all_cores
HYPPO_MMD = peers.hyppo_mmd, peers.hyppo_mmd_all_cores
HYPPO_HSIC = peers.hyppo_hsic, peers.hyppo_hsic_all_cores
# name, data, our call, the least ratio to the first peer that we aim for, and the peers' calls
ROWS = [
    ("KL half", (two_samples, 1000, 10), two_sample("kl"), 250, *ENERGY),
    ("default two-sample", (two_samples, 1000, 10), two_sample("auto"), 100, *ENERGY),
    ("MMD", (two_samples, 1000, 10), two_sample("mmd"), 100, *ENERGY, peers.numpy_mmd),
    ("MMD, smaller", (two_samples, 250, 10), two_sample("mmd"), None, *HYPPO_MMD),
    ("MI half", (related, 1000, 1), independence("mi"), 40, *COVARIANCE),
    ("default independence", (related, 1000, 1), independence("auto"), 15, *COVARIANCE),
    ("default independence", (related, 1000, 5), independence("auto"), 5, *COVARIANCE),
    ("default independence", (related, 100, 1), independence("auto"), 2, *COVARIANCE),
    ("default two-sample", (two_samples, 100, 1), two_sample("auto"), 2, *ENERGY),
    ("HSIC", (related, 1000, 1), independence("hsic"), 15, *COVARIANCE, peers.numpy_hsic),
    ("HSIC", (related, 1000, 5), independence("hsic"), None, *COVARIANCE, peers.numpy_hsic),
    ("HSIC, smaller", (related, 500, 1), independence("hsic"), None, *HYPPO_HSIC),
    ("KSG test", (related, 1000, 1), independence(nt.KSG(k=4)), 50, peers.infomeasure_test),
    ("KSG estimate", (related, 10**6, 1), estimate, 25, peers.sklearn_estimate),
    # ennemi takes only one column each for x and y.
    ("KSG estimate", (related, 10**5, 3), estimate, 4, peers.infomeasure_estimate),
]


def seconds(call, make, n, d):
    """The best of up to nine runs, or of as many as start within ten seconds."""
    call(*make(min(n, 60), d))
    data, times = make(n, d), []
    while len(times) < 9 and sum(times) < 10:
        start = time.perf_counter()
        call(*data)
        times.append(time.perf_counter() - start)
    return min(times)


@cache
def peer_seconds(call, *data):
    # joblib would restart, in mid-run, workers that have grown by loading two libraries.
    get_reusable_executor().shutdown()
    return seconds(call, *data)


def main(words):
    records = []
    for name, data, ours, target, *calls in ROWS:
        if words and not any(word in name for word in words):
            continue
        before = seconds(ours, *data)
        for peer in calls:
            try:
                peer_time = peer_seconds(peer, *data)
            except ImportError as error:
                print(f"{name}: peer skipped, {error}", file=sys.stderr)
                peer_time = np.nan
            our_time = min(before, seconds(ours, *data))  # The machine's load may have changed.
            aim = target if peer is calls[0] else None
            ratio = peer_time / our_time
            records.append((name, *data[1:], our_time, peer.__name__, peer_time, ratio, aim))
    columns = ["work", "n", "d", "ours (s)", "peer", "peer (s)", "ratio", "target"]
    print(
        pd.DataFrame(records, columns=columns).to_string(
            index=False, float_format="%.4g", na_rep=""
        )
    )


if __name__ == "__main__":
    main(sys.argv[1:])
