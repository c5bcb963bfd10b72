"""`direction_benchmark` on a user's own pairs."""

import json
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import nntests as nt
from nntests.causal.accuracy import Groups
from nntests.cli.main import app

HERE = {"n_jobs": 1, "rng": 0}


def marked(rng, hints):
    """The cause has two values where the hint is true, and otherwise the effect has."""
    return [(np.arange(20) % 2, rng.normal(size=20))[:: 1 if hint else -1] for hint in hints]


def binary(x, y):
    return len(set(y)) - len(set(x))


def contrary(x, y):
    return -binary(x, y)


def test_weights_groups_and_baselines_give_the_known_figures(rng):
    pairs = dict(zip("abcd", marked(rng, [1, 1, 1, 0]), strict=True))
    options = {"groups": list("ppqq"), "weights": {"d": 3, "c": 1, "b": 2, "a": 2}}
    result = nt.direction_benchmark(pairs, binary, **options, **HERE)
    assert result.summary["accuracy"].to_dict() == {"binary": 5 / 8}
    assert result.baselines.loc["fewer distinct values", "accuracy"] == 5 / 8
    assert result.by_group.query("method == 'binary'")["accuracy"].tolist() == [1, 0.25]
    assert result.pairs["pair"].tolist() == list("abcd")


def test_a_suite_that_leaks_is_exposed(rng):
    text = repr(nt.direction_benchmark(marked(rng, [1] * 12), lambda x, y: "x->y", **HERE))
    assert "'fewer distinct values' has an accuracy of 1.00" in text
    assert "give answers away" in " ".join(text.split())


def test_methods_are_compared_as_by_the_sign_test_and_groups_count_once(rng):
    pairs = marked(rng, np.repeat([1, 1, 1, 0], 4))
    alone, grouped = (
        nt.direction_benchmark(pairs, [binary, contrary], groups=groups, **HERE).comparisons.iloc[0]
        for groups in (None, np.arange(16) // 4)
    )
    assert alone[["other", "wins", "losses", "difference"]].tolist() == ["contrary", 12, 4, 0.5]
    assert alone["pvalue"] == pytest.approx(stats.binomtest(12, 16).pvalue, abs=0.025)
    assert grouped["pvalue"] == pytest.approx(stats.binomtest(3, 4).pvalue, abs=0.04)
    assert grouped["low"] < alone["low"]


def test_methods_that_agree_on_a_few_pairs_may_still_differ(rng):
    result = nt.direction_benchmark(marked(rng, [1] * 8), binary, **HERE)
    row = result.comparisons.set_index("other").loc["fewer distinct values"]
    assert (row["wins"], row["losses"]) == (0, 0)
    assert (row["low"], row["high"]) == pytest.approx((-1.96 / 8, 1.96 / 8), abs=1e-3)


def test_intervals_cover_the_accuracy_when_groups_differ(rng):
    def covers(group):
        correct = rng.random(80) < rng.beta(1.4, 0.6, 10).repeat(8)
        answers = pd.DataFrame({"method": "m", "group": group, "weight": 1.0, "correct": correct})
        low, high = Groups(answers, rng).interval("m")
        return low <= 0.7 <= high

    assert np.mean([covers(np.arange(80) // 8) for _ in range(120)]) > 0.88


def test_stated_confidence_is_set_against_the_accuracy(rng):
    def unsure(x, y):
        sure = len(x) == 20
        direction = "x->y" if sure else "undecided"
        return SimpleNamespace(
            score=binary(x, y), confidence=0.95 if sure else 0.55, direction=direction
        )

    pairs = marked(rng, [1, 1, 1, 0]) + [(x[:9], y[:9]) for x, y in marked(rng, [1, 0])]
    result = nt.direction_benchmark(pairs, unsure, **HERE)
    table = result.calibration[["pairs", "confidence", "accuracy"]].to_numpy()
    assert table == pytest.approx(np.array([[2, 0.55, 0.5], [4, 0.95, 0.75]]))
    assert result.summary.loc["unsure", ["decided", "decided_accuracy"]].tolist() == [4 / 6, 0.75]
    assert result.decision_rate["accuracy"].tolist() == [0.75, 4 / 6]


def test_rows_keep_their_order_only_if_asked(rng):
    def rises(x, y):
        return int(np.all(np.diff(x) > 0)) - int(np.all(np.diff(y) > 0))

    pairs = [np.c_[np.arange(30), rng.normal(size=30)]] * 2
    results = [nt.direction_benchmark(pairs, rises, shuffle=s, **HERE) for s in (False, True)]
    assert [result.summary["accuracy"].item() for result in results] == [1, 0.5]


def test_blanks_and_labels_are_reported(rng):
    gappy = pd.DataFrame({"cause": [0, 1] * 5, "effect": [np.nan, *range(9)]})
    result = nt.direction_benchmark([gappy, (list("abc") * 3, range(9))], binary, **HERE)
    assert "1 row (missing values)" in repr(result)
    assert "cause holds categories" in result.failures["error"].item()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": ["a"]}, "1 values for 2 pairs"),
        ({"groups": {0: "a"}}, "no value for these pairs: 1"),
        ({"weights": [1, -1]}, "not below zero"),
        ({"weights": [0, 0]}, "weight above zero"),
        ({"simulated_pairs": 3}, "pairs of its own"),
        ({"methods": {"less skew": binary}}, "name of a baseline"),
        ({"source": [np.zeros((9, 3))]}, "those two columns"),
        ({"source": pd.DataFrame({"a": [1], "b": [2]})}, "list or dict of pairs"),
    ],
)
def test_bad_arguments_are_refused(rng, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        nt.direction_benchmark(**{"source": marked(rng, [1, 1])} | options)


def test_the_command_reads_a_list_of_pairs(tmp_path, rng):
    x = rng.normal(size=200)
    columns = {"x": x, "y": x**2 + rng.normal(0, 0.3, 200), "z": np.cos(2 * x) + rng.random(200)}
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "list.csv").write_text(
        "file,cause,effect,group,weight\nt.csv,x,y,a,3\nt.csv,z,x,b,1"
    )
    command = ["benchmark", str(tmp_path / "list.csv"), "--method", "bqcd", "--json"]
    with joblib.parallel_config(n_jobs=1):
        fields = json.loads(CliRunner().invoke(app, command).stdout)
    assert fields["summary"][0]["accuracy"] == 0.75
    assert [row["group"] for row in fields["by_group"][:2]] == ["a", "b"]
    refused = CliRunner().invoke(app, ["benchmark", str(tmp_path / "t.csv")])
    assert "must list your pairs" in refused.output
    (tmp_path / "list.csv").write_text(
        "Our pairs\nfile;cause;effect;weight\nt.csv;x;y;1,5\nt.csv;z;x;0,5"
    )
    with joblib.parallel_config(n_jobs=1):
        fields = json.loads(CliRunner().invoke(app, command).stdout)
    assert fields["summary"][0]["accuracy"] == 0.75
    assert fields["notes"][0].startswith("Left out line 1 of list.csv")
