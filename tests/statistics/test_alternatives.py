"""Users' own statistics, and `alternative=`."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from conftest import assert_level
from scipy import stats

import nntests as nt

FEW = {"n_resamples": 99, "rng": 0}
SIDES = ("greater", "less")


def mean_gap(x, y):
    return x.mean() - y.mean()


def correlation(x, y):
    return abs(np.corrcoef(x, y)[0, 1])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "name",
    ["ttest_ind", "mannwhitneyu", "ks_2samp", "kruskal", "levene", "f_oneway", "brunnermunzel"],
)
def test_scipys_tests_of_samples_work_for_either_sign(rng, name, sign):
    x, y = (rng.normal(size=40), rng.normal(4, 4, 50))[::sign]
    result = nt.two_sample_test(x, y, statistic=getattr(stats, name), n_resamples=39, rng=0)
    assert (result.pvalue, result.statistic) == (1 / 40, getattr(stats, name)(x, y).statistic)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", ["pearsonr", "spearmanr", "kendalltau", "linregress"])
def test_scipys_correlations_work_for_either_sign(rng, name, sign):
    x, noise = rng.normal(size=(2, 40))
    y, function = sign * x + 0.3 * noise, getattr(stats, name)
    result = nt.independence_test(x, y, statistic=function, n_resamples=39, rng=0)
    assert (result.pvalue, result.statistic) == (1 / 40, pytest.approx(function(x, y)[0]))


@pytest.mark.parametrize("alternative", ["two-sided", *SIDES])
@pytest.mark.parametrize("function", [stats.mannwhitneyu, stats.ks_2samp])
def test_enumeration_gives_scipys_exact_pvalues(rng, function, alternative):
    x, y = rng.normal(size=4), rng.normal(1, size=5)
    result = nt.two_sample_test(x, y, statistic=function, alternative=alternative)
    assert result.pvalue == pytest.approx(function(x, y, alternative=alternative).pvalue)


@pytest.mark.parametrize("alternative", ["two-sided", *SIDES])
@pytest.mark.parametrize("statistic", [stats.wilcoxon, "auto"])
def test_matched_pairs_give_wilcoxons_exact_pvalue(rng, statistic, alternative):
    x = rng.normal(0, 100, 6)
    y = x + rng.normal(0.8, 1, 6)
    options = {"statistic": statistic, "alternative": alternative, "permute": nt.Within(range(6))}
    result = nt.two_sample_test(x, y, **options)
    trend = (statistic, alternative) == ("auto", "two-sided")
    pvalue = result.components.at["trend within strata", "pvalue"] if trend else result.pvalue
    assert pvalue == pytest.approx(stats.wilcoxon(x, y, alternative=alternative).pvalue)


@pytest.mark.parametrize("alternative", ["two-sided", *SIDES])
def test_a_bare_number_has_the_tails_of_scipys_permutation_test(rng, alternative):
    x, y = rng.exponential(size=4).round(1), rng.exponential(2, size=6).round(1)
    result = nt.two_sample_test(x, y, statistic=mean_gap, alternative=alternative)
    expected = stats.permutation_test((x, y), mean_gap, alternative=alternative)
    assert (result.statistic, result.pvalue) == pytest.approx((expected.statistic, expected.pvalue))


def test_a_bare_number_counts_when_large_and_warns_when_it_is_the_smallest(rng):
    x, y = rng.normal(size=(2, 30))
    assert nt.two_sample_test(x + 3, y, statistic=mean_gap, rng=0).pvalue == 0.001
    for statistic in (mean_gap, lambda x, y: (mean_gap(x, y), len(x))):
        with pytest.warns(UserWarning, match='alternative="two-sided"'):
            nt.two_sample_test(x, y + 3, statistic=statistic, rng=0)


@pytest.mark.parametrize("alternative", [None, "less"])
def test_an_effect_against_the_strata_is_found(rng, alternative):
    site = np.arange(80) % 4
    x = site + rng.normal(0, 0.05, 80)
    y = 2 * site - x + rng.normal(0, 0.02, 80)
    options = {"alternative": alternative, "permute": nt.Within(site), **FEW}
    result = nt.independence_test(x, y, statistic=stats.pearsonr, **options)
    assert (result.statistic > 0.99, result.pvalue <= 0.02) == (True, True)


def test_an_infinite_t_is_the_strongest_evidence():
    with pytest.warns(RuntimeWarning, match="Precision loss"):
        result = nt.two_sample_test([1] * 4, [2] * 4, statistic=stats.ttest_ind)
    assert (result.statistic, result.pvalue) == (-np.inf, 2 / 70)


@pytest.mark.parametrize("function", [stats.f_oneway, stats.ttest_ind])
def test_scipys_tests_compare_several_samples(rng, function):
    samples = rng.normal(size=(3, 4)) + np.array([[0], [0], [-30]])
    result = nt.k_sample_test(*samples, statistic=function, **FEW)
    assert result.pvalue <= 0.03
    assert result.pairs["pvalue"].tolist()[1:] == [2 / 70, 2 / 70]


def test_a_prepared_statistic_takes_an_alternative(rng):
    class Mean:
        def prepare(self, data):
            return nt.Prepared(lambda batch: data.raw.values[batch[:, :30], 0].mean(axis=1))

    x, y = rng.normal(size=(2, 30))
    found = [nt.two_sample_test(x, y + 3, statistic=Mean(), alternative=a, **FEW) for a in SIDES]
    assert [(r.pvalue, r.statistic) for r in found] == [
        (p, pytest.approx(x.mean())) for p in (1, 0.01)
    ]


def test_the_default_is_mann_and_whitneys_test_when_one_sided(rng):
    x, y = rng.normal(size=5), rng.normal(1, size=6)
    for side in SIDES:
        expected = stats.mannwhitneyu(x, y, alternative=side).pvalue
        assert nt.two_sample_test(x, y, alternative=side).pvalue == pytest.approx(expected)
    assert (
        nt.two_sample_test(x, y, alternative="two-sided").pvalue == nt.two_sample_test(x, y).pvalue
    )


def settings(name, rng):
    ids = np.sort(rng.integers(0, 30, 150))
    return {
        "plain": {},
        "strata": {"permute": nt.Within(np.arange(150) % 5)},
        "clusters": {"permute": nt.Clusters(ids)},
        "series": {"permute": nt.Serial()},
        "discrete": {"given": rng.integers(0, 3, 150)},
        "continuous": {"given": rng.normal(size=150)},
    }[name], ids


@pytest.mark.parametrize(
    "name", ["plain", "strata", "clusters", "series", "discrete", "continuous"]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_one_sided_default_has_the_right_sign_in_every_design(rng, name, sign):
    (options, ids), (x, noise) = settings(name, rng), rng.normal(size=(2, 150))
    right, wrong = SIDES[::sign]
    tests = [
        partial(nt.independence_test, *pair, **options)
        for pair in ((x, sign * x + noise), (sign * x + noise, x))
    ]
    for size in np.searchsorted(ids, [10, 20]):  # Either sample may be the larger.
        split = {"given": np.split(options["given"], [size])} if "given" in options else options
        tests.append(partial(nt.two_sample_test, x[:size] + 2 * sign, x[size:], **split))
    for test in tests:
        assert test(alternative=right, **FEW).pvalue <= 0.02
        assert test(alternative=wrong, **FEW).pvalue > 0.9


def test_a_one_sided_conditional_test_holds_its_level(rng):
    def pvalue(z, u, v):
        return nt.independence_test(z + u, z + v, given=z, alternative="greater").pvalue

    assert_level([pvalue(*rng.normal(size=(3, 80))) for _ in range(60)])


def test_ordered_categories_have_a_direction():
    grades = pd.Categorical(["low"] * 9 + ["high"] * 11, ["low", "high"], ordered=True)
    assert nt.two_sample_test(grades[:10], grades[10:], alternative="less", **FEW).pvalue == 0.01


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.eye(2, 5), {"alternative": "larger"}, "alternative must be"),
        (np.eye(2, 5), {"alternative": "less", "statistic": "mmd"}, "MMD measures a departure"),
        (np.eye(3, 5), {"alternative": "less"}, "two samples, not 3"),
        (np.ones((2, 5, 2)), {"alternative": "less"}, "2 columns in the samples"),
        ([list("abab"), list("aabb")], {"alternative": "less"}, "categories in the samples"),
    ],
)
def test_an_alternative_that_means_nothing_is_refused(samples, options, message):
    with pytest.raises(ValueError, match=message):
        nt.k_sample_test(*samples, **options)


STUDY = {"runs": 40, "n_resamples": 39, "rng": 0, "n_jobs": 1}


@pytest.mark.parametrize("study", [nt.power, nt.sample_size])
def test_a_study_does_not_guess_what_a_bare_number_is(rng, study):
    pilot = nt.pilot(*rng.normal(size=(2, 50)), "independence")
    with pytest.raises(ValueError, match=r'returns="statistic".*returns="pvalue"'):
        study(correlation, pilot, **STUDY)


def test_a_statistic_means_in_a_study_what_it_does_in_a_test():
    def linked(n, rng):
        x, noise = rng.normal(size=(2, n))
        return x, noise - x

    case = nt.Scenario(linked, "independence", n=20)
    test = partial(nt.independence_test, statistic=correlation, n_resamples=39)
    for null in (False, True):
        found = nt.power(correlation, case, null=null, returns="statistic", **STUDY)["power"]
        assert found.item() == nt.power(test, case, null=null, **STUDY)["power"].item()
        assert (found.item() < 0.2) == null


def test_a_study_passes_its_alternative_on():
    def lower(n, rng):
        return rng.normal(size=n), rng.normal(2, size=n)

    case, tests = nt.Scenario(lower, "two-sample", n=20), ["auto", stats.ttest_ind]
    powers = [nt.power(tests, case, alternative=side, **STUDY)["power"].tolist() for side in SIDES]
    assert powers == [[0, 0], [1, 1]]
    with pytest.raises(ValueError, match="no such parameter"):
        nt.power(stats.kruskal, case, alternative="less", **STUDY)


def test_a_sample_can_lie_on_one_side_of_a_distribution(rng):
    x, options = rng.normal(0.5, size=100), {"n_resamples": 199, "rng": 0}
    above, below = (
        nt.goodness_of_fit_test(x, stats.norm(0, 1), alternative=side, **options).pvalue
        for side in ("greater", "less")
    )
    assert (above, below) == (0.005, 1)
    with pytest.raises(ValueError, match="a family is fitted"):
        nt.goodness_of_fit_test(x, stats.norm, alternative="less")
