"""The adapters, inside the libraries that they serve."""

import numpy as np
import pytest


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
