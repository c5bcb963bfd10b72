"""The variance that memory gives a sum, and the tests of samples that rest on it."""

import numpy as np
import pandas as pd
import pytest
from conftest import assert_level
from scipy import linalg, signal, stats

import nntests as nt
from nntests.temporal.memory import Stretch, Variance, variance_of_sums

N, SERIAL = 300, {"permute": nt.Serial(), "n_resamples": 99, "n_jobs": 1}
DAYS = pd.date_range("2020", periods=N)


def long_memory(rng, n=N, d=0.4):
    weights = np.cumprod(np.append(1, 1 + (d - 1) / np.arange(1, 4 * n)))
    weights /= np.linalg.norm(weights)
    return signal.fftconvolve(rng.normal(size=5 * n - 1), weights, "valid")


def autoregressive(rng, weight=0.9, n=N):
    return signal.lfilter([np.sqrt(1 - weight**2)], [1, -weight], rng.normal(size=2 * n))[n:]


def walk(rng, n=N):
    return rng.normal(size=n).cumsum()


def smooth_walk(rng):
    return autoregressive(rng, 0.5, 100).cumsum()


def mean_gap(x, y):
    return x.mean() - y.mean()


@pytest.mark.parametrize("weight", [0.0, 0.5, 0.9])
def test_the_variance_of_a_sum_is_that_of_the_true_covariances(rng, weight):
    size = 2000
    weights = np.array([np.ones(size), np.cos(np.arange(size) / 20), np.cos(np.arange(size))])
    expected = np.diag(weights @ linalg.toeplitz(weight ** np.arange(size)) @ weights.T)
    series = np.array([autoregressive(rng, weight, size) for _ in range(9)])
    found = variance_of_sums([Stretch(series - series.mean(axis=1, keepdims=True), weights)])
    assert np.exp(np.median(found.log, axis=1)) == pytest.approx(expected, rel=0.25)


def test_the_tail_of_an_uncertain_variance_is_that_of_its_draws(rng):
    draws = np.exp(rng.normal(1, 0.8, 10**6) / 2) * rng.normal(size=10**6)
    tail = Variance(np.array([1.0]), np.array([0.8])).log_tail(np.array([4.0]))
    assert np.exp(tail[0]) == pytest.approx(np.mean(draws > 4), rel=0.05)


@pytest.mark.parametrize("make", [autoregressive, long_memory, walk, smooth_walk])
def test_samples_of_one_series_do_not_differ_and_keep_their_rows(rng, make):
    runs = [nt.two_sample_test(make(rng), make(rng), rng=rng, **SERIAL) for _ in range(60)]
    assert sum(run.pvalue <= 0.05 for run in runs) <= stats.binom.ppf(0.999, len(runs), 0.05)
    assert {(run.n, len(run.left_out)) for run in runs} == {(2 * len(make(rng)), 0)}


@pytest.mark.parametrize("statistic", ["energy", "mmd", "kl", stats.ttest_ind])
def test_any_statistic_holds_its_level_and_finds_a_wide_gap(rng, statistic):
    def pvalue(shift):
        x, y = autoregressive(rng), autoregressive(rng) + shift
        return nt.two_sample_test(x, y, statistic=statistic, rng=rng, **SERIAL).pvalue

    assert_level([pvalue(0) for _ in range(25)])
    assert pvalue(4) <= 0.05


@pytest.mark.parametrize("make", [autoregressive, long_memory, walk])
def test_the_statistic_is_that_of_the_users_data(rng, make):
    x, y = make(rng), make(rng)
    samples = nt.two_sample_test(x, y, statistic=mean_gap, alternative="two-sided", **SERIAL)
    assert samples.statistic == pytest.approx(mean_gap(x, y))
    pair = nt.independence_test(x, y, statistic=stats.pearsonr, **SERIAL)
    assert pair.statistic == pytest.approx(stats.pearsonr(x, y)[0])


def test_one_side_is_tested_alone(rng):
    x, y = autoregressive(rng) + 2.5, autoregressive(rng)
    greater, less = (nt.two_sample_test(x, y, alternative=a, **SERIAL) for a in ("greater", "less"))
    assert greater.pvalue < 0.01
    assert less.pvalue == pytest.approx(1 - greater.pvalue)
    assert (
        nt.independence_test(np.arange(2 * N), np.r_[x, y], alternative="less", **SERIAL).pvalue
        < 0.01
    )


