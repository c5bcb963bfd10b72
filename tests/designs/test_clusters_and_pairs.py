"""Designs keep the data, and a result accounts for every row that it did not use."""

import numpy as np
import pandas as pd
import pytest
from conftest import assert_level
from scipy import stats

import nntests as nt
from nntests.designs.clusters import Trades, positions, size_classes, tradable
from nntests.resampling.schemes import Blocks, Shuffle
from nntests.statistics.multiscale.extensions.clusters import ClusterScores

FEW = {"n_resamples": 19}


def says_what_it_left_out(result):
    said = repr(result).replace("rows (", "row (")
    return all(f"{rows} row ({reason})" in said for reason, rows in result.left_out.items())


def clustered(rng, sizes, first=0):
    ids = np.arange(len(sizes)).repeat(sizes)
    return rng.normal(0, 0.5, len(sizes))[ids] + rng.normal(size=len(ids)), ids + first


@pytest.mark.parametrize("statistic", ["auto", "energy", lambda x, y: y.mean() - x.mean()])
def test_one_small_cluster_costs_no_rows(rng, statistic):
    (x, first), (y, second) = clustered(rng, [50] * 30), clustered(rng, [50] * 30 + [1], 30)
    options = {"statistic": statistic, "permute": nt.Clusters((first, second)), "rng": 0}
    result = nt.two_sample_test(x, y + 0.7, **options)
    assert (result.n, result.left_out, result.pvalue, result.exact) == (3001, {}, 0.001, True)


def test_clusters_that_all_differ_in_size_use_all_rows_in_every_function(rng):
    sizes = rng.permutation(30) + 1
    (x, ids), (noise, _) = clustered(rng, sizes), clustered(rng, sizes)
    arm, options = ids % 3, {"permute": nt.Clusters(ids), "rng": 0}
    related = nt.independence_test(x, x + noise, **options)
    assert (related.n, related.left_out, related.pvalue, related.exact) == (465, {}, 0.001, False)
    assert "The test is approximate" in repr(related)
    table = nt.screen({"x": x, "y": x + noise}, **options)
    assert table[["n", "reject", "note"]].to_numpy().tolist() == [
        [465, True, "clusters of unequal size"]
    ]
    frame = pd.DataFrame({"moved": x + 2 * (arm == 2), "same": noise})
    options["permute"] = nt.Clusters(pd.Series(ids))
    arms = nt.k_sample_test(frame.groupby(arm), **options)
    assert (arms.n, arms.pairs["reject"].tolist()) == (465, [False, True, True])
    explained = nt.explain_difference(frame[arm < 2], frame[arm == 2], **options)
    assert (len(explained.rows), explained.left_out) == (465, {})
    assert explained.columns["reject"].to_dict() == {"moved": True, "same": False}
    assert explained.rows["stands_out"].any()


def test_an_effect_in_rows_that_cannot_trade_places_is_found(rng):
    (x, first), (y, second) = clustered(rng, [1] * 40), clustered(rng, [30] * 12, 40)
    y[np.arange(len(y)) % 30 > 0] += 1.5
    assert nt.two_sample_test(x, y, permute=nt.Clusters((first, second)), rng=0).pvalue < 0.01


def test_a_dependence_on_the_clusters_size_is_found(rng):
    sizes = np.tile([2, 9], 15)
    y, ids = clustered(rng, sizes)
    assert (
        nt.independence_test(sizes[ids], y + sizes[ids] / 3, permute=nt.Clusters(ids), rng=0).pvalue
        < 0.01
    )


@pytest.mark.parametrize("cut", [None, 1.7])
def test_the_level_holds_where_sizes_differ_between_the_samples(rng, cut):
    def pvalue():
        (x, first), (y, second) = clustered(rng, [1, 2] * 3), clustered(rng, [12, 15] * 12, 6)
        x, y = (x, y) if cut is None else (x > cut, y > cut)
        return nt.two_sample_test(x, y, permute=nt.Clusters((first, second)), rng=rng, **FEW).pvalue

    assert_level([pvalue() for _ in range(150)])


def test_the_level_holds_where_one_variable_follows_the_clusters_size(rng):
    def pvalue():
        sizes = rng.choice([1, 1, 2, 3, 5, 9, 14, 40], 20)
        (x, ids), (y, _) = clustered(rng, sizes), clustered(rng, sizes)
        options = {"permute": nt.Clusters(ids), "rng": rng, **FEW}
        return nt.independence_test(x + np.log(sizes)[ids], y, **options).pvalue

    assert_level([pvalue() for _ in range(100)])


def test_a_dependence_inside_clusters_that_lie_far_apart_is_found(rng):
    ids = np.arange(20).repeat(np.arange(4, 24))
    (x, noise), (u, v) = rng.normal(size=(2, len(ids))), rng.normal(0, 100, (2, 20))
    result = nt.independence_test(x + u[ids], x + noise + v[ids], permute=nt.Clusters(ids), rng=0)
    assert (result.pvalue, "within clusters" in result.strongest) == (0.001, True)


