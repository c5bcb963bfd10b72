"""The forms of `KL` and `MI` whose time is linear in the rows."""

import json

import naive
import numpy as np
import pytest
from conftest import unscaled_pair, unscaled_samples
from scipy.special import digamma

import nntests as nt
from nntests.statistics.approximate import anchors, blocks, option

N = 3000
INDEPENDENT = {"permute": nt.Independent(), "n_resamples": 19, "rng": 0}


@pytest.fixture
def small(monkeypatch):
    """A hundred rows are then approximated as thousands would be."""
    monkeypatch.setattr(option, "FEWEST_ROWS", 0)
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 30)
    monkeypatch.setattr(anchors, "_FEWEST_FUNCTIONS", 4)
    monkeypatch.setattr(anchors, "_ANCHORS_PER_FUNCTION", 5)
    monkeypatch.setattr(anchors, "_FEWEST_REFERENCES", 60)


def shuffles(rng, n, count):
    return np.array([np.arange(n), *(rng.permutation(n) for _ in range(count))], dtype=np.int32)


def both_forms(statistic, data, batch):
    return [statistic(approximate=a).prepare(data).evaluate(batch) for a in (False, True)]


@pytest.mark.parametrize("columns", [1, 2, 8])
def test_mi_is_the_mean_over_random_blocks(rng, small, columns):
    x, y, batch = rng.normal(size=(100, 2)), rng.normal(size=(100, columns)), shuffles(rng, 100, 3)
    data = unscaled_pair(x, y)
    parts = np.split(option.lots(data.tie_seed).permutation(100), [33, 66])
    expected = np.array(
        [
            sum(len(p) * naive.density_mi(x[p], y[order[p]], len(p) // 2) for p in parts) / 100
            for order in batch
        ]
    )
    found = nt.MI(approximate=True).prepare(data).evaluate(batch)[:, 0]
    # The constant is that of all rows, and not of a block.
    of_blocks = sum(len(p) * (digamma(len(p)) - digamma(len(p) // 2)) for p in parts) / 100
    np.testing.assert_allclose(found, expected - of_blocks + digamma(100) - digamma(50), atol=1e-5)


@pytest.mark.parametrize(("first", "columns"), [(1500, 1), (1500, 4), (300, 2)])
def test_kl_follows_the_full_statistic(rng, first, columns):
    rows = rng.normal(size=(N, columns))
    rows[:first] = 1.2 * rows[:first] + 0.3
    data = unscaled_samples(rows[:first], rows[first:])
    full, fast = both_forms(nt.KL, data, shuffles(rng, N, 40))
    np.testing.assert_allclose(fast[0], full[0], rtol=0.1, atol=0.02)
    assert all(np.corrcoef(a, b)[0, 1] > 0.8 for a, b in zip(full[1:].T, fast[1:].T, strict=True))


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("columns", [1, 2])
def test_mi_with_categories_follows_the_full_statistic(rng, swapped, columns):
    labels = rng.choice(list("abc"), (N, columns), p=[0.7, 0.2, 0.1])
    x = rng.normal(size=(N, 2)) * np.where(labels[:, :1] == "a", 1, 2)
    data = unscaled_pair(labels, x) if swapped else unscaled_pair(x, labels)
    full, fast = (values[:, 0] for values in both_forms(nt.MI, data, shuffles(rng, N, 25)))
    assert fast[0] - fast[1:].mean() == pytest.approx(full[0] - full[1:].mean(), rel=0.15)
    assert fast[0] == pytest.approx(full[0], abs=0.05)
    assert np.corrcoef(full[1:], fast[1:])[0, 1] > 0.8


def on_circle(angles):
    return np.c_[np.cos(angles), np.sin(angles)]


def test_mi_on_a_circle_finds_what_blocks_alone_would_miss(rng):
    angles = rng.uniform(0, 2 * np.pi, 2 * N)
    x = 0.1 * np.cos(angles) + rng.normal(size=2 * N)
    options = INDEPENDENT | {"n_resamples": 99, "statistic": nt.MI(approximate=True)}
    result = nt.independence_test(x, on_circle(angles), **options)
    assert result.approximated
    assert result.pvalue == 0.01
    assert result.components.loc[f"k={N}", "pvalue"] > 0.05


def test_directions_under_the_cosine_metric_count_as_a_sphere(rng):
    x, y = rng.normal(size=(2, N, 3))
    options = INDEPENDENT | {"statistic": nt.MI(approximate=True), "metric": "cosine"}
    result = nt.independence_test(x, y + 0.15 * x, **options)
    assert result.components.loc["smooth functions", "pvalue"] == result.pvalue == 0.05


def test_mi_of_ordinary_columns_stays_one_value(rng):
    data = unscaled_pair(rng.random((N, 2)), rng.standard_t(3, (N, 5)))
    assert [part.name for part in nt.MI(approximate=True).prepare(data).components] == ["k=1500"]


BY_BLOCKS_ALONE = {
    "normal": (lambda rng: rng.normal(size=N), True),
    "uniform": (lambda rng: rng.random(N), True),
    "skewed": (lambda rng: rng.lognormal(size=N), True),
    "counts": (lambda rng: rng.poisson(2, N), True),
    "grades": (lambda rng: rng.integers(5, size=N), True),
    "flags": (lambda rng: rng.integers(2, size=N), True),
    "blurred circle": (
        lambda rng: on_circle(2 * np.pi * rng.random(N)) * rng.normal(1, 0.1, (N, 1)),
        False,
    ),
}


@pytest.mark.parametrize("kind", BY_BLOCKS_ALONE)
def test_the_chance_share_parts_ordinary_columns_from_circles(rng, kind):
    draw, alone = BY_BLOCKS_ALONE[kind]
    for _ in range(3):
        data = unscaled_pair(draw(rng), rng.normal(size=N))
        assert len(nt.MI(approximate=True).prepare(data).components) == (1 if alone else 2)


def call(form, x, y, **options):
    options = INDEPENDENT | options
    if form == "KL":
        return nt.two_sample_test(x, y, statistic=nt.KL(approximate=True), **options)
    y = np.where(y[:, 0] > 0, "up", "down") if form == "categories" else y
    y = on_circle(10 * y[:, 0]) if form == "circle" else y
    return nt.independence_test(x, y, statistic=nt.MI(approximate=True), **options)


FORMS = ["KL", "blocks", "categories", "circle"]


@pytest.mark.parametrize("form", FORMS)
def test_the_level_holds_however_rough_the_approximation(rng, small, form):
    pvalues = []
    for seed in range(100):
        x, y = rng.standard_t(2, (2, 90, 2)).round(1)
        # Anchors or blocks that were chosen by position would notice sorted rows.
        pvalues.append(call(form, x[x[:, 0].argsort()], y, rng=seed).pvalue)
    assert np.mean(np.array(pvalues) <= 0.1) < 0.2
    assert 0.42 < np.mean(pvalues) < 0.63


@pytest.mark.parametrize("form", FORMS)
def test_threads_change_nothing(rng, form):
    x, y = rng.normal(size=(2, N, 2))
    one, two = (call(form, x, y, n_jobs=jobs) for jobs in (1, 2))
    assert one.approximated
    np.testing.assert_array_equal(one.null_distribution, two.null_distribution)


@pytest.mark.parametrize("name", ["kl", "mi"])
def test_many_rows_are_approximated_unasked_and_the_result_says_so(rng, monkeypatch, name):
    monkeypatch.setattr(option, "MOST_ROWS", N)
    test = nt.two_sample_test if name == "kl" else nt.independence_test
    x, noise = rng.normal(size=(2, N + 1))
    result = test(x, 2 * x + noise, statistic=name, **INDEPENDENT)
    assert (result.pvalue, result.exact) == (0.05, True)
    assert json.loads(json.dumps(result.to_dict()))["approximated"] is True
    assert "the statistic is approximated" in " ".join(str(result).split())
    few = test(x[:50], noise[:50], statistic=name, **INDEPENDENT)
    assert not few.approximated
    assert "approximated" not in str(few)


def test_several_samples_are_approximated_too(rng, small):
    samples = rng.normal(size=(3, 40))
    assert nt.k_sample_test(*samples, statistic=nt.KL(approximate=True), **INDEPENDENT).approximated


@pytest.mark.parametrize(
    ("statistic", "rows", "message"),
    [
        (nt.KL(k=4), 50_001, 'at most 100,000.*use k="half"'),
        (nt.KL(approximate=False), 50_001, "at most 100,000.*use approximate=True"),
        (nt.KL(), 500_001, "at most 1,000,000"),
    ],
)
def test_too_many_rows_are_refused_with_the_way_out(rng, statistic, rows, message):
    with pytest.raises(ValueError, match=message):
        nt.two_sample_test(*rng.normal(size=(2, rows)), statistic=statistic, **INDEPENDENT)


def test_only_half_the_rows_can_be_approximated():
    with pytest.raises(ValueError, match='Only k="half"'):
        nt.MI(k=4, approximate=True)
    with pytest.raises(ValueError, match="None, True or False"):
        nt.KL(approximate="yes")
