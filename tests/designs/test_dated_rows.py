"""Dates say that rows are steps in time, so that a trend is not taken for sorting."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from conftest import assert_level
from scipy import stats
from statsmodels.datasets import nile
from typer.testing import CliRunner

import nntests as nt
from nntests.adapters.sklearn import InformationSelector, dependence_scores
from nntests.cli.main import app
from nntests.inputs.frames import read

N, FEW = 120, {"n_resamples": 19, "n_jobs": 1, "rng": 0}
DAYS = pd.date_range("2020", periods=N)
_GAPS = np.random.default_rng(0).exponential(size=N)
CLOCKS = {
    "days": DAYS,
    "newest first": DAYS[::-1],
    "working days": pd.DatetimeIndex(pd.bdate_range("2020", periods=N).to_numpy()),
    "months": pd.date_range("2020", periods=N, freq="MS", tz="Europe/Oslo"),
    "quarters": pd.period_range("1990", periods=N, freq="Q"),
    "durations": DAYS - DAYS[0],
    "date objects": pd.Index(DAYS.date),
    "text": DAYS.strftime("%Y-%m-%d"),
    "text after a blank": pd.Index([None, *DAYS.strftime("%Y-%m-%d")[1:]]),
    "two stations": pd.MultiIndex.from_product([["a", "b"], DAYS[: N // 2]]),
    "irregular times": DAYS[0] + pd.to_timedelta(_GAPS.cumsum(), "D"),
    "several rows a day": DAYS[: N // 3].repeat(3),
}
NO_CLOCKS = {
    "numbers": pd.RangeIndex(N),
    "names": pd.Index([f"row {n}" for n in range(N)]),
    "no dates at all": pd.DatetimeIndex([None] * N),
}


@pytest.fixture
def trends(rng):
    return pd.DataFrame(np.linspace(0, 4, N)[:, None] + rng.normal(size=(N, 2)), DAYS, ["x", "y"])


@pytest.mark.parametrize("kind", CLOCKS)
def test_dates_make_trends_a_series(trends, kind):
    table = trends.set_axis(CLOCKS[kind])
    assert nt.independence_test(table.x.to_numpy(), table.y, **FEW).design == "Serial"


@pytest.mark.parametrize("kind", NO_CLOCKS)
def test_other_labels_are_no_clock(trends, kind):
    assert read("x", trends.set_axis(NO_CLOCKS[kind])).clock is None


def test_a_column_is_a_clock_only_if_it_holds_dates_that_run_one_way():
    for column in (DAYS, DAYS[np.argsort(np.arange(N) + 3 * _GAPS)]):
        assert read("x", {"when": column, "a": np.arange(N)}).clock
    for column in (DAYS - DAYS[0], DAYS[_GAPS.argsort()], DAYS[:4].repeat(N // 4)):
        assert read("x", {"when": column, "a": np.arange(N)}).clock is None


_SOME_DAYS = pd.date_range("2020", periods=N + 12).delete(range(3, N, 10))
_HOURS = pd.date_range("2024-10-25", periods=N, freq="h", tz="Europe/Oslo")
_QUARTERS = pd.period_range("1990", periods=N, freq="Q")
_MONTHS = pd.period_range("1990", periods=N, freq="M")
SPELLINGS = {
    "absent days": [
        _SOME_DAYS,
        _SOME_DAYS.to_period("D"),
        _SOME_DAYS.tz_localize("Asia/Tokyo"),
        pd.Index(_SOME_DAYS.date),
        *(_SOME_DAYS.strftime(layout) for layout in ("%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y")),
    ],
    "a clock change": [_HOURS, _HOURS.astype(str), _HOURS.tz_localize(None)],
    "quarters": [
        _QUARTERS,
        _QUARTERS.astype(str),
        _QUARTERS.strftime("Q%q %Y"),
        _QUARTERS.to_timestamp(),
    ],
    "months": [
        _MONTHS,
        _MONTHS.astype(str),
        _MONTHS.strftime("%b %Y"),
        _MONTHS.to_timestamp(how="end").normalize(),
    ],
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_every_spelling_gives_one_result_in_python_and_in_files(trends, kind, tmp_path):
    trends, found = trends.add(2 * (np.arange(N) % 4 == 0), axis=0), set()
    for times in SPELLINGS[kind]:
        table = trends.set_axis(times).rename_axis(None)
        result = nt.independence_test(table.x, table.y, rng=0)
        assert result.design == "Serial"
        found.add(result.pvalue)
        found.add(
            nt.independence_test(table.x[::-1], table.y[::-1], rng=0).pvalue
            if times.is_unique
            else result.pvalue
        )
        table.to_csv(tmp_path / "unnamed.csv")
        table.to_parquet(tmp_path / "unnamed.parquet")
        table.rename_axis("when").to_csv(tmp_path / "named.csv")
        for file in ("unnamed.csv", "unnamed.parquet", "named.csv", "named.csv --time when"):
            name, *flags = file.split()
            arguments = ["independence", str(tmp_path / name), "--x", "x", "--y", "y", *flags]
            output = CliRunner().invoke(app, [*arguments, "--seed", "0", "--json"]).output
            found.add(json.loads(output)["pvalue"])
    assert len(found) == 1


@pytest.mark.parametrize("kind", SPELLINGS)
def test_every_spelling_gives_one_result_for_lags_and_in_the_selector(trends, kind):
    scans, kept = [], set()
    for times in SPELLINGS[kind]:
        table = trends.set_axis(times)
        scans.append(nt.lag_scan(table.x, table.y, max_lag=1)["pvalue"].tolist())
        kept.add(InformationSelector(alpha=0.01).fit(table[["x"]], table.y).get_support().item())
    assert all(scan == pytest.approx(scans[0]) for scan in scans)
    assert kept == {False}


def test_rows_are_put_in_the_order_of_their_dates(trends):
    shuffled = trends.sample(frac=1, random_state=0)
    for options in ({}, {"given": trends.x * 0 + _GAPS}):
        first, second = (
            nt.independence_test(t.x, t.y, rng=0, **options) for t in (trends, shuffled)
        )
        assert (second.design, second.pvalue) == ("Serial", pytest.approx(first.pvalue))
    places = trends.index.get_indexer(shuffled.index)
    assert second.residuals.to_numpy() == pytest.approx(first.residuals.to_numpy()[places])


def _spikes(dates, part, value):
    return dates, lambda rng: 4 * (getattr(dates, part) == value) + rng.normal(size=len(dates))


_YEARS = pd.date_range("2020", periods=1096)
_WORKING = pd.bdate_range("2020", periods=400)
_ABSENT = _YEARS[:300][np.random.default_rng(0).random(300) > 0.1]
UNRELATED = {
    "weekly season": (
        _ABSENT.astype(str),
        lambda rng: 2 * np.sin(2 * np.pi * _ABSENT.day_of_week / 7) + rng.normal(size=len(_ABSENT)),
    ),
    "irregular trend": (
        CLOCKS["irregular times"],
        lambda rng: np.arange(N) / 30 + rng.normal(size=N),
    ),
    "one month": _spikes(_MONTHS, "month", 12),
    "one hour": _spikes(pd.date_range("2024", periods=720, freq="h"), "hour", 9),
    "one day": _spikes(_YEARS[:730], "day", 1),
    "last working day": (
        _WORKING,
        lambda rng: 4 * (_WORKING + pd.offsets.BMonthEnd(0) == _WORKING) + rng.normal(size=400),
    ),
    "growth in noise": (DAYS, lambda rng: np.exp(np.arange(N) / 32) + rng.normal(size=N)),
    "filled forward": (
        _YEARS,
        lambda rng: rng.normal(size=36).cumsum()[pd.factorize(_YEARS.to_period("M"))[0]],
    ),
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_unrelated_dated_series_are_not_found_dependent_but_linked_ones_are(rng, kind):
    dates, make = UNRELATED[kind]
    runs = [nt.independence_test(pd.Series(make(rng), dates), make(rng), **FEW) for _ in range(20)]
    assert_level([run.pvalue for run in runs])
    x = pd.Series(make(rng), dates)
    assert nt.independence_test(x, 2 * x + make(rng), rng=0).pvalue < 0.02


@pytest.mark.parametrize("kind", ["growth in noise", "one day"])
def test_a_confounder_does_not_bring_a_trend_or_a_season_back(rng, kind):
    dates, make = UNRELATED[kind]
    draws = (
        (pd.Series(make(rng), dates), make(rng), rng.normal(size=len(dates))) for _ in range(12)
    )
    assert_level([nt.independence_test(x, y, given=z).pvalue for x, y, z in draws])


def test_a_monthly_spike_is_no_lag(rng):
    dates, make = UNRELATED["one day"]
    scans = [nt.lag_scan(pd.Series(make(rng), dates), make(rng), max_lag=1) for _ in range(10)]
    assert sum(scan["reject"].any() for scan in scans) <= 2


def test_dated_totals_are_series_though_they_only_rise(rng):
    x, y = rng.poisson(0.5, (2, N)).cumsum(axis=1)
    assert nt.independence_test(pd.Series(x, DAYS), y, **FEW).design == "Serial"


def _is_serial(result):
    return result.design == "Serial"


SAYS_SERIAL = {
    "metric": lambda t: _is_serial(nt.independence_test(t.x, t.y, metric="cityblock", **FEW)),
    "given": lambda t: _is_serial(nt.independence_test(t.x, t.y, given=_GAPS, **FEW)),
    "samples": lambda t: _is_serial(nt.two_sample_test(t.x, t.y, **FEW)),
    "samples given": lambda t: _is_serial(
        nt.two_sample_test(t.x, t.y, given=(_GAPS, _GAPS + 0.01))
    ),
    "k samples": lambda t: (
        nt.k_sample_test(t.x, t.y, t.y + 1, **FEW).pairs["note"].str.contains("series").all()
    ),
    "fit": lambda t: _is_serial(nt.goodness_of_fit_test(t.x, stats.norm, **FEW)),
    "separation": lambda t: _is_serial(nt.separation(t.x, t.y, rng=0)),
    "explanation": lambda t: _is_serial(nt.explain_difference(t.x, t.y, rng=0)),
    "association": lambda t: nt.association(t.x, t.y).effective_n < N,
    "association given": lambda t: nt.association(t.x, t.y, given=_GAPS).effective_n < N,
    "screen": lambda t: nt.screen(t, rng=0)["approximate"].all(),
    "select": lambda t: not nt.select(t, "y", alpha=0.01, rng=0).columns,
    "scores": lambda t: dependence_scores(t[["x"]], t.y)[1][0] > 0.01,
}


@pytest.mark.parametrize("function", SAYS_SERIAL)
def test_every_function_heeds_an_index_of_dates(trends, function):
    assert SAYS_SERIAL[function](trends)
    assert not SAYS_SERIAL[function](trends.sample(frac=1, random_state=0).reset_index(drop=True))


def test_a_column_of_dates_counts_even_where_it_is_not_compared(trends):
    table = trends.reset_index(names="day")
    found = nt.screen(table, alpha=0.01, rng=0).set_index(["x", "y"])["reject"]
    assert found.to_dict() == {("day", "x"): True, ("day", "y"): True, ("x", "y"): False}
    later = table.assign(day=DAYS + pd.Timedelta(days=N), x=table.y, y=table.x)
    why = nt.explain_difference(table, later, rng=0)
    assert (why.design, list(why.excluded)) == ("Serial", ["day"])


def test_dates_change_nothing_for_rows_in_random_order(rng):
    x, y = rng.normal(size=(2, N))
    for test in (nt.independence_test, nt.two_sample_test):
        assert repr(test(pd.Series(x, DAYS), pd.Series(y, DAYS), **FEW)) == repr(test(x, y, **FEW))


def test_a_test_against_the_dates_finds_the_fall_of_the_nile():
    flow = nile.load_pandas().data["volume"].set_axis(pd.period_range("1871", "1970", freq="Y"))
    assert nt.independence_test(flow.index, flow, rng=0).pvalue < 0.05


@pytest.mark.parametrize(
    "time",
    [np.log(np.arange(1, N + 1)), np.arange(N) + _GAPS % 0.3, DAYS.month],
)
def test_any_measure_of_the_time_finds_a_dated_trend(trends, time):
    assert nt.independence_test(np.asarray(time), trends.y, rng=0).pvalue < 0.01


def test_a_season_is_a_finding_against_the_time_or_the_month(rng):
    sales = pd.Series(2 * (_MONTHS.month > 9) + rng.normal(size=N), _MONTHS)
    assert nt.independence_test(_MONTHS, sales, rng=0).strongest == "season"
    for time in (_MONTHS, _MONTHS.month, _MONTHS.strftime("%b")):
        assert nt.independence_test(time, sales, rng=0).pvalue < 0.001


def test_a_burst_in_one_column_is_a_drift_though_another_column_has_memory(rng):
    hours, found = pd.date_range("2024", periods=2000, freq="h"), []
    for _ in range(5):
        x, y = (pd.DataFrame(rng.normal(size=(2000, 2)), hours, ["a", "b"]) for _ in "xy")
        for table in (x, y):
            table["a"] = table["a"].rolling(10, min_periods=1).mean()
        y.iloc[500:900, 1] = -999
        found.append(nt.two_sample_test(x, y, n_resamples=99, rng=0))
    assert all(result.design == "Serial" and result.pvalue <= 0.05 for result in found)


COMMANDS = {
    "independence": ["independence", "t.csv", "--x", "x", "--y", "y"],
    "two-sample": ["two-sample", "t.csv", "u.csv", "--columns", "x", "--explain"],
    "groups": ["two-sample", "both.csv", "--by", "site", "--columns", "x"],
    "fit": ["goodness-of-fit", "t.csv", "--x", "x", "--family", "normal"],
    "screen": ["screen", "t.csv", "--columns", "x,y"],
    "strength": ["strength", "t.csv", "--x", "x", "--y", "y"],
}


def _run(arguments, trends, layout, folder):
    first = trends.assign(site="a", **({"day": DAYS.strftime(layout)} if layout else {}))
    second = first.assign(site="b", x=trends.y)
    both = pd.concat([first, second]).sort_index(kind="stable")
    for name, table in {"t.csv": first, "u.csv": second, "both.csv": both}.items():
        table.to_csv(folder / name, index=False)
    named = [str(folder / word) if word.endswith(".csv") else word for word in arguments]
    return " ".join(CliRunner().invoke(app, named).output.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_heeds_dates_in_a_column_that_it_does_not_test(trends, command, tmp_path):
    assert "as time series" in _run(COMMANDS[command], trends, "%d/%m/%Y", tmp_path)
    numbered = trends.assign(step=np.arange(N))
    assert "as time series" in _run(
        [*COMMANDS[command], "--time", "step"], numbered, None, tmp_path
    )


@pytest.mark.parametrize("layout", ["%Y-%m-%d", "%d/%m/%Y"])
@pytest.mark.parametrize("command", ["independence", "screen"])
def test_units_and_empty_lines_change_nothing_in_a_dated_file(trends, command, layout, tmp_path):
    header, *lines = trends.assign(day=DAYS.strftime(layout)).to_csv(index=False).splitlines()
    path, found = tmp_path / "t.csv", []
    for body in (lines, ["-,-,", *lines], [*lines[:5], "", *lines[5:40], ",,", *lines[40:]]):
        path.write_text("\n".join([header, *body]))
        arguments = [command, str(path), *COMMANDS[command][2:], "--seed", "0"]
        found.append(re.findall(r"\b0\.\d+", CliRunner().invoke(app, arguments).output))
    assert found[0] == found[1] == found[2] != []


def test_the_select_command_heeds_dates(trends, tmp_path):
    command = ["select", "t.csv", "--target", "y", "--columns", "x", "--alpha", "0.01", "--json"]
    assert json.loads(_run(command, trends, "%Y-%m-%d", tmp_path))["columns"] == []
    assert json.loads(_run([*command, "--independent"], trends, None, tmp_path))["columns"] == ["x"]
