import dataclasses
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import nntests as nt
from nntests.cli.main import app

COMMANDS = {
    "two-sample t.csv --by group": r"a \(\d+ rows\) and b .* differ in .*\(n = 150, statistic = ",
    "two-sample t.csv --by site --columns x": r"no evidence(.|\n)*Pairs of groups",
    "two-sample t.csv --by group --explain": r"columns differ(.|\n)*\nx .* median",
    "two-sample t.csv --by group --columns y --given x": r"no evidence .*, given x .*\n.*explain",
    "two-sample t.csv other.csv --columns x,y": r"t.csv \(150 rows\) and other.csv .* differ",
    "independence t.csv --x x --y y": r"^x and y are dependent.*\n.*nats.\nDropped 3 of 150 rows",
    "independence t.csv --x group --y y --given x": r"no evidence that group and y .* given x",
    "independence t.csv --x x --y y --within site --statistic hsic": r"^x and y are dependent",
    "independence t.csv --x x --y y --alternative less": r"no evidence that y falls with x",
    "two-sample t.csv --by group --columns x --alternative less": r"x tends to be smaller in \w ",
    "independence t.csv --x x --y y --serial --given site": r"rests on a regression",
    "two-sample t.csv --by group --serial": r"n = 150",
    "select t.csv --target y": r"^Selected 1 of 3 columns for y: x ",
    "independence t.csv --x y --y x": r"dependent \(association 0.\d+, .*95% interval .*; n = 147",
    "screen t.csv": r"^3 of 6 pairs are dependent",
    "strength t.csv --x x --y y": r"uniform mutual information from x to y is [01]\.\d+ nats",
    "direction t.csv --x y --y x": r"^x looks like the cause of y",
    "direction t.csv --x group --y y": r"undecided .*\nThe reason is that ",
    "goodness-of-fit t.csv --x y": r"^y departs from the normal family \(n = 147, p = 0.001",
    "goodness-of-fit t.csv --x x --family t --known df=30": r"no evidence .*\n.*t\(df=30, loc=",
    "goodness-of-fit t.csv --x x,y": r"^x and y depart from the multivariate normal",
    "power circle --n 20,40 --runs 4 --resamples 19": r"mean power .* for auto",
    "benchmark additive --pairs 1 --method igci": r"^igci gets \d+",
}


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    group = rng.choice(["a", "b"], 150)
    x = rng.normal(size=150) + (group == "b") - 0.5
    y = np.where(np.arange(150) < 3, np.nan, x**2 + rng.normal(0, 0.3, 150) + x)
    table = pd.DataFrame({"group": group, "site": rng.choice(list("pqr"), 150), "x": x, "y": y})
    table.to_csv("t.csv", index=False)
    table.assign(x=x + 1).to_csv("other.csv", index=False)
    return table


@pytest.mark.parametrize("line", COMMANDS)
def test_each_command_states_its_finding_and_seed(line):
    output = run(f"{line} --seed 5").stdout
    assert re.search(COMMANDS[line], output), output
    assert "seed = 5" in output


@pytest.mark.parametrize("line", [*COMMANDS, "demo"])
def test_each_command_gives_strict_json_and_a_picture(line, tmp_path):
    pytest.importorskip("matplotlib")
    output = run(f"{line} --seed 5 --json --plot out.png").stdout
    assert json.loads(output, parse_constant=pytest.fail)["seed"] == 5
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_numbered_groups_are_named_and_a_change_says_which_way_it_runs(table):
    table.assign(arm=1 * (table.x <= table.x[0])).to_csv("arms.csv", index=False)
    output = run("two-sample arms.csv --by arm --columns x --explain").stdout
    assert re.match(r"arm 0 \(\d+ rows\) and arm 1 ", output)
    assert "differs, from arm 1 to arm 0." in output


def test_screen_passes_its_statistic_on(table):
    output = run("screen t.csv --columns x,y --statistic dcov --json").stdout
    expected = nt.independence_test(table.x, table.y, statistic="dcov", nan_policy="omit")
    assert json.loads(output)["pairs"][0]["statistic"] == pytest.approx(expected.statistic)


def test_json_has_the_librarys_result(table):
    fields = json.loads(run("independence t.csv --x site --y y --json").stdout)
    result = nt.independence_test(table.site, table.y, nan_policy="omit", rng=fields["seed"])
    assert {f.name for f in dataclasses.fields(result)} - set(fields) == {"residuals", "left_out"}
    assert fields["pvalue"] == result.pvalue


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("independence t.csv --x gruop --y y", "nearest names are 'group'"),
        ("independence none.csv --x x --y y", "no file 'none.csv'"),
        ("independence t.csv --x x", "--y"),
        ("independence t.csv --x x --y x", "in two of"),
        ("independence t.csv --x x --y y --resamples 0", "--resamples"),
        ("independence t.csv --x x --y y --statistic mmd", "measures a difference"),
        ("two-sample t.csv", "--by COLUMN"),
        ("direction t.csv --x site --y y", "categories"),
        ("goodness-of-fit t.csv --x x --family gama", "'gamma'"),
        ("goodness-of-fit t.csv --x x --known loc", "NAME=NUMBER"),
        ("goodness-of-fit t.csv --x x --family gamma --known loc=0", "change --known or"),
        ("goodness-of-fit t.csv --x x,y --family gamma", "--family normal"),
        ("goodness-of-fit t.csv --x site", "choose another column.\n"),
        ("power cirlce", "'circle'"),
        ("benchmark nowhere", "does not exist"),
        ("sreen t.csv", "sreen"),
    ],
)
def test_a_mistake_gets_one_line(line, message):
    result = run(line)
    assert (result.exit_code != 0, result.stdout, result.stderr.count("\n")) == (True, "", 1)
    assert message in result.stderr


def test_a_missing_extra_gets_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert 'pip install ".[plot]"' in run("screen t.csv --plot out.png").stderr


def test_help_loads_no_numerical_library():
    code = "import sys, nntests.cli.main; print({'numpy', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_demo_finds_the_real_effects_and_not_the_random_one():
    output = run("demo").stdout
    pvalues = [float(p) for p in re.findall(r"p = ([\d.]+):", output)]
    assert [p <= 0.05 for p in pvalues] == [True, False, True, False]
    for finding in ("age (blank", "income (new value 999", "Heat looks like", "lag 1.", "in 1899."):
        assert finding in output


@pytest.mark.parametrize(
    ("name", "start", "shown"),
    [
        ("Date", 45292, r"45307\.5 +2024-01-16 12:00:00 "),
        ("metres", 45292, r"45307\.5 +\d[\d.e-]+ +[\d.]+\n"),
        ("date", 1880, r"1895\.5 +\d[\d.e-]+ +[\d.]+\n"),
    ],
)
def test_a_change_shows_its_time_in_full_and_a_spreadsheets_day_as_a_date(name, start, shown, rng):
    rows = np.arange(60)
    table = pd.DataFrame({name: start + rows / 2, "v": rng.normal(size=60) + 20 * (rows > 30)})
    table.to_csv("days.csv", index=False)
    assert re.search(shown, run("changes days.csv --seed 0").stdout)
