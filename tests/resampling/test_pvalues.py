"""Counting, ties and extrapolation."""

import numpy as np
import pytest
from scipy import stats

import nntests as nt
from nntests.resampling.pvalues import (
    count_hits,
    excess,
    extrapolated,
    fine_pvalue,
    null_tail,
    observed_pvalues,
    pvalue_from_hits,
    tie_tolerance,
)


def test_the_observed_arrangement_and_its_ties_are_counted():
    assert observed_pvalues(np.array([2.0, 1, 2, 3, 0])) == 3 / 5
    assert (pvalue_from_hits(0, 999), pvalue_from_hits(999, 999)) == (0.001, 1)


def test_rounding_is_a_tie_but_a_small_real_gap_is_not():
    assert observed_pvalues(np.array([0.1 + 0.2, 0.3, 0.299, 0, 1])) == 3 / 5


def test_a_heavy_tail_does_not_make_ties_of_the_other_values():
    assert observed_pvalues(np.r_[98, np.arange(98), 1e9]) == 0.02


def test_hits_in_a_shared_null_include_ties_up_to_the_resolution():
    null, observed = np.array([0.5, 1, 2, 2, 3]), np.array([0, 2 + 1e-9, 2.001, 4])
    assert count_hits(null, observed, 0).tolist() == [5, 3, 1, 0]
    assert count_hits(null, observed, 0.01).tolist() == [5, 3, 3, 0]


@pytest.mark.parametrize("statistic", ["auto", "kl", "mmd", "energy"])
@pytest.mark.parametrize("ones", [3, 4, 5])
def test_binary_samples_get_the_pvalue_of_fishers_exact_test(statistic, ones):
    x, y = np.arange(6) < ones, np.arange(6) < 6 - ones
    result = nt.two_sample_test(x, y, statistic=statistic)
    expected = stats.fisher_exact([[ones, 6 - ones], [6 - ones, ones]]).pvalue
    assert result.enumerated
    assert result.pvalue == pytest.approx(expected)


@pytest.mark.parametrize("overlap", [50, 53, 58])
def test_binary_pairs_get_the_pvalue_of_counting_in_integers(rng, overlap):
    def distance_from_chance(x, y):
        return abs(int(x @ y) - 50)

    x = np.arange(200) < 100
    x, y = rng.permutation(np.c_[x, np.roll(x, 100 - overlap)] * 1.0).T
    found, counted = (
        nt.independence_test(x, y, statistic=statistic, alternative=side, rng=0).pvalue
        for statistic, side in (("auto", None), (distance_from_chance, "greater"))
    )
    assert found == counted


def test_a_shared_null_gives_binary_columns_the_pvalues_of_fishers_exact_test(rng):
    values = rng.permuted(np.tile(np.arange(40) % 2, (12, 1)), axis=1).T
    table = nt.screen(values, correction=None, rng=0).set_index(["x", "y"])
    overlaps = [values[:, i] @ values[:, j] for i, j in table.index]
    exact = np.array([stats.fisher_exact([[a, 20 - a], [20 - a, a]]).pvalue for a in overlaps])
    assert len(table) == 66
    # Four standard errors of 999 draws. A lost tie would cost several times as much.
    assert (abs(table["pvalue"] - exact) <= 4 * np.sqrt(exact * (1 - exact) / 999) + 1e-9).all()
    assert table.groupby(exact.round(9))["pvalue"].nunique().max() == 1


@pytest.fixture
def tail():
    """Of 999 evenly spread draws from an exponential law with a mean of one."""
    return null_tail(stats.expon.ppf(np.arange(1, 1000) / 1000)[::-1])


def test_extrapolation_takes_the_tail_as_three_times_as_long_as_it_looks(tail):
    logs = [np.log(extrapolated(0.001, tail[-1] + gap, tail) / 0.001) for gap in (3, 30)]
    assert logs == pytest.approx([-1, -10], rel=0.07)


def test_a_value_inside_the_null_is_not_extrapolated(tail):
    assert extrapolated(0.005, tail[-5], tail) == 0.005


def test_a_lumpy_null_is_not_extrapolated(tail):
    assert extrapolated(0.001, 100, tail.round()) == 0.001


def test_an_extrapolated_pvalue_is_never_zero(tail):
    assert 0 < extrapolated(1e-6, 1e300, tail) < 1e-200


def test_only_a_pvalue_at_the_floor_is_extrapolated_and_is_then_not_exact(rng):
    x, noise = rng.normal(size=(2, 100))
    strong, none = (nt.independence_test(x, y, extrapolate=True, rng=0) for y in (x + noise, noise))
    assert (strong.pvalue < 1e-5, strong.exact) == (True, False)
    assert (none.pvalue, none.exact) == (nt.independence_test(x, noise, rng=0).pvalue, True)


@pytest.mark.parametrize("resolution", [0, 3e-6])
def test_ties_are_joined_up_to_the_tolerance(rng, resolution):
    values = np.c_[rng.normal(size=400), rng.standard_cauchy(400) ** 3, np.full(400, 1e9)]
    values[1:100] = values[0] + np.logspace(-9, -2, 99)[:, None]
    near = np.abs(values - values[0]) <= tie_tolerance(values, resolution)
    assert (near.sum(axis=0) > 10).all()
    np.testing.assert_array_equal(excess(values, resolution), np.where(near, 0, values - values[0]))


@pytest.mark.parametrize("side", [1, -1])
def test_a_fine_pvalue_follows_an_exponential_tail_past_the_null(side):
    null = side * stats.expon.isf(np.arange(1, 1000) / 1000)
    assert fine_pvalue(0.05, side * 3.0, null) == 0.05
    assert np.log(fine_pvalue(0.001, side * 12.0, null)) == pytest.approx(-12, abs=0.6)
