"""Tests with `given`: their level on rough confounding, their power, and what they refuse."""

import runpy

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, assert_level
from scipy import signal
from statsmodels.datasets import anes96

import nntests as nt

pytest.importorskip("sklearn")
CASES = runpy.run_path(str(ROOT / "benchmarks" / "cases" / "given" / "scenarios.py"))
ROUGH = {name: draw for name, draw in CASES["ROUGH"].items() if "000" not in name}


def pvalue(x, y, z, **options):
    return nt.independence_test(x, y, given=z, **options).pvalue


def curved(rng, link=0.0, n=300):
    z, (u, v) = rng.normal(size=(n, 2)), rng.normal(size=(2, n))
    return z[:, 0] ** 2 + u, np.abs(z[:, 0]) + z[:, 1] + v + link * u, z


@pytest.mark.parametrize("name", ROUGH)
def test_rough_confounding_is_not_taken_for_a_link(name, rng):
    assert_level([pvalue(*ROUGH[name](rng)) for _ in range(6)])


def test_pvalues_are_uniform_where_the_fit_is_easy(rng):
    pvalues = [pvalue(*CASES["SMOOTH"]["linear, d = 1"](rng)) for _ in range(100)]
    assert_level(pvalues)
    assert 0.4 < np.mean(pvalues) < 0.62


@pytest.mark.parametrize("kind", ["checkerboard", "many weak interactions"])
def test_confounding_that_cannot_be_learnt_costs_power_and_not_level(kind, rng):
    def draw():
        z = rng.normal(size=(600, 2 if kind == "checkerboard" else 20))
        pairs = np.sum(z @ np.triu(rng.normal(size=(z.shape[1],) * 2), 1) * z, axis=1)
        mean = np.floor(z).sum(axis=1) % 2 if kind == "checkerboard" else pairs
        return *(mean / mean.std() + 0.5 * rng.normal(size=(2, 600))), z

    assert_level([pvalue(*draw()) for _ in range(5)])


@pytest.mark.parametrize(
    ("link", "strongest"),
    [
        (lambda u, z: 0.4 * u, "trend"),
        (lambda u, z: 0.4 * u**2, "y on x squared"),
        (lambda u, z: 0.7 * np.sin(3 * u), "y on a curve in x"),
        (lambda u, z: 0.5 * u * z[:, 0], "trend that changes with given"),
    ],
)
def test_each_shape_of_link_is_found_and_named_in_either_order(link, strongest, rng):
    x, y, z = CASES["confounded"](2, CASES["linear"], link)(rng)
    forth, back = nt.independence_test(x, y, given=z), nt.independence_test(y, x, given=z)
    assert (forth.pvalue < 1e-4, forth.strongest, forth.exact) == (True, strongest, False)
    assert back.pvalue == forth.pvalue
    assert back.strongest == strongest.translate(str.maketrans("xy", "yx"))
    assert back.explained == {"x": forth.explained["y"], "y": forth.explained["x"]}


def test_discrete_confounders_give_an_exact_test_in_either_order(rng):
    z = rng.integers(0, 4, 120)
    x, y = z + rng.normal(size=(2, 120))
    forth, back = (nt.independence_test(*pair, given=z, rng=0) for pair in ((x, y), (y, x)))
    assert (forth.exact, forth.pvalue) == (True, back.pvalue)
    assert nt.independence_test(x, x + y / 3, given=z, statistic="hsic", rng=0).pvalue == 0.001
    assert forth.explained["x"] == pytest.approx(1.25 / 2.25, abs=0.15)


def test_self_placement_predicts_the_vote_beyond_party():
    voters = anes96.load_pandas().data
    given = voters[["age", "educ", "income", "PID"]]
    assert max(pvalue(voters.selfLR, voters.vote, given, rng=seed) for seed in range(2)) < 1e-4


@pytest.mark.parametrize("share", [0.17, 0.04])
def test_a_mostly_zero_confounder_keeps_its_other_rows(share, rng):
    z, (x, noise) = (
        rng.lognormal(size=1000) * (rng.random(1000) < share),
        rng.normal(size=(2, 1000)),
    )
    assert pvalue(x, np.where(z > 0, 0.98 * x + 0.2 * noise, noise), z) < 0.001