def test_few_clusters_give_no_smaller_pvalue_than_their_arrangements_allow(rng):
    (x, first), (y, second) = clustered(rng, [3, 5, 9]), clustered(rng, [4, 6, 7], 3)
    result = nt.two_sample_test(x, y + 50, permute=nt.Clusters((first, second)), rng=0)
    assert (result.enumerated, result.pvalue, result.n) == (True, 2 / 20, 34)


def test_constant_clusters_give_a_pvalue_of_one():
    same, design = np.ones((12, 2)), nt.Clusters(np.arange(8).repeat([1, 2, 4, 5] * 2))
    uneven = nt.Clusters(np.arange(7).repeat([1, 2, 9, 1, 3, 4, 4]))
    for test in (nt.two_sample_test, nt.explain_difference):
        assert [test(same, same, permute=p, rng=0).pvalue for p in (design, uneven)] == [1, 1]


@pytest.mark.parametrize("copies", [1, 3])  # Either side may be the one that moves.
def test_cluster_scores_follow_their_formula(rng, copies):
    sizes, order = np.arange(1, 11), rng.permutation(10)
    ids = np.arange(10).repeat(sizes)
    fixed, moving = stats.zscore(rng.normal(size=(2, 10)), axis=1)
    # Rows that are equal within their clusters give all clusters the same weight.
    scores = ClusterScores(np.tile(fixed[ids], (copies, 1)), moving[None, ids], ids)
    moved = stats.zscore(moving, ddof=1)[order]
    sandwich, follows = fixed**2 @ moved**2, np.corrcoef(fixed, np.log(sizes[order]))[0, 1] ** 2
    variance = sandwich + follows * max(0, fixed @ fixed - sandwich)
    assert scores(order[None])[-1, 0, 0] == pytest.approx(fixed @ moved / variance**0.5, rel=1e-4)


def test_a_drift_over_visits_that_x_and_y_share_is_no_dependence(rng):
    def pvalue():
        sizes = rng.integers(1, 12, 20)
        (x, ids), (y, _) = clustered(rng, sizes), clustered(rng, sizes)
        visit, options = positions(ids), {"permute": nt.Clusters(ids), "rng": rng, **FEW}
        return nt.independence_test(x + 0.6 * visit, y + 0.6 * visit, **options).pvalue

    assert_level([pvalue() for _ in range(80)])


@pytest.mark.parametrize("statistic", ["auto", "energy"])
def test_rows_that_are_sorted_by_value_do_not_make_large_clusters_differ(rng, statistic):
    samples = clustered(rng, [2] * 30), clustered(rng, [30] * 20, 30)
    values, ids = zip(*((np.sort(x), ids[np.argsort(x)]) for x, ids in samples), strict=True)
    result = nt.two_sample_test(*values, statistic=statistic, permute=nt.Clusters(ids), rng=0)
    assert result.pvalue > 0.05


def test_rows_trade_places_uniformly_and_only_within_their_strata(rng):
    sizes = np.array([2, 30, 3, 31, 2, 33, 3, 30, 2, 35])
    clusters, classes = np.arange(10).repeat(sizes), size_classes(sizes, None)
    rows, strata = tradable(clusters, positions(clusters), classes)
    trades = Trades(Blocks(clusters[rows], Shuffle(classes)), classes)
    moved = trades(np.array([np.arange(10), *(rng.permutation(10) for _ in range(500))]))
    assert len(rows) == 5 * 2 + 5 * 30
    assert (moved[0] == np.sort(moved, axis=1)).all()
    assert (strata[moved] == strata).all()
    assert stats.chisquare(np.unique(moved[:, 0], return_counts=True)[1], [100.2] * 5).pvalue > 0.01


@pytest.mark.parametrize("spread", [0, 100, 1e8])
def test_matched_pairs_have_nearly_wilcoxons_power(rng, spread):
    def pvalues():
        before, change = rng.normal(0, spread, 30), rng.normal(0.6, 1, 30)
        options = {"permute": nt.Within(range(30)), "n_resamples": 199, "rng": rng}
        return nt.two_sample_test(before, before + change, **options), stats.wilcoxon(change)

    ours, wilcoxon = np.mean([[r.pvalue <= 0.05 for r in pvalues()] for _ in range(80)], axis=0)
    assert ours > wilcoxon - 0.1


