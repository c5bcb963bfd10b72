import numpy as np
import pytest
from scipy import stats

import nntests as nt


@pytest.mark.parametrize(
    "normal",
    [
        stats.norm,
        stats.norm(0, 1),
        stats.norm.rvs,
        stats.Normal(),
        lambda size, rng: rng.normal(size=size),
        lambda n, generator: generator.normal(size=n),
        lambda rng, n: rng.normal(size=n),
        lambda size: np.random.default_rng(1).normal(size=size),
        np.random.default_rng(1).normal,
    ],
)
def test_every_way_to_give_a_distribution_works(rng, normal):
    x = rng.normal(size=60)
    assert nt.goodness_of_fit_test(x, normal, n_resamples=199, rng=0).pvalue > 0.02
    assert nt.goodness_of_fit_test(2 * x, normal, n_resamples=199, rng=0).pvalue == 0.005


def test_a_wrong_correlation_is_found(rng):
    model = stats.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]])
    assert nt.goodness_of_fit_test(rng.normal(size=(60, 2)), model, rng=0).pvalue < 0.01


def test_level_holds_for_counts_drawn_with_the_tests_own_seed():
    model = stats.poisson(2)
    pvalues = [
        nt.goodness_of_fit_test(x, model, n_resamples=19, rng=seed).pvalue
        for seed in range(60)
        for x in [model.rvs(30, random_state=np.random.default_rng(seed))]
    ]
    assert 0.4 < np.mean(pvalues) < 0.65


@pytest.mark.parametrize(
    ("distribution", "message"),
    [
        ("norm", "must be a SciPy distribution"),
        (lambda size: np.zeros(5), "gave 5 rows"),
        (stats.multivariate_normal([0, 0]), "x has 1 columns but distribution has 2"),
    ],
)
def test_a_wrong_distribution_argument_is_named(distribution, message):
    with pytest.raises((TypeError, ValueError), match=message):
        nt.goodness_of_fit_test([1.0, 2.0, 3.0], distribution)
