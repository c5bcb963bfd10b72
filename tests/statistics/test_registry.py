"""Statistics by name, and what follows from the capabilities that they declare."""

import pkgutil
import threading
from dataclasses import dataclass, field

import numpy as np
import pytest

import nntests as nt
from nntests.statistics.lookup import find_statistic
from nntests.statistics.registry import NAMES


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in NAMES for name in NAMES[kind]])
def test_a_registered_name_gives_a_public_statistic_of_its_kind(kind, name):
    found = find_statistic(name.upper(), kind)
    assert type(found) is pkgutil.resolve_name(f"nntests.statistics.{NAMES[kind][name]}")
    assert type(found) is getattr(nt, type(found).__name__)
    in_both = all(name in names for names in NAMES.values())
    assert found.capabilities.kind == (None if in_both else kind)


@pytest.mark.parametrize("kind", NAMES)
def test_an_unknown_name_gets_the_registered_ones(kind):
    with pytest.raises(ValueError, match=", ".join(map(repr, NAMES[kind]))):
        find_statistic("nothing", kind)


@pytest.mark.parametrize(
    ("statistic", "others"),
    [
        (nt.Multiscale(), ["auto", nt.Multiscale]),
        (nt.UniformMI(), ["umi", "uniform_mutual_information", nt.uniform_mutual_information]),
    ],
)
def test_a_name_a_class_and_an_estimate_stand_for_the_same_statistic(statistic, others):
    assert {find_statistic(other, "independence") for other in others} == {statistic}


@dataclass(frozen=True)
class Product:
    """A user's statistic, which notes what it is given and on which thread."""

    capabilities: nt.Capabilities
    alternative: str | None = None
    calls: list = field(default_factory=list, repr=False)

    def prepare(self, data):
        self.calls.append((data, self.alternative, threading.get_ident()))
        x, y = (variable.values[:, 0] - variable.values[:, 0].mean() for variable in data.variables)
        return nt.Prepared(lambda batch: (y[batch] @ x)[:, None], [nt.Component("product")])


def product(**capabilities):
    return Product(nt.Capabilities(**capabilities))


def test_a_declared_kind_bars_the_other_question(rng):
    x, y = rng.normal(size=(2, 20))
    assert nt.independence_test(x, x, statistic=product(kind="independence")).pvalue == 0.001
    with pytest.raises(ValueError, match="Product measures dependence, not a difference"):
        nt.two_sample_test(x, y, statistic=product(kind="independence"))


@pytest.mark.parametrize(("able", "sizes"), [(True, (10, 10, 10)), (False, (10, 20))])
def test_only_a_statistic_for_k_samples_gets_them_all_at_once(rng, able, sizes):
    statistic = product(k_samples=able)
    nt.k_sample_test(*rng.normal(size=(3, 10)), statistic=statistic, rng=0)
    assert statistic.calls[0][0].sizes == sizes


@pytest.mark.parametrize("able", [True, False])
@pytest.mark.parametrize("analysis", ["k samples", "screen"])
def test_only_a_statistic_that_allows_threads_leaves_the_callers(rng, analysis, able):
    statistic, values = product(threads=able), rng.normal(size=(20, 4))
    test, data = (nt.screen, [values]) if analysis == "screen" else (nt.k_sample_test, values.T)
    test(*data, statistic=statistic, rng=0, n_jobs=2)
    assert ({thread for *_, thread in statistic.calls} != {threading.get_ident()}) == able


def test_only_a_statistic_that_allows_it_gives_way_to_the_regression(rng):
    x, y, z = rng.normal(size=(3, 60))
    result = nt.independence_test(x, y, given=z, statistic=product(confounders=True))
    assert result.pvalue == nt.independence_test(x, y, given=z).pvalue
    with pytest.raises(ValueError, match="cannot hold its level"):
        nt.independence_test(x, y, given=z, statistic=product())


def test_only_a_statistic_for_whole_clusters_gets_rows_that_cannot_trade_places(rng):
    class Counter:
        def prepare(self, data):
            seen.append((len(data), data.clustering is not None))
            return nt.Prepared(lambda batch: batch[:, :1], [nt.Component("first")])

    ids, seen, statistic = np.repeat(np.arange(12), np.arange(2, 14)), [], Counter()
    x, y = rng.normal(size=(2, len(ids)))
    cut = nt.independence_test(x, y, statistic=statistic, permute=nt.Clusters(ids))
    statistic.capabilities = nt.Capabilities(clusters=True)
    nt.independence_test(x, y, statistic=statistic, permute=nt.Clusters(ids))
    assert cut.n < len(ids)
    assert seen == [(cut.n, False), (len(ids), True)]


@pytest.mark.parametrize(("able", "prepared"), [(True, 1), (False, 6)])
def test_a_screen_shares_one_null_only_if_the_statistic_allows_it(rng, able, prepared):
    statistic, values = product(shared_null=able), rng.normal(size=(40, 4))
    values[:, 3] += values[:, 1]
    table = nt.screen(values, statistic=statistic, rng=0, n_jobs=1)
    assert table.loc[table["reject"], ["x", "y"]].to_numpy().tolist() == [[1, 3]]
    assert len(statistic.calls) == prepared


def test_an_alternative_picks_a_tail_is_passed_on_or_is_refused_as_declared(rng):
    x, options = rng.normal(size=30), {"alternative": "less", "rng": 0}
    tails, own = product(sides="tails"), product(sides="own")
    assert nt.independence_test(x, -x, statistic=tails, **options).pvalue == 0.001
    assert nt.independence_test(x, -x, statistic=own, **options).pvalue == 1
    assert (tails.calls[0][1], own.calls[0][1]) == (None, "less")
    with pytest.raises(ValueError, match="needs a statistic with a sign"):
        nt.independence_test(x, -x, statistic=product(sides="none"), **options)
