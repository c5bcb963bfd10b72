import naive
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import nntests as nt

N = 10_000
NORMAL = stats.norm.entropy()
INFORMATION = -np.log(0.8)


def correlated(rng, n=N, d=1):
    x, noise = rng.normal(size=(2, n, d))
    return x, 0.6 * x + 0.8 * noise


@pytest.mark.parametrize(
    ("k", "neighbours"), [(1, 1), (7, 7), ("sqrt", 12), ("half", 75), (0.2, 30)]
)
def test_unscaled_estimates_are_the_papers_formulas(rng, k, neighbours):
    (x, y), z, other = correlated(rng, 150, 2), rng.normal(size=(150, 1)), rng.normal(size=(190, 2))
    options = {"k": k, "scale": False}
    found = [
        nt.kl_divergence(x, other, **options),
        nt.entropy(x, **options),
        nt.mutual_information(x, y, **options),
        nt.mutual_information(x, y, given=z, **options),
        nt.mutual_information(x, z, estimator="density", **options),
    ]
    expected = [
        naive.kl(x, other, neighbours),
        naive.entropy(x, neighbours),
        naive.ksg(x, y, neighbours),
        naive.ksg(x, y, neighbours, z),
        naive.density_mi(x, z, neighbours),
    ]
    assert found == pytest.approx(expected, abs=1e-12)
    assert all(type(value) is float for value in found)


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize(("decimals", "tolerance"), [(15, 0.03), (1, 0.05)])
def test_estimates_are_near_closed_forms(rng, d, decimals, tolerance):
    x, y = np.round(correlated(rng, d=d), decimals)
    shifted = np.round(rng.normal(0.5, 1, (N, d)), decimals)
    assert nt.entropy(x) == pytest.approx(d * NORMAL, abs=tolerance)
    assert nt.kl_divergence(x, shifted) == pytest.approx(d / 8, abs=tolerance)
    assert nt.mutual_information(x, y) == pytest.approx(d * INFORMATION, abs=tolerance)
    conditional = nt.entropy(y[:, 0], given=x[:, 0])
    assert conditional == pytest.approx(NORMAL - INFORMATION, abs=tolerance)


@pytest.mark.parametrize("estimator", ["ksg", "density"])
def test_conditioning_removes_a_confounder(rng, estimator):
    (x, y), z = correlated(rng), rng.normal(size=(N, 1))
    found = nt.mutual_information(x + z, y + z, given=z, estimator=estimator)
    assert found == pytest.approx(INFORMATION, abs=0.04)


@pytest.mark.parametrize("decimals", [15, 2])
@pytest.mark.parametrize("copies", ["twice", "ten times", "bootstrap"])
def test_repeated_rows_do_not_inflate_estimates(rng, copies, decimals):
    x, y = np.round(correlated(rng, 5000), decimals)
    times = {"twice": 2, "ten times": 10, "bootstrap": rng.poisson(1, 5000)}[copies]
    x, y = np.repeat(x, times, axis=0), np.repeat(y, times, axis=0)
    assert nt.mutual_information(x, y) == pytest.approx(INFORMATION, abs=0.06)
    assert nt.entropy(np.c_[x, y]) == pytest.approx(2 * NORMAL - INFORMATION, abs=0.1)
    assert nt.kl_divergence(np.c_[x, y], np.hstack(correlated(rng))) == pytest.approx(0, abs=0.07)


