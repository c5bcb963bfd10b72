"""`prepare` must not learn the labels, or who is whose partner, from where the rows stand.

Trading equal rows changes nothing in the data. So, over the seeds that break ties, the observed
arrangement must rank evenly among such trades, in every component. A statistic that breaks ties by
position puts it at one end, and rejects every true null.
"""

from dataclasses import replace

import numpy as np
import pytest
from conftest import unscaled_pair, unscaled_samples

import nntests as nt
from nntests.inputs.points import locate
from nntests.statistics.data import category
from nntests.statistics.lookup import find_statistic
from nntests.statistics.registry import NAMES

N, SEEDS, TRADES = 80, 12, 7
# One name for each class.
STATISTICS = [
    (kind, name) for kind in NAMES for name in {path: n for n, path in NAMES[kind].items()}.values()
]
DATA = {
    "zero-inflated": lambda rng: rng.exponential(size=(N, 1)) * (rng.random((N, 1)) < 0.25),
    "tied": lambda rng: rng.integers(0, 4, (N, 2)),
    "categorical": lambda rng: np.c_[rng.choice(list("abcd"), N), rng.choice(list("pqr"), N)],
}


def assert_ranks_evenly(statistic, data, equal, rng):
    """Moving rows that have the same value of `equal` can trade places."""
    order, ranks = np.argsort(equal, kind="stable"), []
    for seed in rng.integers(2**62, size=SEEDS).tolist():
        batch = np.tile(np.arange(len(equal), dtype=np.int32), (TRADES + 1, 1))
        for trade in batch[1:]:
            trade[order] = np.lexsort((rng.random(len(equal)), equal))
        prepared = statistic.prepare(replace(data, tie_seed=seed))
        values = prepared.evaluate(batch).reshape(len(batch), -1)
        tied = np.isclose(values[0], values[1:], rtol=1e-4, atol=1e-6)
        ranks.append(np.where(tied, 0.5, values[0] > values[1:]).mean(axis=0))
    # The mean of twelve even ranks has a standard deviation below 0.1.
    means = zip(prepared.components, np.mean(ranks, axis=0), strict=False)
    assert {c.name: rank for c, rank in means if not 0.12 < rank < 0.88} == {}


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize(("kind", "name"), STATISTICS)
def test_the_observed_arrangement_is_like_any_trade_of_equal_rows(rng, kind, name, data):
    x, y = DATA[data](rng), DATA[data](rng)
    given = unscaled_pair(x, y) if kind == "independence" else unscaled_samples(y[:35], y[35:])
    equal = np.unique(y, axis=0, return_inverse=True)[1].ravel()
    assert_ranks_evenly(find_statistic(name, kind), given, equal, rng)


@pytest.mark.parametrize("kind", NAMES)
def test_the_default_learns_nothing_from_ids_that_are_coded_in_row_order(rng, kind):
    ids = category(np.arange(150))
    points = locate(ids, True)
    pair, samples = nt.Pair(ids, ids, points, points, 0), nt.Samples(ids, points, (64, 86), 0)
    data = pair if kind == "independence" else samples
    assert_ranks_evenly(nt.Multiscale(), data, np.zeros(len(ids)), rng)