@pytest.mark.parametrize("slow", [long_memory, walk])
@pytest.mark.parametrize("weight", [0.0, 0.6])
def test_a_slow_column_hides_nothing_in_another(rng, slow, weight):
    x, y = (pd.DataFrame({"slow": slow(rng), "b": autoregressive(rng, weight)}, DAYS) for _ in "xy")
    y["b"] += 1.2
    assert nt.two_sample_test(x, y, rng=0).pvalue < 0.005
    assert nt.separation(x, y, rng=0).confidence_interval.low > 0.1
    why = nt.explain_difference(x, y, rng=0)
    assert why.pvalue < 0.01
    assert why.columns["reject"].to_dict() == {"b": True, "slow": False}
    assert (len(why.rows), why.left_out) == (2 * N, {})


def test_a_changed_relation_between_series_is_found(rng):
    a, b, c, d = (autoregressive(rng, 0.7, 1000) for _ in range(4))
    x, y = np.c_[a, 0.8 * a + 0.6 * b], np.c_[c, d]
    assert nt.two_sample_test(x, y, rng=0).strongest == "correlation of 0 and 1"
    assert set(nt.explain_difference(x, y, rng=0).columns["differs"]) == {"jointly"}


def test_walks_have_no_separation_unless_they_are_far_apart(rng):
    lows = [nt.separation(walk(rng), walk(rng), rng=0).confidence_interval.low for _ in range(12)]
    assert np.count_nonzero(lows) <= 2
    assert nt.separation(walk(rng), walk(rng) + 200, rng=0).value > 0.9


def test_two_years_with_one_course_are_compared_along_it(rng):
    course = 3 * np.sin(np.linspace(0, 2 * np.pi, N))
    x, y = course + rng.normal(size=(2, N))
    assert nt.two_sample_test(x, y + 0.8, **SERIAL).pvalue < 0.01


def test_a_trend_or_a_burst_beside_a_dated_sample_without_memory_is_a_drift(rng):
    calm, noise = pd.Series(rng.normal(size=N), DAYS), pd.Series(rng.normal(size=N), DAYS)
    assert nt.two_sample_test(calm, noise + np.linspace(-1, 3, N), rng=0).pvalue < 0.01
    assert nt.two_sample_test(calm, noise.mask(DAYS.month.isin([3, 4]), -999), rng=0).pvalue < 0.001


def test_groups_that_take_turns_in_one_table_may_each_wander(rng):
    runs = []
    for _ in range(40):
        values = pd.Series(np.c_[autoregressive(rng, 0.95), autoregressive(rng, 0.95)].ravel())
        runs.append(nt.two_sample_test(values[::2], values[1::2], **SERIAL).pvalue)
    assert_level(runs)


def test_weekends_differ_however_the_series_wanders(rng):
    weekend = DAYS.day_of_week > 4
    sales = pd.Series(walk(rng) + 4 * weekend, DAYS)
    assert nt.two_sample_test(sales[weekend], sales[~weekend], rng=0).pvalue < 0.001


@pytest.mark.parametrize("distribution", [stats.norm, stats.norm(0, 1)])
def test_a_test_of_fit_uses_every_row_of_a_series(rng, distribution):
    result = nt.goodness_of_fit_test(autoregressive(rng), distribution, rng=rng)
    assert (result.design, result.n) == ("Serial", N)
    skewed = np.exp(autoregressive(rng, 0.7, 1000))
    assert nt.goodness_of_fit_test(skewed, distribution, rng=0).pvalue < 0.01


@pytest.mark.parametrize("size", [2, 3, 13])
@pytest.mark.parametrize("statistic", ["auto", "energy"])
def test_a_tiny_sample_is_tested_whole(rng, size, statistic):
    for length in (2, 17, 100):
        result = nt.two_sample_test(
            walk(rng, size), walk(rng, length), statistic=statistic, **SERIAL
        )
        assert result.n == size + length
        assert 0 < result.pvalue <= 1
