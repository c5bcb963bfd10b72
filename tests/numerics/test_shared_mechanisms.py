"""The fits and transforms that several layers share, against plainly written references."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from nntests.conditioning.learning.axes import CurveAxis
from nntests.inputs.points import edge_before_gap, tame_reach, usual_distance
from nntests.inputs.ties import is_heavily_tied, largest_tie
from nntests.numerics.features import normal_scores, polynomials, rank_polynomials, standardised
from nntests.numerics.logistic import log_likelihood, logistic_fit
from nntests.numerics.outliers import clipped_residuals, clipped_scores, winsorised
from nntests.numerics.whitening import Whitening, orthonormal, whitened


def labelled(rng, size=300):
    functions = rng.normal(size=(3, size))
    return functions, rng.random(size) < special.expit(0.5 + functions[0] - 2 * functions[1])


@pytest.mark.parametrize("ridge", [0, 0.5, 20])
def test_logistic_fit_maximises_the_penalised_likelihood(rng, ridge):
    functions, outcome = labelled(rng)

    def loss(coefficients):
        chances = special.expit(coefficients[0] + coefficients[1:] @ functions)
        penalty = ridge / 2 * np.sum(coefficients[1:] ** 2)
        return penalty - stats.bernoulli.logpmf(outcome, chances).sum()

    best, fit = optimize.minimize(loss, np.zeros(4)), logistic_fit(functions, outcome, ridge)
    assert fit.coefficients == pytest.approx(best.x, abs=1e-3)
    penalty = ridge / 2 * np.sum(fit.coefficients[1:] ** 2)
    assert log_likelihood(fit.log_odds, outcome) - penalty == pytest.approx(-best.fun)
    assert not fit.separated


def test_left_out_log_odds_are_near_those_of_a_fit_without_the_row(rng):
    functions, outcome = labelled(rng, 100)
    fit, refitted = logistic_fit(functions, outcome, 2), []
    for row in range(100):
        without = logistic_fit(np.delete(functions, row, 1), np.delete(outcome, row), 2)
        refitted.append(without.coefficients @ np.append(1, functions[:, row]))
    error = np.abs(fit.left_out_log_odds(outcome) - refitted).mean()
    assert error < 0.05 * np.abs(fit.log_odds - refitted).mean()


def test_classes_that_a_plane_parts_are_separated_unless_there_is_a_ridge(rng):
    functions = rng.normal(size=(2, 200))
    outcome = functions.sum(axis=0) > 0.3
    assert logistic_fit(functions, outcome, 0).separated
    assert not logistic_fit(functions, outcome, 1).separated


def test_whitening_gives_the_leading_singular_vectors(rng):
    functions = rng.normal(size=(5, 3)) @ rng.normal(size=(3, 50))
    _, sizes, vectors = np.linalg.svd(functions)
    whitening = Whitening.of(functions @ functions.T, 1e-9)
    assert whitening.variances == pytest.approx(sizes[:3] ** 2)
    assert np.allclose(np.abs(whitening.matrix() @ functions), np.abs(vectors[:3]))
    assert Whitening.of(functions @ functions.T, 1e-9, 2).variances == pytest.approx(sizes[:2] ** 2)


def test_orthonormal_vectors_project_as_least_squares_does_in_any_units(rng):
    plain, target = rng.normal(size=(3, 60)), rng.normal(size=60)
    functions = np.vstack([plain * [[1e-8], [1], [1e8]], plain.sum(axis=0), np.full(60, 7.0)])
    design = np.c_[np.ones(60), plain.T]
    vectors = orthonormal(functions)
    fitted = target.mean() + vectors @ target @ vectors
    assert np.allclose(fitted, design @ np.linalg.lstsq(design, target)[0])
    assert np.allclose(np.cov(whitened(functions), bias=True), np.eye(3))


def orthonormal_powers(values, degree):
    q, r = np.linalg.qr(np.vander(values, degree + 1, increasing=True))
    return (q * np.sign(np.diag(r))).T[1:] * np.sqrt(len(values))


def test_polynomials_are_the_orthonormalised_powers(rng):
    values = standardised(rng.exponential(size=200))
    assert np.allclose(polynomials(values, 6), orthonormal_powers(values, 6))


@pytest.mark.parametrize("levels", [1, 2, 5])
def test_a_column_has_one_polynomial_fewer_than_its_levels(levels):
    assert len(polynomials(standardised((np.arange(60.0) % levels) ** 3), 8)) == levels - 1


def test_tests_and_regressions_use_the_same_rank_polynomials(rng):
    column = rng.normal(size=300).round(1)
    scores = stats.norm.ppf((stats.rankdata(column) - 0.5) / 300)
    expected = orthonormal_powers(-np.cos(np.pi * stats.norm.cdf(scores / 1.5)), 8)
    assert np.allclose(rank_polynomials(normal_scores(column[None]), 8)[:, 0], expected, atol=1e-5)
    axis = CurveAxis.of_ranks(column)
    for degree in (1, 3, 8, 2):
        assert np.allclose(axis.curves(degree), expected[:degree])


def test_a_column_is_heavily_tied_if_it_is_discrete_or_a_tenth_of_it_is_one_value():
    rows = np.arange(200.0)
    assert largest_tie(rows.clip(min=20)) == 21 / 200
    assert is_heavily_tied(rows.clip(min=20))
    assert not is_heavily_tied(rows.clip(min=19))
    assert is_heavily_tied(rows % 12)
    assert not is_heavily_tied(rows % 13)


def test_wild_values_lie_beyond_the_first_wide_gap():
    assert edge_before_gap([0, 1, 2, 7, 100], 3) == 2
    assert edge_before_gap([0, 1, 3, 9], 3) is None
    assert tame_reach(np.append(np.linspace(-2, 2, 99), 50)) == 6


def test_winsorising_draws_in_only_wild_values(rng):
    column = rng.normal(size=101)
    assert np.allclose(winsorised(column), stats.zscore(column))
    column[0] = 1e9
    centred = column - np.median(column)
    usual = np.quantile(np.abs(centred), 0.9, method="lower")
    assert usual_distance(np.sort(centred)) == usual
    assert np.allclose(winsorised(column), stats.zscore(np.minimum(centred, 6 * usual)))


def test_scores_and_residuals_are_clipped_at_their_limits(rng):
    values = rng.standard_cauchy(size=(2, 101))
    assert np.allclose(clipped_scores(values, 3), np.clip(stats.zscore(values, axis=1), -3, 3))
    limit = 2 * np.sort(np.abs(values[0]))[80]
    assert np.allclose(clipped_residuals(values[0], 2, 0.8), np.clip(values[0], -limit, limit))
