"""Confounders and dependent rows."""

import numpy as np
import pandas as pd
import pytest
from conftest import assert_level
from scipy import signal

import nntests as nt

FEW = {"n_resamples": 19}
IDS = np.repeat(np.arange(16), np.tile([3, 4, 5, 8], 4))


def series(rng, n=300):
    return signal.lfilter([1], [1, -0.9], rng.normal(size=n + 50))[50:]


def clustered(rng):
    return 2 * rng.normal(size=16)[IDS] + rng.normal(size=len(IDS))


@pytest.mark.parametrize("statistic", ["auto", "ksg", "dcov"])
def test_clusters_hold_the_level_of_an_independence_test(rng, statistic):
    options = {"statistic": statistic, "permute": nt.Clusters(IDS), "rng": rng, **FEW}
    assert_level(
        [nt.independence_test(clustered(rng), clustered(rng), **options).pvalue for _ in range(120)]
    )


@pytest.mark.parametrize("statistic", ["auto", "kl", "mmd"])
def test_clusters_hold_the_level_of_a_two_sample_test(rng, statistic):
    options = {"statistic": statistic, "permute": nt.Clusters((IDS, IDS + 16)), "rng": rng, **FEW}
    assert_level(
        [nt.two_sample_test(clustered(rng), clustered(rng), **options).pvalue for _ in range(120)]
    )


def test_designs_still_find_real_effects(rng):
    x, c = series(rng), clustered(rng)
    assert nt.independence_test(x, x + series(rng) / 2, permute=nt.Serial()).pvalue < 0.02
    assert nt.two_sample_test(x, series(rng) + 6, permute=nt.Serial(), rng=0).pvalue < 0.02
    related = nt.independence_test(c, c + clustered(rng) / 3, permute=nt.Clusters(IDS), rng=0)
    assert related.pvalue < 0.02


def test_matched_pairs_reveal_a_shift_that_the_plain_test_misses(rng):
    before = 10 * rng.normal(size=40)
    after, ids = before + 0.5 + 0.3 * rng.normal(size=40), np.arange(40)
    assert nt.two_sample_test(before, after, rng=0).pvalue > 0.3
    assert nt.two_sample_test(before, after, permute=nt.Within((ids, ids)), rng=0).pvalue < 0.01


def test_a_few_pairs_are_enumerated():
    result = nt.two_sample_test(range(6), range(10, 16), permute=nt.Within([*range(6)] * 2))
    assert (result.enumerated, len(result.null_distribution)) == (True, 64)


def test_strata_are_matched_by_label(rng):
    table = pd.DataFrame({"site": rng.integers(0, 4, 80), "x": rng.normal(size=80)})
    table["y"] = table.site + rng.normal(size=80)
    results = [
        nt.independence_test(table.x, table.y, permute=nt.Within(site), rng=0).pvalue
        for site in (table.site, table.site[::-1])
    ]
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("permute", "message"),
    [
        (nt.Within([0] * 20 + [1] * 20), "No stratum has"),
        (nt.Clusters([*range(20)] * 2), "more than one sample"),
        (nt.Clusters([1, 2, 3]), "ids"),
        (nt.Serial(50), "nothing to rearrange"),
    ],
)
def test_a_design_that_cannot_work_is_an_error(rng, permute, message):
    with pytest.raises(ValueError, match=message):
        nt.two_sample_test(*rng.normal(size=(2, 20)), permute=permute)


def confounded(rng, kind, n=150):
    z, (u, v) = rng.normal(size=(n, 3)), rng.normal(size=(2, n))
    if kind == "categorical":
        z = rng.integers(0, 4, n)
        return z + (1 + z) * u, z**2 + v, np.array(list("abcd"))[z]
    if kind == "mixed":
        group = z[:, 1] > 0
        given = pd.DataFrame({"z": z[:, 0], "group": np.where(group, "a", "b")})
        return z[:, 0] + 2 * group + u / 2, z[:, 0] - 2 * group + v / 2, given
    mean = z.sum(axis=1) if kind == "linear" else np.sin(2 * z[:, 0])
    return mean + u / 2, mean + v / 2, z if kind == "linear" else z[:, 0]


def test_a_test_within_the_confounders_categories_holds_its_level(rng):
    draws = [confounded(rng, "categorical") for _ in range(100)]
    assert_level([nt.independence_test(x, y, given=z, rng=rng, **FEW).pvalue for x, y, z in draws])


@pytest.mark.parametrize("kind", ["categorical", "mixed", "linear", "curved"])
def test_a_conditional_test_finds_a_direct_link(rng, kind):
    (x, y, z), link = confounded(rng, kind), rng.normal(size=150)
    assert nt.independence_test(x + 2 * link, y + 2 * link**2, given=z, rng=0).pvalue < 0.01


def test_a_dependence_that_flips_with_the_condition_is_found(rng):
    x, z, noise = rng.normal(size=(3, 300))
    assert nt.independence_test(x, x * np.sign(z) + noise, given=z, rng=0).pvalue < 0.01


def test_a_constant_condition_changes_nothing(rng):
    x, y = rng.normal(size=(2, 60))
    given = nt.independence_test(x, y, given=np.ones(60), rng=0)
    assert given.pvalue == nt.independence_test(x, y, rng=0).pvalue
