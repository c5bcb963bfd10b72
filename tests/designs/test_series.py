"""Tests of two series."""

import numpy as np
import pandas as pd
import pytest
from conftest import assert_level
from scipy import signal, stats
from statsmodels.datasets import macrodata

import nntests as nt

N, FEW = 200, {"n_resamples": 19, "n_jobs": 1}
STEPS = np.arange(N)


def series(rng, n=N, weight=0.9):
    return signal.lfilter([1], [1, -weight], rng.normal(size=n + 50))[50:]


def walk(rng):
    return rng.normal(size=N).cumsum()


def seasonal(rng):
    return 2 * np.sin(2 * np.pi * STEPS / 12) + rng.normal(size=N)


def with_gaps(rng):
    return np.where(rng.random(N) < 0.1, np.nan, seasonal(rng))


def test_gaps_do_not_bring_a_shared_season_back(rng):
    options = {"rng": rng, "nan_policy": "omit", **FEW}
    runs = [nt.independence_test(with_gaps(rng), with_gaps(rng), **options) for _ in range(16)]
    assert_level([run.pvalue for run in runs])


def test_serial_takes_out_a_shared_trend(rng):
    pairs = STEPS / 40 + rng.normal(size=(15, 2, N))
    runs = [nt.independence_test(*pair, permute=nt.Serial(), rng=rng, **FEW) for pair in pairs]
    assert_level([run.pvalue for run in runs])


def test_serial_compares_running_totals_by_their_steps(rng):
    totals = rng.exponential(size=(8, 2, N)).cumsum(axis=2)
    runs = [nt.independence_test(*pair, permute=nt.Serial(), rng=rng, **FEW) for pair in totals]
    assert_level([run.pvalue for run in runs])


@pytest.mark.parametrize("link", [lambda x: x / 2, lambda x: x**2, lambda x: 3 * np.roll(x, 2)])
def test_links_that_are_prompt_curved_or_late_are_found(rng, link):
    x = series(rng, 400, 0.8)
    assert nt.independence_test(x, link(x) + series(rng, 400, 0.8), rng=0).pvalue < 0.02


def test_a_function_judges_walks_by_their_innovations(rng):
    options = {"statistic": stats.pearsonr, "n_resamples": 99, "rng": 0}
    pairs = [(walk(rng) + STEPS, walk(rng) + STEPS) for _ in range(12)]
    runs = [nt.independence_test(*pair, **options) for pair in pairs]
    assert min(run.statistic for run in runs) > 0.9
    assert_level([run.pvalue for run in runs])
    x, y = pairs[0]
    assert nt.independence_test(x, x + y, **options).pvalue <= 0.02


def test_a_slow_column_leaves_the_levels_of_another_alone(rng):
    quick, slow = series(rng, 600, 0.8), rng.normal(size=(2, 600)).cumsum(axis=1)
    late = 2 * np.roll(quick, 4) + series(rng, 600, 0.8)
    assert nt.independence_test(np.c_[slow[0], quick], np.c_[slow[1], late], rng=0).pvalue < 0.02


def test_a_drift_between_series_is_found_even_if_they_wander(rng):
    shifted = nt.two_sample_test(series(rng, 400), series(rng, 400) + 6, rng=0)
    assert shifted.design == "Serial"
    assert shifted.pvalue < 0.005
    assert shifted.n == 800
    assert nt.two_sample_test(walk(rng), walk(rng) + 100, rng=0).pvalue < 0.02
    assert nt.independence_test(STEPS, STEPS / 10 + series(rng), rng=0).pvalue < 0.05


def test_a_screen_and_a_selection_find_only_the_real_link_among_walks(rng):
    table = pd.DataFrame({name: walk(rng) for name in "abc"})
    table["y"] = table["a"] + walk(rng)
    found = nt.screen(table, alpha=0.01, rng=0, n_jobs=1)
    assert found.loc[found["reject"], ["x", "y"]].to_numpy().tolist() == [["a", "y"]]
    assert found["note"].str.contains("time series").all()
    steps = nt.select(table, "y", alpha=0.01, rng=0, n_jobs=1).steps
    assert steps[["column", "design"]].to_numpy().tolist() == [["a", "Serial"]]


@pytest.mark.parametrize("make", [series, seasonal])
def test_a_conditional_test_recognises_series(rng, make):
    assert nt.independence_test(make(rng), make(rng), given=rng.normal(size=N)).design == "Serial"


def test_a_link_between_series_is_found_given_the_time(rng):
    x = series(rng)
    assert nt.independence_test(x, x / 2 + series(rng), given=STEPS).pvalue < 0.01


def test_a_statistic_that_cannot_adjust_a_series_names_the_ways_out(rng):
    with pytest.raises(ValueError, match=r"time series.*nntests\.Independent\(\)"):
        nt.independence_test(series(rng), series(rng), given=STEPS % 2, statistic="hsic")


def test_the_interval_of_an_association_widens_on_series(rng):
    x = series(rng, 1000)
    y = x + series(rng, 1000)
    wide, plain = (nt.association(x, y, permute=p) for p in (None, nt.Independent()))
    assert wide.effective_n == pytest.approx(1000 * 0.19 / 1.81, rel=0.4)
    assert wide.confidence_interval.low < plain.confidence_interval.low - 0.05
    assert (wide.value, plain.effective_n) == (plain.value, 1000)


@pytest.mark.parametrize("design", [None, nt.Serial()])
def test_noise_does_not_drive_unemployment_given_its_own_past(rng, design):
    steps = macrodata.load_pandas().data["unemp"].diff().round(6).to_numpy()[1:]
    tests = (
        nt.independence_test(noise, steps[1:], given=steps[:-1], permute=design, rng=0)
        for noise in rng.normal(size=(30, len(steps) - 1))
    )
    assert_level([result.pvalue for result in tests])
