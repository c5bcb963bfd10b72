"""Conditional tests of categories with many levels, and of rare events."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import nntests as nt
from nntests.conditioning import residuals
from nntests.conditioning.learning.bias import approximation_bias
from nntests.conditioning.learning.covariates import Covariates
from nntests.conditioning.learning.selection import fit
from nntests.conditioning.levels import level_effect
from nntests.inputs.variables import paired


def in_levels(values, count):
    return pd.Categorical((stats.norm.cdf(stats.zscore(values)) * count).astype(int))


def covariates(z):
    return Covariates(paired("raise", given=z)[0])


@pytest.mark.parametrize("swapped", [False, True])
def test_many_levels_share_a_few_searches(rng, monkeypatch, swapped):
    (z, u, v), searches = rng.normal(size=(3, 1500)), []
    monkeypatch.setattr(residuals, "fit", lambda *a, **k: searches.append(1) or fit(*a, **k))
    pair = in_levels(z + u, 60), z + v > 0
    nt.independence_test(*pair[:: -1 if swapped else 1], given=z)
    assert len(searches) <= 11


def test_the_shared_functions_fit_each_level(rng):
    z, u = rng.normal(size=(2, 4000))
    edges = np.linspace(-1.2, 1.2, 19)
    levels = 1.0 * (np.searchsorted(edges, np.sin(2 * z) + u / 4) == np.arange(20)[:, None])
    below = stats.norm.cdf(4 * (edges[:, None] - np.sin(2 * z)))
    errors = levels - np.diff(below, axis=0, prepend=0, append=1)
    fits = residuals.adjust_block(levels, covariates(z), 2, None)
    missed = np.array([found.plain for found in fits]) - errors / levels.std(axis=1, keepdims=True)
    assert missed.var(axis=1).max() < 0.04


def test_the_level_effect_is_the_standardised_sum_over_pairs_in_a_level(rng):
    codes = np.unique(rng.integers(30, size=80), return_inverse=True)[1]
    values = rng.normal(size=80) + 2 * rng.normal(size=30)[codes]
    weights = (codes == codes[:, None]) * (1 - np.eye(80)) / np.bincount(codes)[codes]
    terms = weights * np.outer(values, values)
    score, plain = level_effect(codes, values, 0, np.ones(80))
    assert score == pytest.approx(terms.sum() / np.sqrt(2 * np.sum(terms**2)))
    assert level_effect(codes, values, 0.1, np.ones(80))[1] > plain


def test_levels_without_an_indicator_still_count(rng):
    (z, noise), codes = rng.normal(size=(2, 3000)), rng.integers(1000, size=3000)
    effects = 0.6 * rng.normal(size=1000) * (np.bincount(codes, minlength=1000) <= 5)
    x, y = pd.Categorical(codes), z + effects[codes] + noise
    forward, backward = nt.independence_test(x, y, given=z), nt.independence_test(y, x, given=z)
    assert forward.pvalue == backward.pvalue < 1e-4
    assert (forward.strongest, backward.strongest) == ("y by levels of x", "x by levels of y")


def test_levels_that_follow_the_confounder_are_not_taken_for_a_link(rng):
    def pvalue():
        z, u, v = rng.normal(size=(3, 600))
        return nt.independence_test(in_levels(z + u / 3, 150), np.sin(2 * z) + v, given=z).pvalue

    assert sum(pvalue() <= 0.05 for _ in range(12)) <= 2


def test_rows_of_one_cluster_do_not_make_their_level_look_special(rng):
    people = np.arange(1200) // 4
    z, y = rng.normal(size=1200), rng.normal(size=300)[people] + rng.normal(size=1200) / 4
    result = nt.independence_test(pd.Categorical(people), y, given=z, permute=nt.Clusters(people))
    assert result.pvalue > 0.01


def test_an_event_beyond_a_plane_is_determined_by_the_confounders(rng):
    z = rng.normal(size=(3000, 3))
    result = nt.independence_test(z.sum(axis=1) > 4, z.sum(axis=1) + rng.normal(size=3000), given=z)
    assert (result.pvalue, result.explained["x"]) == (1, 1)


def test_a_steep_rise_in_a_chance_takes_few_functions(rng):
    z = rng.normal(size=(5000, 3))
    scores, given = 3 * z.sum(axis=1) - 10, covariates(z)
    events = 1.0 * (scores > rng.logistic(size=5000))
    found = fit(given, given.linear, events)
    assert found.added <= 10
    assert np.corrcoef(found.residuals, events - stats.logistic.cdf(scores))[0, 1] > 0.97


def test_a_fit_that_runs_out_of_events_stops_and_is_in_doubt(rng):
    z = rng.normal(size=(3000, 3))
    given, events = covariates(z), 1.0 * (z[:, 0] * z[:, 1] + z[:, 2] > 3)
    found = fit(given, given.linear, events, size=60)
    assert found.basis.rank - given.linear.rank <= max(64, events.sum())
    assert approximation_bias(found) > 0.2
