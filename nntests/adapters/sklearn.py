"""A score function for scikit-learn's feature selectors."""

from typing import Any

import numpy as np

from ..analyses.screen import screen
from ..inference.permutation_tests import Seed
from ..inputs.frames import read


def dependence_scores(
    X: Any, y: Any, *, rng: Seed = 0, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The default test's statistic and p-value for each feature against `y`.

    Pass it to `SelectKBest`, `SelectPercentile`, `SelectFdr`, `SelectFwe` or `SelectFpr`. The
    p-values are fine enough for Bonferroni's correction at `alpha`, which, like any other option
    of `screen`, can be set with `functools.partial`. A feature that cannot be tested scores lowest.
    """
    features = read("X", X).frame.reset_index(drop=True)
    features.columns = range(features.shape[1])
    target = read("y", y).frame.reset_index(drop=True)
    if target.shape[1] != 1:
        raise ValueError(f"y must have one column, not {target.shape[1]}.")
    options = {"correction": "bonferroni", **options}
    table = screen(features, target=target.set_axis(["y"], axis=1), rng=rng, **options)
    table = table.sort_values("x")
    return table["statistic"].fillna(0).to_numpy(copy=True), table["pvalue"].fillna(1).to_numpy(
        copy=True
    )
