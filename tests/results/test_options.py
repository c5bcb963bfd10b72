"""An option has its effect, or is refused."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import nntests as nt
from nntests.analyses.multiple_tests import MultipleTests
from nntests.analyses.screen import AMBIGUOUS_PAIRS, INCOMPLETE_PAIRS, UNTESTED_PAIRS

HERE = {"rng": 0, "n_jobs": 1}


def test_a_screen_finds_that_blanks_depend_on_a_column_only_if_they_are_included(rng):
    frame = pd.DataFrame(rng.normal(size=(200, 4)), columns=list("abcd"))
    frame.loc[frame["a"] > 0.5, "b"] = np.nan
    omitted, included = (nt.screen(frame, nan_policy=p, **HERE) for p in ("omit", "include"))
    assert not omitted["reject"].any()
    assert included.loc[included["reject"], ["x", "y", "n"]].values.tolist() == [["a", "b", 200]]
    assert (INCOMPLETE_PAIRS in omitted.notes, INCOMPLETE_PAIRS in included.notes) == (True, False)


@pytest.mark.parametrize("role", ["target", "given"])
def test_a_screens_policy_covers_its_target_and_confounders(role, rng):
    frame = pd.DataFrame(rng.normal(size=(60, 3)), columns=list("abc"))
    frame.loc[3, "c"] = np.nan
    with pytest.raises(ValueError, match="first in row 3"):
        nt.screen(frame, nan_policy="raise", **{role: "c"})
    for policy, rows in (("omit", 59), ("include", 60)):
        assert set(nt.screen(frame, nan_policy=policy, **{role: "c"}, **HERE)["n"]) == {rows}


def test_a_screens_notes_name_ambiguous_and_untested_pairs():
    a, b = np.linspace(0, 4, 200) + np.random.default_rng(0).normal(size=(2, 200))
    notes = nt.screen({"a": a, "b": b, "c": np.ones(200)}, **HERE).notes
    assert notes[notes.index(AMBIGUOUS_PAIRS)].fields["pairs"] == ["a with b"]
    assert notes[notes.index(UNTESTED_PAIRS)].fields["pairs"] == "2 pairs"


def test_a_screen_refuses_a_learner_with_an_empty_list_of_confounders(rng):
    linear = pytest.importorskip("sklearn.linear_model").LinearRegression()
    with pytest.raises(ValueError, match="learner adjusts for confounders"):
        nt.screen(rng.normal(size=(20, 2)), given=[], learner=linear)


def test_a_scan_of_lags_applies_its_correction_and_takes_no_seed(rng):
    x, y = rng.normal(size=(2, 100))
    for correction, factor in ((None, 1), ("bonferroni", 3)):
        table = nt.lag_scan(x, y, max_lag=1, correction=correction)
        assert np.allclose(table["adjusted_pvalue"], np.minimum(factor * table["pvalue"], 1))
    with pytest.raises(TypeError, match="rng"):
        nt.lag_scan(x, y, max_lag=1, rng=0)


def test_holms_correction_is_that_of_statsmodels_and_skips_what_was_not_tested(rng):
    pvalues = (rng.random(30) ** 4).round(3)
    adjusted = MultipleTests("holm", 0.05).adjusted(np.append(pvalues, np.nan))
    np.testing.assert_array_equal(adjusted, [*multipletests(pvalues, method="holm")[1], np.nan])


def test_a_selection_applies_its_correction(rng):
    frame = pd.DataFrame(rng.normal(size=(60, 5)))
    target = frame[0] + 2 * rng.normal(size=60)
    formulas = {
        None: lambda p: p,
        "bonferroni": lambda p: 5 * p,
        "sidak": lambda p: 1 - (1 - p) ** 5,
    }
    for correction, formula in formulas.items():
        options = {"correction": correction, "alpha": 0.5, "max_columns": 1}
        step = nt.select(frame, target, **options, **HERE).steps.iloc[0]
        assert step["adjusted_pvalue"] == pytest.approx(formula(step["pvalue"]), rel=1e-6)
    with pytest.raises(ValueError, match="takes only its best column"):
        nt.select(frame, target, correction="holm")


def test_the_selector_passes_its_correction_on(rng):
    selector = pytest.importorskip("nntests.adapters.sklearn").InformationSelector(correction=None)
    features = rng.normal(size=(80, 3))
    steps = selector.fit(features, features[:, 0] + rng.normal(size=80)).selection_.steps
    assert len(steps)
    assert steps["adjusted_pvalue"].equals(steps["pvalue"])


def test_an_explanation_extrapolates_if_asked_and_says_so(rng):
    x, y = rng.normal(size=(2, 100))
    counted, far = (nt.explain_difference(x, y + 2, extrapolate=e, **HERE) for e in (False, True))
    for result, approximate in ((counted, False), (far, True)):
        (column,) = result.columns.itertuples()
        assert (result.pvalue < 1e-4, column.pvalue < 1e-4) == (approximate, approximate)
        assert (not result.exact, column.approximate) == (approximate, approximate)


def test_a_limit_on_the_variance_is_refused_for_a_cause_that_is_not_binned():
    x = np.tile([0.0, 1.0], 50)
    with pytest.raises(ValueError, match="more values than bins"):
        nt.binned_capacity(x, x, max_variance=0.09)


@pytest.mark.parametrize(
    ("function", "option"),
    [(nt.binned_mutual_information, "bins"), (nt.binned_capacity, "bins"), (nt.dremi, "trim")],
)
def test_options_for_numbers_are_refused_for_two_categories(function, option):
    with pytest.raises(ValueError, match=f"{option} is for numbers"):
        function(["a", "b"] * 20, ["c", "d"] * 20, **{option: 3})


def test_the_seed_of_a_direction_counts_even_if_there_is_nothing_to_score(rng):
    a, b = rng.normal(size=(2, 30))
    results = [nt.causal_direction(np.r_[a, b], np.r_[b, a], rng=seed) for seed in range(3)]
    assert {result.score for result in results} == {0}
    assert len({result.dependence_pvalue for result in results}) > 1


def test_a_suite_on_disk_refuses_a_number_of_simulated_pairs(tmp_path):
    with pytest.raises(ValueError, match="has pairs of its own"):
        nt.direction_benchmark(tmp_path, simulated_pairs=3)


def test_a_study_hands_its_resamples_to_functions_that_take_them():
    seen = set()

    def own(x, y, n_resamples=7):
        seen.add(n_resamples)
        return 1.0

    for options in ({}, {"n_resamples": 39}):
        nt.power(own, "shift", runs=1, returns="pvalue", **options, **HERE)
    assert seen == {7, 39}


def test_a_study_objects_to_options_that_no_test_can_use():
    with pytest.warns(UserWarning, match="n_resamples=99 has no effect"):
        nt.power(stats.ks_2samp, "shift", dimension=1, runs=1, n_resamples=99, **HERE)
    with pytest.raises(ValueError, match="none of the tests is a function"):
        nt.power("auto", "shift", returns="pvalue")


def test_a_fixed_threshold_in_tigramite_refuses_the_options_of_a_test():
    adapter = pytest.importorskip("nntests.adapters.tigramite").NNTest
    assert adapter(significance="fixed_thres").significance == "fixed_thres"
    with pytest.raises(ValueError, match="runs no test"):
        adapter(significance="fixed_thres", sig_samples=99)