def test_blocks_and_paired_variables_are_aligned_too(rng):
    subjects, (u, v, w) = rng.normal(0, 1000, 40), rng.normal(size=(3, 40))
    options = {"permute": nt.Within(range(40)), "rng": 0}
    blocks = nt.k_sample_test(subjects + u, subjects + v, subjects + w + 1.2, **options)
    assert blocks.pairs["reject"].tolist() == [False, True, True]
    assert "within strata" in blocks.strongest
    ids, x = np.arange(40).repeat(2), rng.normal(size=80)
    y = subjects[ids] + x + rng.normal(size=80)
    assert (
        nt.independence_test(x + subjects[::-1][ids], y, permute=nt.Within(ids), rng=0).pvalue
        < 0.01
    )


def test_a_change_of_spread_within_pairs_is_still_found(rng):
    before, noise = rng.normal(size=(2, 60))
    result = nt.two_sample_test(before, 2 * before + noise / 4, permute=nt.Within(range(60)), rng=0)
    assert result.pvalue < 0.01


STRATA = np.r_[np.arange(36) % 4, 4, 5, np.nan, np.nan]
GAPS = {"missing values": 1, "missing id": 2}


@pytest.mark.parametrize(
    ("options", "left_out"),
    [
        ({}, {"missing values": 1}),
        ({"permute": nt.Within(STRATA)}, GAPS | {"alone in a stratum": 2}),
        ({"permute": nt.Clusters(STRATA)}, GAPS),
        ({"permute": nt.Serial(7)}, {"missing values": 1}),
        ({"given": STRATA}, {"missing values": 3, "alone in a stratum": 2}),
        ({"given": np.sin(range(40))}, {"missing values": 1}),
        ({"given": np.sin(range(40)), "permute": nt.Clusters(STRATA)}, GAPS),
        (
            {"given": np.sin(range(40)), "permute": nt.Within(STRATA)},
            GAPS | {"alone in a stratum": 2},
        ),
    ],
)
def test_an_independence_test_accounts_for_every_row(rng, options, left_out):
    x, y = rng.normal(size=(2, 40))
    x[0] = np.nan
    result = nt.independence_test(x, y, nan_policy="omit", **options, **FEW)
    assert (result.left_out, result.n) == (left_out, 40 - sum(left_out.values()))
    assert f"{result.n} rows" in repr(result)
    assert says_what_it_left_out(result)
    assert "(missing values)" in result._repr_html_()


@pytest.mark.parametrize("test", [nt.two_sample_test, nt.k_sample_test, nt.explain_difference])
def test_unmatched_rows_of_samples_are_counted(rng, test):
    x, y = rng.normal(size=(2, 20))
    y[0] = np.nan
    ids = np.arange(20), np.r_[np.arange(18), 50, 50]
    result = test(x, y, permute=nt.Within(ids), nan_policy="omit", rng=0)
    expected = {
        "missing values": 1,
        "alone in a stratum": 3,
        "in a stratum with no other sample": 2,
    }
    if test is nt.explain_difference:  # A blank costs only its own column the row, and its match.
        assert result.columns["n"].tolist() == [40 - sum(expected.values())]
        expected = {"alone in a stratum": 2, "in a stratum with no other sample": 2}
    assert result.left_out == expected
    assert says_what_it_left_out(result)


@pytest.mark.parametrize("distribution", [stats.norm, stats.norm(0, 1)])
def test_a_test_of_fit_counts_missing_values(rng, distribution):
    x = np.append(rng.normal(size=20), np.nan)
    result = nt.goodness_of_fit_test(x, distribution, nan_policy="omit", **FEW)
    assert (result.n, result.left_out) == (20, {"missing values": 1})


def test_blocks_of_a_set_length_keep_the_rows_that_are_left_over(rng):
    result = nt.two_sample_test(*rng.normal(size=(2, 203)).cumsum(axis=1), permute=nt.Serial(20))
    assert (result.n, result.left_out) == (406, {})


def test_a_statistic_that_needs_equal_clusters_says_what_it_cut(rng):
    (x, ids), (y, _) = clustered(rng, range(10, 16)), clustered(rng, range(10, 16))
    result = nt.independence_test(x, y, statistic="dcov", permute=nt.Clusters(ids))
    ((reason, rows),) = result.left_out.items()
    assert (result.n, rows, result.exact, "default statistic" in reason) == (60, 15, True, True)


def test_rows_without_a_group_or_a_value_are_counted_in_analyses(rng):
    frame = pd.DataFrame({"x": rng.normal(size=40), "y": rng.normal(size=40), "arm": STRATA % 2})
    assert nt.k_sample_test(frame.groupby("arm"), **FEW).left_out == {"missing group": 2}
    notes = nt.screen(frame, rng=0).set_index(["x", "y"])["note"]
    assert (notes["x", "y"], notes["x", "arm"]) == ("", "left out 2 rows (missing values)")


def test_a_result_that_used_every_row_says_nothing_of_it(rng):
    assert "leaves out" not in repr(nt.two_sample_test(*rng.normal(size=(2, 20)), **FEW))
