"""A variable that is the same in every cluster is tested within them."""

import numpy as np
import pytest
from conftest import assert_level
from scipy import signal

import nntests as nt

PEOPLE, VISITS = 20, 8
PERSON, VISIT = np.divmod(np.arange(PEOPLE * VISITS), VISITS)


def outcome(rng):
    """People lie far apart, and each one's rows follow each other."""
    noise = signal.lfilter([1], [1, -0.9], rng.normal(size=(PEOPLE, 50)))[:, -VISITS:]
    return (noise + rng.normal(0, 20, (PEOPLE, 1))).ravel()


SCHEDULES = {
    "the same": lambda rng: (np.arange(len(VISIT)), VISIT),
    "shuffled rows": lambda rng: (rng.permutation(len(VISIT)), VISIT),
    "missed visits": lambda rng: (np.flatnonzero(rng.random(len(VISIT)) < 0.8), VISIT),
    "inexact times": lambda rng: (np.arange(len(VISIT)), VISIT + rng.normal(0, 0.2, len(VISIT))),
    "two treatments": lambda rng: (np.arange(len(VISIT)), 8 * ((VISIT < 4) ^ (PERSON % 2))),
}


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_an_effect_of_the_visit_is_found_and_only_where_there_is_one(rng, schedule):
    def pvalue(effect):
        rows, x = SCHEDULES[schedule](rng)
        y = outcome(rng) + effect * x
        result = nt.independence_test(y[rows], x[rows], permute=nt.Clusters(PERSON[rows]))
        assert (result.n, "within" in result.reason) == (len(rows), True)
        return result.pvalue

    assert pvalue(1) < 0.001
    assert_level([pvalue(0) for _ in range(60)])


@pytest.mark.parametrize("options", [{"statistic": "dcov"}, {"alternative": "greater"}])
def test_other_statistics_and_one_side_find_it_too(rng, options):
    y = rng.normal(size=len(VISIT)) + VISIT
    result = nt.independence_test(VISIT, y, permute=nt.Clusters(PERSON), rng=0, **options)
    assert result.pvalue <= 0.001


def test_a_column_beside_the_visit_is_still_compared_between_clusters(rng):
    trait = rng.normal(size=PEOPLE)[PERSON]
    x, y = np.c_[VISIT, trait], trait + rng.normal(0, 0.2, len(trait))
    assert nt.independence_test(x, y, permute=nt.Clusters(PERSON), rng=0).pvalue < 0.01


def test_a_treatment_of_whole_clusters_is_found_in_an_outcome_that_follows_the_visit(rng):
    treated = PERSON % 2
    height = VISIT + 0.1 * treated + rng.normal(0, 0.02, len(VISIT))
    assert nt.independence_test(treated, height, permute=nt.Clusters(PERSON), rng=0).pvalue < 0.01


def test_strata_say_so_where_they_leave_nothing_to_test(rng):
    trait = rng.normal(size=PEOPLE)[PERSON]
    result = nt.independence_test(trait, outcome(rng), permute=nt.Within(PERSON), rng=0)
    assert "constant within each stratum" in result.reason
