"""k samples, screens and explanations."""

import numpy as np
import pandas as pd
import pytest
from conftest import assert_level

import nntests as nt


@pytest.mark.parametrize("statistic", ["auto", "kl", "energy"])
def test_k_samples_say_which_pairs_differ(rng, statistic):
    a, b, c = rng.normal(size=(3, 60, 2))
    result = nt.k_sample_test({"a": a, "b": b, "c": c + 1.2}, statistic=statistic, rng=0)
    assert result.pvalue < 0.01
    rejected = result.pairs[result.pairs["reject"]]
    assert rejected[["x", "y"]].to_numpy().tolist() == [["a", "c"], ["b", "c"]]


def test_k_samples_hold_the_family_wise_error(rng):
    def closest_call():
        *equal, other = rng.normal(size=(4, 15))
        pairs = nt.k_sample_test(*equal, other + 3, n_resamples=99, rng=rng, n_jobs=1).pairs
        return pairs.loc[pairs["y"] < 3, "adjusted_pvalue"].min()

    assert_level([closest_call() for _ in range(60)])


def test_a_groupby_does_not_compare_its_own_key(rng):
    table = pd.DataFrame({"group": rng.choice(list("abc"), 90), "value": rng.normal(size=90)})
    assert nt.k_sample_test(table.groupby("group"), rng=0).pvalue > 0.05


@pytest.fixture
def table(rng):
    z, u, v, noise = rng.normal(size=(4, 200))
    return pd.DataFrame(
        {"z": z, "u": z + u / 2, "kind": np.where(z + v / 2 > 0, "a", "b"), "noise": noise}
    )


def found(result):
    return {frozenset(pair) for pair in result.loc[result["reject"], ["x", "y"]].to_numpy()}


def test_a_screen_finds_the_related_pairs_of_mixed_columns(table):
    result = nt.screen(table, rng=0)
    assert found(result) == set(map(frozenset, [("z", "u"), ("z", "kind"), ("u", "kind")]))
    assert result["mutual_information"][0] == pytest.approx(
        nt.mutual_information(table.z, table.u, k=4)
    )
    pd.testing.assert_frame_equal(result, nt.screen(table, rng=0, n_jobs=1))


def test_a_screen_tests_each_pair_with_the_statistic_that_it_is_given(table):
    (row,) = nt.screen(table[["z", "u"]], statistic="dcov", rng=0).itertuples()
    expected = nt.independence_test(table.z, table.u, statistic="dcov").statistic
    assert row.statistic == pytest.approx(expected)


def test_a_screen_can_hold_confounders_fixed_and_take_a_target(table):
    assert found(nt.screen(table, target="kind", rng=0)) == {
        frozenset([name, "kind"]) for name in "zu"
    }
    given = nt.screen(table, given="z", rng=0)
    assert (len(given), found(given), given["approximate"].all()) == (3, set(), True)


def test_a_screen_drops_missing_values_by_pair_and_reports_bad_columns(table):
    table.loc[:9, "u"] = np.nan
    table = table.assign(empty=np.nan, name=[f"id{i}" for i in range(200)], same=1, wild=np.inf)
    result = nt.screen(table, target="z", rng=0).set_index("x")
    assert result.loc[["u", "kind"], "n"].tolist() == [190, 200]
    assert result.loc[["u", "kind"], "reject"].all()
    assert (result.loc[["empty", "name", "same", "wild"], "note"] != "").all()


def test_the_smallest_pvalue_does_not_hide_one_discovery_among_many(rng):
    values = rng.normal(size=(60, 30))
    values[:, 1] += 3 * values[:, 0]
    result = nt.screen(values, correction="bonferroni", rng=0)
    assert found(result) == {frozenset([0, 1])}
    assert result["pvalue"].min() > 0


@pytest.mark.parametrize("decimals", [9, 0])
def test_pvalues_from_a_shared_null_hold_their_level(rng, decimals):
    values = rng.exponential(size=(50, 24)).round(decimals)
    assert_level(nt.screen(values, correction=None, rng=0)["pvalue"])


def correlated(rng, n=200):
    values = rng.normal(size=(n, 1)) + 0.7 * rng.normal(size=(n, 5))
    return pd.DataFrame(values, columns=list("abcde"))


def test_a_bad_join_is_traced_to_its_column(rng):
    x, y = correlated(rng), correlated(rng)
    y["c"] = rng.permutation(y["c"])
    result = nt.explain_difference(x, y, rng=0)
    assert result.pvalue < 0.01
    assert (result.columns.index[0], result.columns["differs"].iloc[0]) == ("c", "jointly")


def test_a_shifted_column_is_not_blamed_on_its_partners(rng):
    x, y = correlated(rng), correlated(rng)
    columns = nt.explain_difference(x, y.assign(d=y.d + 1)[list("edcba")], rng=0).columns
    assert columns.loc[columns["reject"], "differs"].to_dict() == {"d": "alone"}


def test_the_rows_of_a_new_cluster_stand_out(rng):
    x, y = rng.normal(size=(2, 400, 2))
    y[:40] = 2.5 + 0.2 * y[:40]
    rows = nt.explain_difference(x, pd.DataFrame(y).sample(frac=1, random_state=0), rng=0).rows
    in_cluster = (rows["sample"] == "y") & (rows["row"] < 40)
    assert rows["stands_out"][in_cluster].mean() > 0.8
    assert rows["stands_out"][~in_cluster].mean() < 0.1


def test_equal_samples_need_no_explanation(rng):
    runs = [
        nt.explain_difference(*rng.normal(size=(2, 30, 2)), correction="bonferroni", rng=rng)
        for _ in range(40)
    ]
    assert_level([run.pvalue for run in runs])
    assert_level([run.columns["adjusted_pvalue"].min() for run in runs])