def test_a_pvalue_is_tiny_but_never_zero(rng):
    x, z = rng.normal(size=(2, 6000))
    assert 0 < pvalue(x, x, z) < 1e-200


def test_a_variable_that_the_confounders_determine_has_a_pvalue_of_one(rng):
    z, y = rng.normal(size=(2, 200))
    result = nt.independence_test(3 * z + 1, y + z, given=z)
    assert (result.pvalue, result.explained["x"]) == (1, 1)


def test_the_result_has_the_shares_explained_and_the_residuals(rng):
    z, u, v = rng.normal(size=(3, 2000))
    result = nt.independence_test(z + u, 3 * z + v, given=z)
    assert result.explained == pytest.approx({"x": 0.5, "y": 0.9}, abs=0.03)
    assert np.corrcoef(result.residuals["y"], v)[0, 1] > 0.99
    assert np.mean(result.null_distribution >= result.statistic) == pytest.approx(
        result.pvalue, abs=0.01
    )


def test_rows_columns_and_units_do_not_matter(rng):
    x, y, z = curved(rng, 0.15)
    order = rng.permutation(len(x))
    changed = pvalue(1e9 * x[order] + 5, y[order] / 1e9, (z * [100, 0.1])[order, ::-1])
    assert changed == pytest.approx(pvalue(x, y, z), rel=0.01)


def test_one_link_among_many_columns_is_found(rng):
    z = rng.normal(size=(400, 1))
    x, y = z + rng.normal(size=(2, 400, 18))
    assert pvalue(x, y, z) > 0.01
    y[:, 3] += 0.5 * x[:, 5]
    result = nt.independence_test(x, y, given=z)
    assert (result.pvalue < 1e-4, result.strongest) == (True, "strongest pair of columns")


def test_a_users_learner_joins_the_regression(rng):
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    def pattern(z):
        return np.sin(40 * z[:, :1] * z[:, 1:])

    z = rng.normal(size=(300, 2))
    x, y = 2 * pattern(z)[:, 0] + rng.normal(size=(2, 300))
    learner = make_pipeline(FunctionTransformer(pattern), LinearRegression())
    result = nt.independence_test(x, y, given=z, learner=learner)
    assert result.explained == pytest.approx({"x": 2 / 3, "y": 2 / 3}, abs=0.1)
    assert result.pvalue > 0.01


@pytest.mark.parametrize("design", ["Serial", "Clusters", "Within"])
def test_related_rows_hold_the_level_and_keep_some_power(design, rng):
    ids = np.arange(400) // (2 if design == "Within" else 8)
    permute = nt.Serial() if design == "Serial" else getattr(nt, design)(ids)

    def noise():
        if design == "Serial":
            return signal.lfilter([0.6], [1, -0.8], rng.normal(size=400))
        return rng.normal(size=400)[ids] + 0.3 * rng.normal(size=400)

    def draw(link):
        z, u = noise(), noise()
        return z + u, z + noise() + link * u, z

    assert_level([pvalue(*draw(0), permute=permute) for _ in range(40)])
    assert pvalue(*draw(1.5), permute=permute) < 0.02


def samples(rng, shift, effect=0.0):
    group, values, z = CASES["two_groups"](rng, shift, effect)
    return values[group == 0], values[group == 1], (z[group == 0], z[group == 1])


def test_samples_are_compared_at_equal_confounders(rng):
    x, y, given = samples(rng, 1.5)
    assert nt.two_sample_test(x, y, rng=0).pvalue == 0.001
    draws = [samples(rng, 1.5) for _ in range(20)]
    assert_level([nt.two_sample_test(x, y, given=given).pvalue for x, y, given in draws])
    x, y, given = samples(rng, 1.5, 1)
    assert nt.two_sample_test(x, y, given=given).pvalue < 1e-5


def test_samples_with_discrete_confounders_get_an_exact_test_of_any_statistic(rng):
    first, second = rng.binomial(2, 0.3, 150), rng.binomial(2, 0.7, 100)
    x, y = (2 * z + rng.normal(size=len(z)) for z in (first, second))
    result = nt.two_sample_test(x, y, given=(first, second), statistic="energy", rng=0)
    assert (result.exact, result.pvalue > 0.01) == (True, True)
    assert nt.two_sample_test(x, y + 1, given=(first, second), rng=0).pvalue == 0.001


