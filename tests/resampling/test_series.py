"""The default on rows that are in order: time series, and tables that are merely sorted."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import assert_level
from nntests.resampling.autoregression import autoregression, seasons
from nntests.resampling.row_order import Order, judge_samples
from scipy import signal, stats
from sklearn.datasets import load_iris
from statsmodels.datasets import anes96, macrodata
from typer.testing import CliRunner

import nntests as nt
from nntests.cli.main import app
from nntests.statistics.data import category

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


SERIES = {
    "alternating": lambda rng: series(rng, weight=-0.8),
    "chain": lambda rng: np.array(list("abc"))[np.cumsum(rng.random(N) < 0.1) % 3],
    "floored": lambda rng: np.maximum(series(rng), 0),
    "growing": lambda rng: rng.normal(1, 0.3, N).cumsum(),
    "short": lambda rng: series(rng, 50),
    "two columns": lambda rng: np.c_[rng.normal(size=N), series(rng)],
}


def test_an_autoregression_recovers_its_weights_and_its_shocks(rng):
    shocks = rng.normal(size=3000)
    found = autoregression(signal.lfilter([1], [1, -1.2, 0.4], shocks))
    assert found.lags == pytest.approx([1, -1.2, 0.4], abs=0.05)
    assert np.corrcoef(found.innovations, shocks)[0, 1] > 0.995


def test_a_season_is_found_across_gaps_and_only_where_there_is_one(rng):
    steps = np.flatnonzero(rng.random(400) > 0.2)
    wave = np.sin(2 * np.pi * steps / 7.3) + series(rng, 400, 0.5)[steps] / 2
    assert 1 / np.array(seasons([wave], steps)) == pytest.approx([7.3], abs=0.02)
    assert seasons([series(rng)], STEPS) == []


@pytest.mark.parametrize("kind", SERIES)
def test_series_of_any_kind_are_tested_as_series_and_the_result_says_so(rng, kind):
    result = nt.independence_test(SERIES[kind](rng), SERIES[kind](rng), rng=0, **FEW)
    assert (result.design, result.exact) == ("Serial", False)
    assert "Serial" in result.method
    assert "time series" in result.reason


@pytest.mark.parametrize(
    ("test", "make"),
    [
        (nt.independence_test, series),
        (nt.independence_test, walk),
        (nt.independence_test, with_gaps),
        (nt.two_sample_test, series),
        (nt.two_sample_test, walk),
    ],
)
def test_the_default_holds_its_level_on_series(rng, test, make):
    runs = [test(make(rng), make(rng), rng=rng, nan_policy="omit", **FEW) for _ in range(16)]
    assert_level([run.pvalue for run in runs])


def test_serial_takes_out_a_trend_that_the_default_takes_for_sorting(rng):
    pairs = STEPS / 40 + rng.normal(size=(15, 2, N))
    runs = [nt.independence_test(*pair, permute=nt.Serial(), rng=rng, **FEW) for pair in pairs]
    assert_level([run.pvalue for run in runs])
    assert "look sorted" in nt.independence_test(*pairs[0], rng=0, **FEW).reason


def test_serial_compares_running_totals_by_their_steps(rng):
    totals = rng.exponential(size=(8, 2, N)).cumsum(axis=2)
    runs = [nt.independence_test(*pair, permute=nt.Serial(), rng=rng, **FEW) for pair in totals]
    assert_level([run.pvalue for run in runs])


@pytest.mark.parametrize("link", [lambda x: x / 2, lambda x: x**2, lambda x: 3 * np.roll(x, 2)])
def test_links_that_are_prompt_curved_or_late_are_found(rng, link):
    x = series(rng, 400, 0.8)
    assert nt.independence_test(x, link(x) + series(rng, 400, 0.8), rng=0).pvalue < 0.02


def test_a_function_sees_a_stationary_series_as_it_is_and_a_walk_by_its_innovations(rng):
    x, y = series(rng, 300, 0.7), series(rng, 300, 0.7)
    result = nt.independence_test(x, y, statistic=stats.pearsonr, rng=0, **FEW)
    assert (result.design, result.statistic) == ("Serial", pytest.approx(stats.pearsonr(x, y)[0]))
    result = nt.independence_test(
        walk(rng) + STEPS, walk(rng) + STEPS, statistic=stats.pearsonr, rng=0, **FEW
    )
    assert abs(result.statistic) < 0.3


def test_independent_rows_get_exactly_the_plain_test(rng):
    x, y, z = rng.normal(size=(3, 100))
    for test, options in [
        (nt.two_sample_test, {}),
        (nt.independence_test, {}),
        (nt.independence_test, {"given": z}),
    ]:
        default, plain = (test(x, y, permute=p, rng=0, **options) for p in (None, nt.Independent()))
        assert repr(default) == repr(plain)
        assert (default.design, default.reason) == ("Independent", "")
    table = rng.normal(size=(60, 5))
    assert nt.screen(table, rng=0).equals(nt.screen(table, permute=nt.Independent(), rng=0))


def test_independent_turns_the_check_off(rng):
    result = nt.independence_test(walk(rng), walk(rng), permute=nt.Independent(), rng=0)
    assert (result.design, result.exact, result.pvalue) == ("Independent", True, 0.001)


@pytest.mark.parametrize("keys", ["x", "z", "label", ["label", "x"], ["label", "z"]])
def test_a_sorted_table_keeps_the_plain_test(rng, keys):
    label, (z, u, v) = rng.integers(3, size=N), rng.normal(size=(3, N))
    table = pd.DataFrame({"label": label, "z": z, "x": label + z + u, "y": label + z + v})
    table = table.sort_values(keys)
    assert nt.independence_test(table.x, table.y, rng=0, **FEW).design == "Independent"
    assert nt.k_sample_test(table[::2], table[1::2], rng=0, **FEW).design == "Independent"


def test_iris_keeps_its_findings():
    found = nt.screen(load_iris(as_frame=True).frame, rng=0)
    assert found["reject"].all()
    assert not found["note"].str.contains("series").any()


def test_the_penguins_keep_their_findings(real_data):
    table = pd.read_csv(real_data / "tables" / "penguins.csv")
    assert nt.screen(table, rng=0).equals(nt.screen(table, permute=nt.Independent(), rng=0))


def test_a_drift_between_series_is_found_even_if_they_wander(rng):
    shifted = nt.two_sample_test(series(rng, 400), series(rng, 400) + 6, rng=0)
    assert shifted.design == "Serial"
    assert shifted.pvalue < 0.005
    assert shifted.n + sum(shifted.left_out.values()) == 800
    assert nt.two_sample_test(walk(rng), walk(rng) + 100, rng=0).pvalue < 0.02
    assert nt.independence_test(STEPS, STEPS / 10 + series(rng), rng=0).pvalue < 0.05


@pytest.mark.parametrize("size", [2, 3])
def test_gaps_leave_two_rows_of_a_tiny_sample(rng, size):
    for length in (17, 30, 100):
        result = nt.two_sample_test(series(rng, size), series(rng, length), permute=nt.Serial())
        assert result.n + sum(result.left_out.values()) == size + length


def test_a_screen_and_a_selection_find_only_the_real_link_among_walks(rng):
    table = pd.DataFrame({name: walk(rng) for name in "abc"})
    table["y"] = table["a"] + walk(rng)
    found = nt.screen(table, alpha=0.01, rng=0, n_jobs=1)
    assert found.loc[found["reject"], ["x", "y"]].to_numpy().tolist() == [["a", "y"]]
    assert found["note"].str.contains("time series").all()
    steps = nt.select(table, "y", alpha=0.01, rng=0, n_jobs=1).steps
    assert steps[["column", "design"]].to_numpy().tolist() == [["a", "Serial"]]


@pytest.mark.parametrize("make", [series, seasonal])
def test_a_conditional_test_holds_its_level_on_series(rng, make):
    runs = [nt.independence_test(make(rng), make(rng), given=rng.normal(size=N)) for _ in range(8)]
    assert {run.design for run in runs} == {"Serial"}
    assert_level([run.pvalue for run in runs])


def test_a_link_between_series_is_found_given_the_time(rng):
    x = series(rng)
    assert nt.independence_test(x, x / 2 + series(rng), given=STEPS).pvalue < 0.01


def test_a_statistic_that_cannot_adjust_a_series_names_the_ways_out(rng):
    with pytest.raises(ValueError, match=r"time series.*nntests\.Independent\(\)"):
        nt.independence_test(series(rng), series(rng), given=STEPS % 2, statistic="hsic")


@pytest.mark.parametrize("distribution", [stats.norm, stats.norm(0, 0.19**-0.5)])
def test_goodness_of_fit_uses_distant_rows_of_a_series(rng, distribution):
    result = nt.goodness_of_fit_test(series(rng, 1000), distribution, rng=0, n_resamples=99)
    assert result.design == "Serial"
    assert 10 < result.n < 100
    assert result.pvalue > 0.05
    assert result.n + sum(result.left_out.values()) == 1000


def test_goodness_of_fit_uses_all_rows_of_a_table_whose_spread_follows_its_sorting():
    age = anes96.load_pandas().data["age"]  # The voters are sorted by income.
    result = nt.goodness_of_fit_test(age, stats.norm, rng=0, **FEW)
    assert (result.n, result.pvalue) == (944, 0.05)
    assert "look sorted" in result.reason


def test_a_spread_that_drifts_is_harmless_only_in_one_sample_and_without_bursts(rng):
    steady = rng.normal(size=1000) * np.linspace(1, 4, 1000)
    bursts = steady * np.exp(series(rng, 1000) / 3)
    assert not judge_samples([Order(steady[None])]).serial
    assert judge_samples([Order(steady[None]), Order(steady[None])]).serial
    assert judge_samples([Order(bursts[None])]).serial


def test_the_interval_of_an_association_widens_on_series(rng):
    x = series(rng, 1000)
    y = x + series(rng, 1000)
    wide, plain = (nt.association(x, y, permute=p) for p in (None, nt.Independent()))
    assert wide.effective_n == pytest.approx(1000 * 0.19 / 1.81, rel=0.4)
    assert wide.confidence_interval.low < plain.confidence_interval.low - 0.05
    assert (wide.value, plain.effective_n) == (plain.value, 1000)


def test_a_command_says_why_and_has_a_flag_to_say_otherwise(rng, tmp_path):
    pd.DataFrame({"x": series(rng), "y": series(rng)}).to_csv(tmp_path / "t.csv", index=False)
    command = ["independence", str(tmp_path / "t.csv"), "--x", "x", "--y", "y"]
    assert "tested as time series" in CliRunner().invoke(app, command).output
    plain = CliRunner().invoke(app, [*command, "--independent", "--json"]).output
    assert json.loads(plain)["design"] == "Independent"


@pytest.mark.parametrize("design", [None, nt.Serial()])
def test_noise_does_not_drive_unemployment_given_its_own_past(rng, design):
    steps = macrodata.load_pandas().data["unemp"].diff().round(6).to_numpy()[1:]
    tests = (
        nt.independence_test(noise, steps[1:], given=steps[:-1], permute=design, rng=0)
        for noise in rng.normal(size=(30, len(steps) - 1))
    )
    assert_level([result.pvalue for result in tests])


@pytest.mark.parametrize("pattern", ["bursts", "drift", "rhythm"])
def test_one_ordered_label_among_many_is_noticed(rng, pattern):
    size = 30_000
    steps, labels = np.arange(size), rng.integers(1, 50, size)
    rows = {
        "bursts": np.repeat(rng.random(size // 5) < 0.01, 5),
        "drift": rng.random(size) < 0.15 * (steps / size) ** 9,
        "rhythm": (steps % 60 == 0) & (rng.random(size) < 0.9),
    }[pattern]
    assert Order.of(category(labels)).evidence < 5
    order = Order.of(category(np.where(rows, 0, labels)))
    assert order.evidence > 10
    assert len(order.columns) == 3
