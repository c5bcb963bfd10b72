"""Series that forget their past too slowly for any gap between blocks."""

import numpy as np
import pytest
from conftest import assert_level
from nntests.resampling.mixing import mixed
from nntests.resampling.row_order import Order, judge_pair
from nntests.resampling.slow_memory import excess_variance
from scipy import linalg, signal, stats

import nntests as nt

N, FEW = 300, {"n_resamples": 19, "n_jobs": 1}


def long_memory(rng, n=N, d=0.4):
    weights = np.cumprod(np.append(1, 1 + (d - 1) / np.arange(1, 4 * n)))
    weights /= np.linalg.norm(weights)
    return signal.fftconvolve(rng.normal(size=5 * n - 1), weights, "valid")


def autoregressive(rng, weight, n=N):
    return signal.lfilter([np.sqrt(1 - weight**2)], [1, -weight], rng.normal(size=2 * n))[n:]


@pytest.mark.parametrize(("length", "period"), [(10, 10), (10, 30)])
def test_the_excess_variance_is_that_of_the_true_covariances(rng, length, period):
    blocks = np.arange(8 * period) // period == np.arange(8)[:, None]
    blocks = blocks * (np.arange(8 * period) % period < length) / length
    means = blocks @ linalg.toeplitz(0.95 ** np.arange(8 * period)) @ blocks.T
    expected = means.mean() / ((means[0, 0] - means.mean()) / 7)
    series = np.array([autoregressive(rng, 0.95, 3000) for _ in range(8)])
    found = excess_variance(series, length, period, 8)
    assert np.median(found) == pytest.approx(expected, rel=0.2)


def test_long_memory_has_an_excess_and_noise_has_none(rng):
    slow = excess_variance(np.array([long_memory(rng) for _ in range(9)]), 25, 40, 7)
    assert np.median(slow) > 3
    assert np.median(excess_variance(rng.normal(size=(9, N)), 25, 40, 7)) < 1.05


@pytest.mark.parametrize("sizes", [(2000, 2000), (1000, 4000), (1500, 1500, 1500)])
def test_mixing_shrinks_a_difference_against_the_scatter_by_the_share_to_keep(sizes):
    labels, rows = np.repeat(np.arange(len(sizes)), sizes), np.arange(sum(sizes))
    traded = mixed(rows, labels, 0.4)
    assert np.array_equal(np.sort(traded), rows)
    from_first = labels[traded] == 0
    gap = from_first[labels == 0].mean() - from_first[labels == 1].mean()
    assert gap / np.mean((traded == rows)[labels == 0]) == pytest.approx(0.4, abs=0.03)
    assert np.array_equal(mixed(rows, labels, 1.0), rows)


def test_samples_with_long_memory_do_not_differ(rng):
    runs = [
        nt.two_sample_test(long_memory(rng), long_memory(rng), rng=rng, **FEW) for _ in range(30)
    ]
    assert_level([run.pvalue for run in runs])
    assert any("trade samples" in run.reason for run in runs)


def test_a_slow_column_hides_neither_a_wide_gap_nor_a_change_in_a_quick_column(rng):
    x, y = (np.c_[long_memory(rng), rng.normal(size=N)] for _ in range(2))
    for shift in ([8, 0], [0, 1.5]):
        result = nt.two_sample_test(x, y + shift, rng=0)
        assert result.pvalue < 0.02
        assert "trade samples" not in result.reason


def test_an_explanation_allows_for_long_memory_and_shows_the_true_shares(rng):
    x, y = long_memory(rng), long_memory(rng)
    why = nt.explain_difference(x - x.mean(), y - y.mean() + 1, rng=0)
    assert "trade samples" in why.reason
    assert why.separation.confidence_interval.low == 0
    shares = why.rows["share_of_y"].dropna()
    assert shares.min() < 0.2 < 0.8 < shares.max()


def test_long_memory_is_worth_few_rows_against_one_distribution_but_not_a_family(rng):
    samples = [long_memory(rng) for _ in range(7)]
    one, family = (
        np.median([nt.goodness_of_fit_test(x, against, rng=0, **FEW).n for x in samples])
        for against in (stats.norm(), stats.norm)
    )
    assert one < 8 < family
    assert nt.goodness_of_fit_test(samples[0] + 5, stats.norm(), rng=0).pvalue < 0.01


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: autoregressive(rng, 0.95) + rng.normal(size=N),
        lambda rng: rng.normal(size=40).cumsum(),
    ],
)
def test_noisy_and_short_series_seldom_pass_for_sorted(rng, make):
    pairs = ([Order(make(rng)[None]) for _ in "xy"] for _ in range(60))
    assert sum(not judge_pair(*pair).serial for pair in pairs) <= 4
