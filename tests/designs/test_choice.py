"""The one decision between independent rows and a series."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from sklearn.datasets import load_iris
from statsmodels.datasets import anes96
from tigramite.data_processing import DataFrame
from typer.testing import CliRunner

import nntests as nt
from nntests.adapters import causal_learn, tigramite
from nntests.adapters.sklearn import InformationSelector, dependence_scores
from nntests.cli.main import app
from nntests.inputs.variables import paired
from nntests.statistics.data import category
from nntests.temporal.order import Order, Ordering, evidence_of_order, order_of_variables

N, FEW = 200, {"n_resamples": 19, "n_jobs": 1, "rng": 0}
STEPS = np.arange(N)


def series(rng, n=N, weight=0.9):
    return signal.lfilter([1], [1, -weight], rng.normal(size=n + 50))[50:]


@pytest.fixture
def trends():
    return STEPS / 40 + np.random.default_rng(0).normal(size=(2, N))


def order(x, y):
    return order_of_variables(*paired("raise", x=x, y=y))


@pytest.mark.parametrize(
    "make",
    [
        series,
        lambda rng: series(rng, weight=-0.8),
        lambda rng: rng.normal(size=N).cumsum(),
        lambda rng: rng.normal(size=N) + 2 * np.sin(2 * np.pi * STEPS / 12),
        lambda rng: np.c_[rng.normal(size=N), series(rng)],
    ],
)
def test_an_unmistakable_series_is_tested_as_one_and_the_result_says_so(rng, make):
    result = nt.independence_test(make(rng), make(rng), **FEW)
    assert (result.design, result.exact, result.n) == ("Serial", False, N)
    assert "Serial" in result.method
    assert "time series" in result.reason


def test_short_walks_are_seldom_taken_for_sorted_rows(rng):
    orders = [order(*rng.normal(size=(2, 40)).cumsum(axis=1)) for _ in range(100)]
    assert orders.count(Order.SERIES) >= 80
    assert orders.count(Order.SORTED) <= 3


def test_steady_growth_is_no_sorted_column(rng):
    assert order(*rng.normal(1, 0.3, (2, N)).cumsum(axis=1)) is Order.SERIES
    x = np.sort(rng.normal(size=N))
    assert order(x, x + rng.normal(size=N)) is Order.SORTED


def test_a_series_shows_through_noise_but_a_slow_curve_is_no_series(rng):
    noisy = [series(rng, 600) + rng.normal(0, 1.5, 600) for _ in "xy"]
    assert order(*noisy) is Order.SERIES
    angle = np.linspace(0, 2 * np.pi, 600)
    circle = np.array([np.sin(angle), np.cos(angle)]) + rng.normal(0, 0.1, (2, 600))
    assert order(*circle) is Order.UNCLEAR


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


def test_a_stated_design_stands(rng):
    x, y = rng.normal(size=(2, N)).cumsum(axis=1)
    dated = pd.Series(x, pd.date_range("2020", periods=N))
    result = nt.independence_test(dated, y, permute=nt.Independent(), rng=0)
    assert (result.design, result.exact, result.pvalue) == ("Independent", True, 0.001)
    assert nt.independence_test(*rng.normal(size=(2, N)), permute=nt.Serial()).design == "Serial"


@pytest.mark.parametrize("keys", ["x", "label", ["label", "x"]])
def test_a_table_that_is_sorted_by_a_tested_column_or_into_groups_keeps_the_plain_test(rng, keys):
    label, (z, u, v) = rng.integers(3, size=N), rng.normal(size=(3, N))
    table = pd.DataFrame({"label": label, "x": 2 * label + z + u, "y": 2 * label + z + v})
    table = table.sort_values(keys, kind="stable")
    result = nt.independence_test(table.x, table.y, rng=0)
    assert (result.design, result.pvalue) == ("Independent", 0.001)


def test_iris_keeps_its_findings():
    found = nt.screen(load_iris(as_frame=True).frame, rng=0)
    assert found["reject"].all()
    assert not found["note"].str.contains("series").any()


def test_the_penguins_keep_their_findings(real_data):
    table = pd.read_csv(real_data / "tables" / "penguins.csv")
    found, plain = (nt.screen(table, permute=p, rng=0) for p in (None, nt.Independent()))
    assert found.equals(plain)


def test_a_sorted_table_keeps_its_findings_of_fit_and_with_confounders():
    voters = anes96.load_pandas().data  # They are sorted by income.
    result = nt.goodness_of_fit_test(voters.age, stats.norm, rng=0, n_resamples=99)
    assert (result.n, result.pvalue) == (944, 0.01)
    assert (
        nt.independence_test(voters.vote, voters.income, given=voters[["age", "educ"]]).pvalue
        < 0.01
    )


def test_an_ambiguous_order_raises_with_both_pvalues_and_both_ways_out(trends):
    with pytest.raises(nt.AmbiguousOrderError, match=r"Independent\(\).*Serial\(\)") as caught:
        nt.independence_test(*trends, rng=0)
    designs = {"independent": nt.Independent(), "serial": nt.Serial()}
    expected = {
        k: nt.independence_test(*trends, permute=d, rng=0).pvalue for k, d in designs.items()
    }
    assert caught.value.pvalues == expected
    assert isinstance(caught.value, ValueError)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.pvalues, str(copy)) == (expected, str(caught.value))


def test_a_finding_that_holds_either_way_needs_no_error(trends):
    result = nt.independence_test(trends[0], trends[0] + trends[1], rng=0)
    assert (result.design, result.pvalue) == ("Independent", 0.001)
    assert "holds for a time series too" in result.reason


def test_a_weak_finding_in_rows_with_memory_gets_the_cautious_answer(rng):
    runs = [nt.two_sample_test(*series(rng, 600, 0.3).reshape(2, -1), rng=0) for _ in range(40)]
    cautious = [run for run in runs if "asks for more evidence" in run.reason]
    assert cautious
    assert all(run.design == "Serial" and run.pvalue > 0.05 for run in cautious)


@pytest.mark.parametrize("given", [None, np.random.default_rng(1).normal(size=N)])
def test_a_screen_marks_an_ambiguous_pair_and_goes_on(trends, given, rng):
    noise = rng.normal(size=N)
    table = {"a": trends[0], "b": trends[1], "c": noise, "d": noise + rng.normal(size=N)}
    found = nt.screen(table, given=given, rng=0).set_index(["x", "y"])
    assert found.index[found["ambiguous"]].tolist() == [("a", "b")]
    assert found.index[found["reject"]].tolist() == [("c", "d")]
    assert "if the rows are independent, p = " in found.loc[("a", "b"), "note"]


def test_a_selection_raises_only_if_nothing_else_passes(trends, rng):
    table = pd.DataFrame({"trend": trends[0], "y": trends[1]})
    with pytest.raises(nt.AmbiguousOrderError):
        nt.select(table, "y", rng=0)
    assert (
        nt.select(table.assign(copy=table.y + rng.normal(size=N)), "y", rng=0).columns[0] == "copy"
    )


def test_adapters_follow_their_library_and_never_raise(trends):
    x, y = trends
    assert dependence_scores(x[:, None], y)[1][0] <= 0.001
    assert InformationSelector().fit(x[:, None], y).get_support().all()
    assert causal_learn.NNTest(trends.T)(0, 1) <= 0.001
    test = tigramite.NNTest(seed=0)
    test.set_dataframe(DataFrame(trends.T))
    assert test.run_test([(0, 0)], [(1, 0)])[1] > 0.05


def test_a_study_counts_an_ambiguous_run_as_no_finding():
    def draw(n, rng):
        return np.linspace(0, 5, n) + rng.normal(size=(2, n))

    scenario = nt.Scenario(draw, "independence")
    assert nt.power("auto", scenario, n=100, runs=10, n_resamples=99, rng=0)["power"].item() <= 0.3


def test_a_command_stops_with_its_own_flags_and_takes_each(trends, tmp_path):
    pd.DataFrame({"x": trends[0], "y": trends[1], "t": STEPS}).to_csv(
        tmp_path / "t.csv", index=False
    )
    command = ["independence", str(tmp_path / "t.csv"), "--x", "x", "--y", "y", "--seed", "0"]
    stopped = CliRunner().invoke(app, command)
    assert stopped.exit_code == 1
    assert "pass --independent" in stopped.output
    assert "pass --serial, or --time COLUMN" in stopped.output
    for flags, design in [
        ("--independent", "Independent"),
        ("--serial", "Serial"),
        ("--time t", "Serial"),
    ]:
        output = CliRunner().invoke(app, [*command, *flags.split(), "--json"]).output
        assert json.loads(output)["design"] == design
    screened = CliRunner().invoke(app, ["screen", command[1], "--columns", "x,y"]).output
    assert "ambiguous for x with y" in screened


def test_one_label_that_comes_in_bursts_among_many_is_noticed(rng):
    labels, bursts = rng.integers(1, 50, 30_000), np.repeat(rng.random(6000) < 0.05, 5)
    assert Ordering(category(labels)).evidence < 5
    assert Ordering(category(np.where(bursts, 0, labels))).evidence > 10


@pytest.mark.parametrize("size", [2160, 2161])
def test_evidence_of_order_is_calibrated_whatever_the_factors_of_the_length(rng, size):
    noise = rng.normal(size=(2000, size))
    assert 0.005 < np.mean(evidence_of_order(noise) > -np.log(0.05)) < 0.05
    slow = noise[:100] + 0.25 * np.cos(np.linspace(0, 3 * np.pi, size))
    assert np.mean(evidence_of_order(slow) > -np.log(0.001)) > 0.95