def test_each_samples_confounders_are_matched_by_label_and_name(rng):
    x, y, given = samples(rng, 1, 0.3)
    first, second = (pd.DataFrame(z, columns=["a", "b"]) for z in given)
    x, y, first.loc[5, "a"] = pd.Series(x), pd.Series(y), np.nan
    clean = nt.two_sample_test(x.drop(5), y, given=(first.drop(5), second))
    messy = nt.two_sample_test(x, y, given=(first[::-1], second[["b", "a"]]), nan_policy="omit")
    assert (messy.n, messy.pvalue) == (499, pytest.approx(clean.pvalue))


def test_several_samples_take_confounders_by_name(rng):
    z = {name: rng.normal(shift, size=150) for name, shift in zip("abc", (0, 1, 0.5), strict=True)}
    values = {name: z[name] + rng.normal(name == "c", size=150) for name in "abc"}
    result = nt.k_sample_test(values, given=dict(reversed(z.items())), rng=0)
    assert result.pairs["reject"].tolist() == [False, True, True]


@pytest.mark.parametrize(
    "given",
    [
        (np.linspace(0, 1, 100), np.linspace(2, 3, 100)),
        (np.linspace(-1, 1, 100), np.r_[-3:-2:50j, 2:3:50j]),
        (["a", "b"] * 50, ["c"] * 100),
    ],
)
def test_samples_whose_confounders_do_not_overlap_are_refused(given, rng):
    with pytest.raises(ValueError, match="confounders do not overlap"):
        nt.two_sample_test(*rng.normal(size=(2, 100)), given=given)


def test_mistakes_get_their_cause(rng):
    x, y, z = curved(rng, n=40)
    for error, message, options in [
        (ValueError, r"too many columns and categories \(20\)", {"given": rng.random((40, 20))}),
        (ValueError, "cannot hold its level", {"given": z, "statistic": "hsic"}),
        (TypeError, "must be a scikit-learn regressor", {"given": z, "learner": "forest"}),
        (ValueError, "No two rows share", {"given": [f"id {row}" for row in range(40)]}),
    ]:
        with pytest.raises(error, match=message):
            nt.independence_test(x, y, **options)
    with pytest.raises(ValueError, match="cannot hold its level"):
        nt.screen(np.c_[x, y], given=z, statistic="hsic")
    with pytest.raises(TypeError, match=r"given=\(z_of_x, z_of_y\)"):
        nt.two_sample_test(x, y, given=z)
    with pytest.raises(ValueError, match="at most 200,000 rows"):
        pvalue(*rng.random((3, 200_001)))


@pytest.mark.parametrize("kind", ["continuous", "binary", "in strata"])
def test_extrapolation_goes_below_the_floor_only_on_request(kind, rng):
    x, noise = rng.normal(size=(2, 400))
    x, y = (x > 0, x + noise > 0) if kind == "binary" else (x, x + noise)
    options = {"given": np.arange(400) % 3 if kind == "in strata" else None, "rng": 0}
    plain, fine = (nt.independence_test(x, y, extrapolate=e, **options) for e in (False, True))
    assert (plain.pvalue, plain.exact, fine.exact) == (0.001, True, False)
    assert 0 < fine.pvalue < 1e-10


def test_extrapolated_pvalues_hold_their_level_below_the_floor(rng):
    options = {"n_resamples": 49, "extrapolate": True, "rng": rng, "n_jobs": 1}
    pvalues = [nt.independence_test(*rng.random((2, 40)), **options).pvalue for _ in range(300)]
    assert min(pvalues) > 1e-4


@pytest.mark.parametrize("question", ["independence", "samples"])
def test_the_adjusted_plot_shows_the_residuals(question, rng):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    x, y, z = curved(rng, 0.5) if question == "independence" else samples(rng, 1)
    test = nt.independence_test if question == "independence" else nt.two_sample_test
    result = test(x, y, given=z)
    points = result.plot(figure.subplots(), "adjusted").collections[0].get_offsets()
    assert np.allclose(points[:, 1], result.residuals.iloc[:, 1])
    with pytest.raises(ValueError, match="Only a test with given"):
        test(x, y, n_resamples=9).plot(figure.subplots(), "adjusted")