def test_zero_inflated_counts_give_their_shannon_values(rng):
    active = rng.random(N) < 0.4
    x, y = active * (1 + rng.poisson(20, (2, N)))
    gate = stats.bernoulli(0.4).entropy()
    assert nt.entropy(x) == pytest.approx(gate + 0.4 * stats.poisson(20).entropy(), abs=0.03)
    assert nt.mutual_information(x, y) == pytest.approx(gate, abs=0.03)
    assert nt.mutual_information(x, rng.permutation(y)) == pytest.approx(0, abs=0.03)
    assert nt.kl_divergence(x[: N // 2], y[N // 2 :]) == pytest.approx(0, abs=0.03)


def test_a_point_mass_keeps_its_share(rng):
    x, y = (rng.random(N) < 0.5) * rng.exponential(size=(2, N))
    assert nt.mutual_information(x, y) == pytest.approx(np.log(2), abs=0.03)


def test_categories_give_the_discrete_formulas():
    x, y = list("aabbccdd") * 10, list("uuuuvvvv") * 10
    assert nt.entropy(x) == pytest.approx(np.log(4))
    assert nt.entropy(x, given=y) == pytest.approx(np.log(2))
    assert nt.mutual_information(x, y) == pytest.approx(np.log(2))
    assert nt.mutual_information(x, y, given=y) == pytest.approx(0)
    assert nt.kl_divergence(list("ab") * 6, list("abbb") * 5) == pytest.approx(np.log(4 / 3) / 2)


@pytest.mark.parametrize("estimator", ["ksg", "density"])
def test_mixed_variables_are_near_the_truth(rng, estimator):
    group = rng.integers(0, 3, N)
    labels, (x, y) = np.array(list("abc"))[group], correlated(rng)
    apart = 100 * group[:, None]
    found = [
        nt.mutual_information(labels, x + apart, estimator=estimator),
        nt.mutual_information(labels, x, estimator=estimator),
        nt.mutual_information(x + apart, y + apart, given=labels, estimator=estimator),
        nt.entropy(pd.DataFrame({"label": labels, "x": x[:, 0]})),
    ]
    assert found == pytest.approx([np.log(3), 0, INFORMATION, np.log(3) + NORMAL], abs=0.03)


def test_sparse_tables_do_not_invent_information(rng):
    x, y = (pd.Categorical(codes) for codes in rng.integers(0, 60, (2, 1000)))
    assert nt.mutual_information(x, y) == pytest.approx(0, abs=0.06)
    assert nt.mutual_information([f"id{i}" for i in range(1000)], y) == pytest.approx(0, abs=0.06)
    assert nt.mutual_information(*(rng.random((2, 1000, 20)) < 0.1)) == pytest.approx(0, abs=0.1)


def test_estimates_on_ties_ignore_row_and_argument_order(rng):
    (x, y), order = np.round(correlated(rng, 800), 1), rng.permutation(800)
    assert nt.mutual_information(x, y) == pytest.approx(nt.mutual_information(y[order], x[order]))
    assert nt.kl_divergence(x, y) == pytest.approx(nt.kl_divergence(x[order], y[::-1]))


def test_entropy_follows_the_units(rng):
    x = rng.normal(size=(500, 2))
    assert nt.entropy(x * [1e-9, 1e3]) == pytest.approx(nt.entropy(x) + np.log(1e-6))


@pytest.mark.parametrize(("d", "decimals"), [(1, 15), (3, 15), (1, 3), (2, 1), (1, 0)])
def test_divergence_is_right_on_samples_that_share_rows(rng, d, decimals):
    x = rng.normal(size=(6000, d)).round(decimals)
    upper = x[x[:, 0] > -0.84]
    assert nt.kl_divergence(x, x[::-1]) == pytest.approx(0, abs=1e-12)
    assert nt.kl_divergence(upper, x) == pytest.approx(np.log(len(x) / len(upper)), abs=0.04)
    for first, second in ((x[:4000], x[2000:]), (x[:2000], x), (x, x[:3000])):
        assert nt.kl_divergence(first, second) == pytest.approx(0, abs=0.04)


def test_a_random_subset_of_a_table_with_related_columns_is_like_the_whole(rng):
    table = pd.DataFrame(rng.normal(size=(3000, 2)) @ rng.normal(size=(2, 8))).add_prefix("x")
    table["label"] = rng.choice(list("abc"), 3000)
    assert nt.kl_divergence(table[:600], table) == pytest.approx(0, abs=0.06)


def test_rows_that_match_by_rounding_are_not_taken_for_shared_ones(rng):
    draws = rng.normal(size=(10, 3300)).round(2)
    assert np.mean([nt.kl_divergence(x[:300], x[300:]) for x in draws]) == pytest.approx(
        0, abs=0.04
    )


@pytest.mark.parametrize("save", [np.float32, lambda x: x.round(6), lambda x: x.round(3)])
def test_a_copy_with_fewer_digits_still_shares_its_rows(rng, save):
    x = rng.normal(size=(3000, 2))
    assert nt.kl_divergence(save(x), x) == pytest.approx(0, abs=0.01)
    assert nt.kl_divergence(x[x[:, 0] > -0.84], save(x)) == pytest.approx(0.22, abs=0.04)
