"""The adapters, inside the libraries that they serve."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse

import nntests as nt


@pytest.fixture
def collider(rng):
    """0 -> 2 <- 1 and 2 -> 3, with links that a correlation cannot see."""
    a, b, u, v = rng.normal(size=(4, 400))
    c = a**2 + np.abs(b) * 2 + u / 2
    return np.c_[a, b, c, np.tanh(c / 3) + v / 5]


def test_pc_and_fci_recover_a_nonlinear_graph(collider):
    pytest.importorskip("causallearn")
    from causallearn.search.ConstraintBased.FCI import fci
    from causallearn.search.ConstraintBased.PC import pc

    from nntests.adapters.causal_learn import NNTESTS

    options = {"alpha": 0.01, "show_progress": False, "n_resamples": 199}
    arrows = pc(collider, indep_test=NNTESTS, **options).find_fully_directed()
    assert set(arrows) == {(0, 2), (1, 2), (2, 3)}
    graph, _ = fci(collider, NNTESTS, **options)
    assert np.argwhere(np.triu(graph.graph)).tolist() == [[0, 2], [1, 2], [2, 3]]


def test_pcmci_finds_a_nonlinear_lag(rng):
    pytest.importorskip("tigramite")
    from tigramite.data_processing import DataFrame
    from tigramite.pcmci import PCMCI

    from nntests.adapters.tigramite import NNTest

    data = rng.normal(size=(300, 2))
    data[1:, 1] += data[:-1, 0] ** 2
    search = PCMCI(DataFrame(data), NNTest(sig_samples=199, seed=0))
    graph = search.run_pcmci(tau_min=1, tau_max=2, pc_alpha=0.01, alpha_level=0.01)["graph"]
    assert np.argwhere(graph == "-->").tolist() == [[0, 1, 1]]


@pytest.mark.parametrize("labels", [False, True])
def test_feature_selectors_keep_the_useful_features(rng, labels):
    selection = pytest.importorskip("sklearn.feature_selection")
    from nntests.adapters.sklearn import dependence_scores

    features = np.c_[rng.normal(size=(300, 12)), np.ones(300)]
    target = features[:, 10] ** 2 + 2 * np.sin(3 * features[:, 2])
    target = np.where(target > 1, "high", "low") if labels else target
    for selector in (
        selection.SelectKBest(dependence_scores, k=2),
        selection.SelectFwe(dependence_scores),
    ):
        assert selector.fit(features, target).get_support(indices=True).tolist() == [2, 10]


@pytest.fixture(params=["continuous", "binary"])
def chain(rng, request):
    """0 -> 1 -> 2, with strong links."""
    data = rng.normal(size=(500, 3))
    for column in range(3):
        data[:, column] += 1.5 * data[:, column - 1] * (column > 0)
        if request.param == "binary":
            data[:, column] = np.sign(data[:, column]) / 1.5
    return data


def test_pc_works_at_a_tiny_alpha(chain):
    pytest.importorskip("causallearn")
    from causallearn.search.ConstraintBased.PC import pc

    from nntests.adapters.causal_learn import NNTESTS

    graph = pc(chain, alpha=1e-8, indep_test=NNTESTS, show_progress=False).G.graph
    assert np.argwhere(np.triu(graph)).tolist() == [[0, 1], [1, 2]]


def test_selectors_work_at_a_tiny_alpha(chain, rng):
    selection = pytest.importorskip("sklearn.feature_selection")
    from nntests.adapters.sklearn import dependence_scores

    features = np.c_[chain[:, [0, 2]], rng.normal(size=(500, 4))]
    for scores in (dependence_scores, partial(dependence_scores, alpha=1e-8)):
        selector = selection.SelectFpr(scores, alpha=1e-8).fit(features[:300], chain[:300, 1])
        assert selector.get_support(indices=True).tolist() == [0, 1]


def test_pc_names_the_columns_that_it_cannot_test(rng):
    pytest.importorskip("causallearn")
    from nntests.adapters.causal_learn import NNTest

    data = rng.normal(size=(40, 3))
    data[:20, 0] = data[20:, 2] = np.nan
    with pytest.raises(ValueError, match=r"column 0 and y = column 2: .* after dropping rows"):
        NNTest(data)(0, 2)


def pcmci(data, **options):
    pytest.importorskip("tigramite")
    from tigramite.data_processing import DataFrame
    from tigramite.pcmci import PCMCI

    from nntests.adapters.tigramite import NNTest

    return PCMCI(DataFrame(data), NNTest(seed=0, **options))


@pytest.mark.parametrize("pc_alpha", [1e-8, None])
def test_pcmci_works_at_a_tiny_alpha_or_chooses_its_own(pc_alpha, rng):
    data = rng.normal(size=(400, 2))
    data[1:, 1] += data[:-1, 0]
    graph = pcmci(data).run_pcmci(tau_min=1, tau_max=1, pc_alpha=pc_alpha, alpha_level=1e-8)[
        "graph"
    ]
    assert np.argwhere(graph == "-->").tolist() == [[0, 1, 1]]


def test_pcmci_keeps_strata_lined_up_at_a_lag(rng):
    ids = np.arange(300) // 10
    data = 3 * rng.normal(size=30)[ids, None] + rng.normal(size=(300, 2))
    found = pcmci(data, permute=nt.Within(ids), sig_samples=199).cond_ind_test.run_test(
        [(0, -1)], [(1, 0)], tau_max=1
    )
    options = {"permute": nt.Within(ids[2:]), "n_resamples": 199, "rng": 0}
    assert found[1] == nt.independence_test(data[1:-1, 0], data[2:, 1], **options).pvalue


def test_pcmci_shuffles_blocks_of_the_length_that_it_is_given(rng):
    data = rng.normal(size=(200, 2)).cumsum(axis=0)
    found = pcmci(data, sig_blocklength=40).cond_ind_test.run_test([(0, 0)], [(1, 0)])
    assert found[1] == nt.independence_test(*data.T, permute=nt.Serial(40), rng=0).pvalue


def test_scores_for_classes_ignore_their_numbering_and_take_sparse_features(rng):
    from nntests.adapters.sklearn import dependence_classif

    classes = rng.integers(0, 10, 300)
    features = rng.poisson(0.5 + np.c_[classes % 2, 0 * classes, 0 * classes])
    scores, pvalues = dependence_classif(features, classes)
    again = dependence_classif(sparse.csr_array(features), rng.permutation(10)[classes])
    assert np.array_equal(again, (scores, pvalues))
    assert (pvalues < 0.01).tolist() == [True, False, False]


def test_a_cache_gives_back_only_its_own_pvalues(tmp_path, rng):
    pytest.importorskip("causallearn")
    from causallearn.utils.cit import CIT

    from nntests.adapters.causal_learn import NNTest

    x = np.tile([-2.0, -1, 1, 2], 30)[rng.permutation(120)]
    data, path = np.c_[x, x**2], str(tmp_path / "cache.json")

    def saved(test):
        pvalue, test.SAVE_CACHE_CYCLE_SECONDS = test(0, 1), -1
        test.save_to_local_cache()
        return pvalue

    assert saved(CIT(data, "fisherz", cache_path=path)) > 0.9
    options = {"extrapolate": False, "cache_path": path}
    assert saved(NNTest(data, n_resamples=19, **options)) == 0.05
    assert saved(NNTest(data, n_resamples=99, **options)) == 0.01
    again = NNTest(data, n_resamples=99, **options)
    again._pvalue = None  # It must not need to test.
    assert again(0, 1) == 0.01
    assert NNTest(data, n_resamples=19, statistic=lambda x, y: 0.0, **options)(0, 1) == 1


def test_the_search_that_ends_with_linear_tests_is_refused(collider):
    pytest.importorskip("causallearn")
    from causallearn.search.ConstraintBased.PC import pc

    from nntests.adapters.causal_learn import NNTESTS

    with pytest.raises(ValueError, match="Leave mvpc out"):
        pc(collider, indep_test=NNTESTS, mvpc=True, show_progress=False)


def test_a_bootstraps_repeated_steps_are_no_links(rng):
    pytest.importorskip("tigramite")
    from tigramite.data_processing import DataFrame
    from tigramite.pcmci import PCMCI

    from nntests.adapters.tigramite import NNTest

    data = rng.normal(size=(200, 3))
    data[1:, 1] += data[:-1, 0]
    search = PCMCI(DataFrame(data), cond_ind_test=NNTest(sig_samples=99, seed=0))
    options = {"tau_min": 1, "tau_max": 1, "pc_alpha": 0.05}
    runs = search.run_bootstrap_of("run_pcmci", options, boot_samples=6, seed=0)
    found = (runs["boot_results"]["p_matrix"][..., 1] <= 0.05).mean(axis=0)
    assert found[0, 1] == 1
    assert (found.sum() - 1) / 8 <= 0.2
