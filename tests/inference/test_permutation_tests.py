import dataclasses
import pickle

import numpy as np
import pytest
from conftest import assert_level
from scipy import stats

import nntests as nt
from nntests.resampling import engine

TESTS = [
    *((nt.two_sample_test, name) for name in ("auto", "kl", "mmd", "energy")),
    *((nt.independence_test, name) for name in ("auto", "mi", "ksg", "hsic", "dcov")),
]
every_test = pytest.mark.parametrize(("test", "statistic"), TESTS)


def mean_gap(x, y):
    return x.mean() - y.mean()


@every_test
@pytest.mark.parametrize("decimals", [15, 0])
def test_level_holds(rng, test, statistic, decimals):
    samples = rng.exponential(size=(200, 2, 25)).round(decimals)
    pvalues = [test(x, y, statistic=statistic, n_resamples=19, rng=rng).pvalue for x, y in samples]
    assert_level(pvalues)


@every_test
@pytest.mark.parametrize("kind", ["continuous", "binary", "text"])
def test_a_clear_effect_is_found(rng, test, statistic, kind):
    x, noise = rng.normal(size=(2, 200))
    x, y = x, x + 0.4 * noise + 1
    if kind != "continuous":
        x, y = (np.where(v > 0.5, *(("a", "b") if kind == "text" else (1, 0))) for v in (x, y))
    assert test(x, y, statistic=statistic, rng=0).pvalue < 0.02


@every_test
def test_one_seed_gives_one_result_for_any_threads_and_batches(rng, test, statistic, monkeypatch):
    x, y = rng.normal(size=(2, 300, 2)).round(1)
    first = test(x, y, statistic=statistic, n_resamples=99, rng=5, n_jobs=1)
    threaded = test(x, y, statistic=statistic, n_resamples=99, rng=5, n_jobs=3)
    np.testing.assert_array_equal(first.null_distribution, threaded.null_distribution)
    monkeypatch.setattr(engine, "_BATCH", 7)
    batched = test(x, y, statistic=statistic, n_resamples=99, rng=5)
    np.testing.assert_allclose(first.null_distribution, batched.null_distribution, atol=1e-5)
    assert first.pvalue == batched.pvalue


@pytest.mark.parametrize("statistic", ["hsic", "dcov"])
@pytest.mark.parametrize("overlap", [0, 1])
@pytest.mark.filterwarnings("ignore:Consecutive rows")
def test_rounding_does_not_split_the_ties_of_sparse_sorted_data(statistic, overlap):
    def distance_from_chance(x, y):
        return abs(len(x) * np.sum(x * y) - np.sum(x) * np.sum(y))

    x = (np.arange(600) < 9) * 1.0
    y = np.roll(x, 9 - overlap)
    found, exact = (
        nt.independence_test(x, y, statistic=s, rng=0) for s in (statistic, distance_from_chance)
    )
    assert found.pvalue == exact.pvalue


@pytest.mark.parametrize("statistic", ["mmd", "energy"])
def test_a_small_sample_of_zeros_is_typical_of_sparse_data(statistic):
    x, y = np.r_[np.zeros(1997), 1, 2, 3], np.zeros(20)
    assert nt.two_sample_test(x, y, statistic=statistic, rng=0).pvalue > 0.95


@pytest.mark.parametrize("k", [3, "half"])
def test_kl_sees_a_change_of_scale_whichever_sample_is_wider(rng, k):
    x, y = rng.normal(size=(2, 100, 5))
    for samples in ((1.5 * x, y), (y, 1.5 * x)):
        assert nt.two_sample_test(*samples, statistic=nt.KL(k), rng=0).pvalue < 0.01


def test_mi_at_half_sees_the_rotated_square_although_its_value_falls(rng):
    u, v = rng.random((2, 300))
    result = nt.independence_test(u + v, u - v, statistic=nt.MI("half"), rng=0)
    assert result.pvalue < 0.01


def test_small_samples_are_enumerated_as_scipy_does(rng):
    x, y = rng.integers(0, 4, 4) / 10, rng.integers(0, 4, 6) / 10
    result = nt.two_sample_test(x, y, statistic=mean_gap, n_resamples=210)
    expected = stats.permutation_test((x, y), mean_gap, alternative="greater")
    assert result.enumerated
    assert (result.statistic, result.pvalue) == pytest.approx((expected.statistic, expected.pvalue))
    np.testing.assert_allclose(
        np.sort(result.null_distribution), np.sort(expected.null_distribution), atol=1e-12
    )
    assert not nt.two_sample_test(x, y, statistic=mean_gap, n_resamples=209).enumerated


def test_small_pairs_are_enumerated():
    x, y = [1, 2, 3, 4, 5], [2, 3, 5, 8, 9]
    result = nt.independence_test(x, y, statistic=stats.pearsonr, alternative="greater")
    assert (result.pvalue, len(result.null_distribution)) == (1 / 120, 120)


@pytest.mark.parametrize("statistic", ["auto", "mmd", "energy"])
def test_arrangements_that_tie_count_as_extreme(statistic):
    x = np.zeros(50)
    assert nt.two_sample_test(np.r_[1, x[1:]], x, statistic=statistic, rng=0).pvalue > 0.4


def test_pvalue_counts_the_observed_arrangement(rng):
    result = nt.two_sample_test(*rng.normal(size=(2, 30)), n_resamples=99, rng=0)
    assert result.pvalue == (1 + np.sum(result.null_distribution >= result.statistic)) / 100


def test_a_users_statistic_can_prepare_once_and_have_several_components(rng):
    class MeanGaps:
        def prepare(self, data):
            values, n = data.points.values, data.sizes[0]
            components = [nt.Component(name, two_sided=True) for name in ("first", "second")]
            return nt.Prepared(lambda batch: values[batch[:, :n]].mean(axis=1), components)

    x, y = rng.normal(size=(2, 50, 2))
    result = nt.two_sample_test(x, y + np.array([0, 1.5]), statistic=MeanGaps(), rng=0)
    assert (result.pvalue, result.strongest) == (0.001, "second")


def test_a_statistic_that_is_not_finite_is_an_error(rng):
    with pytest.raises(ValueError, match="NaN or infinite"):
        nt.two_sample_test(*rng.normal(size=(2, 20)), statistic=lambda x, y: np.nan)


def test_results_and_statistics_are_frozen_values(rng):
    result = nt.independence_test(*rng.normal(size=(2, 30)), statistic=nt.KSG([2, 4]), rng=0)
    assert list(result.components.index) == ["k=2", "k=4"]
    assert f"p = {result.pvalue:.3g}" in repr(pickle.loads(pickle.dumps(result)))
    assert {nt.KL([1, 2]), nt.MMD([1, 2])} == {nt.KL((1, 2)), nt.MMD((1.0, 2.0))}
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.pvalue = 0
