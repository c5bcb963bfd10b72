"""The default estimates against known values, where neighbours alone fail."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.datasets import fair

import nntests as nt
from nntests.reduction.bounds import Noisy, raised
from nntests.reduction.canonical import canonical_pairs

N = 3000


def normal_information(*correlations):
    return -np.log(1 - np.square(correlations)).sum() / 2


@pytest.mark.parametrize("warp", [np.positive, np.exp, np.cbrt])
def test_two_pairs_are_found_among_useless_columns(warp, rng):
    x, y = rng.normal(size=(2, N, 15))
    y[:, :2] = 0.8 * x[:, 3:5] + 0.6 * y[:, :2]
    found = nt.mutual_information(warp(x), warp(y))
    assert found == pytest.approx(normal_information(0.8, 0.8), abs=0.06)


def test_very_strong_dependence_is_not_cut_off(rng):
    x, noise = rng.normal(size=(2, N, 3))
    found = nt.mutual_information(x, 0.999 * x + np.sqrt(1 - 0.999**2) * noise)
    assert found == pytest.approx(normal_information(0.999, 0.999, 0.999), rel=0.03)


def test_a_shared_scale_is_found(rng):
    x, y = rng.normal(size=(2, N, 3)) / np.sqrt(rng.chisquare(2, (N, 1)) / 2)
    assert nt.mutual_information(x, y) == pytest.approx(0.291, abs=0.07)


def test_functions_of_a_column_add_nothing_to_it(rng):
    x, noise = rng.normal(size=(2, N))
    y = 0.9 * x + np.sqrt(1 - 0.81) * noise
    found = nt.mutual_information(np.c_[x, np.abs(x), x**3], np.c_[y, np.abs(y), np.cos(y)])
    assert found == pytest.approx(normal_information(0.9), abs=0.08)


@pytest.mark.parametrize("link", ["none", "steady", "flips"])
def test_strong_confounders_are_taken_out(link, rng):
    z, (u, v) = rng.normal(size=(N, 5)), rng.normal(size=(2, N))
    rho = {"none": 0, "steady": 0.6, "flips": 0.6 * np.sign(z[:, 0])}[link]
    mean = 3 * z.sum(axis=1) + z[:, 1] ** 2
    found = nt.mutual_information(mean + u, mean + rho * u + np.sqrt(1 - rho**2) * v, given=z)
    assert found == pytest.approx(normal_information(0.6) * (link != "none"), abs=0.04)


def test_ties_do_not_carry_the_confounders_into_the_estimate(rng):
    z, (u, v) = rng.normal(size=(N, 3)), rng.normal(size=(2, N))
    coin, total = z.sum(axis=1) + u > 0, z.sum(axis=1)
    assert nt.mutual_information(coin, np.maximum(total + v, 0), given=z) < 0.03
    assert nt.mutual_information(coin, total + v, given=z) < 0.03
    found = nt.mutual_information(u > 0, total + 2 * (u > 0) + v, given=z)
    assert found == pytest.approx(0.337, abs=0.04)


@pytest.mark.parametrize("truth", [0.5, 4])
def test_the_divergence_of_a_shift_in_ten_columns(truth, rng):
    x, y = rng.normal(size=(2, N, 10))
    assert nt.kl_divergence(x + np.sqrt(truth / 5), y) == pytest.approx(truth, rel=0.1)


def test_many_levels_add_nothing_by_chance(rng):
    x, y, half = (pd.Categorical(rng.integers(levels, size=4000)) for levels in (1000, 1000, 500))
    assert max(nt.kl_divergence(x, y), nt.mutual_information(x, y)) < 0.03
    assert nt.kl_divergence(half, y) == pytest.approx(np.log(2), abs=0.05)
    assert nt.entropy(x) == pytest.approx(np.log(1000), abs=0.03)


def test_halves_of_a_real_table_neither_differ_nor_depend(rng):
    rows = fair.load_pandas().data.sample(4000, random_state=rng).astype({"occupation": "category"})
    x, y = (half.reset_index(drop=True) for half in (rows[:2000], rows[2000:]))
    assert max(nt.kl_divergence(x, y), nt.kl_divergence(rows[200:], rows[:200])) < 0.03
    assert nt.mutual_information(x, y) < 0.03
    young = x[x["age"] < 30]
    assert nt.kl_divergence(young, y) == pytest.approx(np.log(2000 / len(young)), abs=0.07)


def test_the_entropy_of_correlated_columns(rng):
    mixing = rng.normal(size=(8, 8))
    truth = 4 * np.log(2 * np.pi * np.e) + np.linalg.slogdet(mixing)[1]
    assert nt.entropy(rng.normal(size=(N, 8)) @ mixing) == pytest.approx(truth, abs=0.15)


def test_an_explicit_k_means_the_papers_estimators(rng):
    x, y = rng.normal(size=(2, 300, 2))
    assert nt.mutual_information(x, y, k=4) == nt.mutual_information(x, y, estimator="ksg")
    assert nt.kl_divergence(x, y, k=4) == nt.kl_divergence(x, y, estimator="density")
    assert nt.entropy(x, k=4) == nt.entropy(x, estimator="density") != nt.entropy(x)


def test_a_candidate_counts_only_as_far_as_it_is_clearly_larger():
    found = [raised(1, [Noisy(value, 0.1)]) for value in (0, 1.15, 1.25, 1.5)]
    assert found == pytest.approx([1, 1, 1.15, 1.5])


def test_the_optimism_of_a_canonical_pair_is_what_fitting_added(rng):
    x, y = rng.normal(size=(2, 60, 1500))
    assert list(canonical_pairs(x, y, (1, 1))) == []
    y[0] = 0.7 * x[0] + np.sqrt(0.51) * y[0]
    (pair,) = canonical_pairs(x, y, (1, 1))
    fitted, own = (normal_information(np.corrcoef(a, b)[0, 1]) for a, b in (pair[:2], (x[0], y[0])))
    assert fitted - own > 0.03
    assert fitted - pair.optimism == pytest.approx(own, abs=0.015)
