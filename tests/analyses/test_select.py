"""Forward selection by conditional information."""

import numpy as np
import pandas as pd
import pytest

import nntests as nt


@pytest.fixture
def table(rng):
    frame = pd.DataFrame(rng.normal(size=(500, 12))).add_prefix("c")
    frame["like c0"] = frame["c0"] + 0.3 * rng.normal(size=500)
    frame["site"] = rng.choice(list("pqr"), 500)
    mean = 2 * frame["c0"] + frame["c0"] * frame["c1"] + 1.5 * (frame["site"] == "q")
    return frame.assign(y=mean + rng.normal(size=500))


def test_copies_are_skipped_and_partners_are_found_for_any_workers(table):
    one, two = (nt.select(table, "y", rng=0, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert (one.columns[0], sorted(one.columns)) == ("c0", ["c0", "c1", "site"])
    assert one.stopped == "no other column adds anything"
    assert one.steps.equals(two.steps)


def test_a_column_that_later_ones_explain_is_dropped(rng):
    a, b, u, v = rng.normal(size=(4, 500))
    result = nt.select({"a": a, "b": b, "total": a + b + u / 2}, a + b + v / 2, rng=0)
    assert (result.steps["column"][0], sorted(result.columns)) == ("total", ["a", "b"])


def test_nothing_is_chosen_for_an_unrelated_target(table, rng):
    result = nt.select(table, rng.normal(size=500), alpha=0.01, rng=0)
    assert (result.columns, len(result.steps)) == ([], 0)


def test_classes_are_predicted_and_the_search_can_be_cut_short(table):
    result = nt.select(table.assign(y=np.where(table["y"] > 0, "up", "down")), "y", max_columns=1)
    assert (result.columns, result.stopped) == (["c0"], "max_columns was reached")


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_the_selector_meets_scikit_learns_checks():
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    from nntests.adapters.sklearn import InformationSelector

    results = checks.check_estimator(InformationSelector(max_features=1), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30
