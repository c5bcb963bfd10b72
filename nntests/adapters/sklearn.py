"""Score functions for scikit-learn's feature selectors."""

from typing import Any

import numpy as np

from ..analyses.screen import screen
from ..inference.permutation_tests import Seed
from ..inputs.frames import read


def dependence_scores(
    X: Any, y: Any, *, rng: Seed = 0, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The default test's statistic and p-value for each feature against `y`.

    Pass it to `SelectKBest`, `SelectPercentile`, `SelectFdr`, `SelectFwe` or `SelectFpr`. Numbers
    in `y` are quantities; for numbered classes use `dependence_classif`. P-values are fine enough
    for Bonferroni's correction at 0.05, and are extrapolated below that, so any alpha works. Set
    options of `screen` with `functools.partial`. A feature that cannot be tested scores lowest.
    """
    features = read("X", X).frame.reset_index(drop=True)
    features.columns = range(features.shape[1])
    target = read("y", y).frame.reset_index(drop=True)
    if target.shape[1] != 1:
        raise ValueError(f"y must have one column, not {target.shape[1]}.")
    options = {"correction": "bonferroni", "extrapolate": True, **options}
    table = screen(features, target=target.set_axis(["y"], axis=1), rng=rng, **options)
    table = table.sort_values("x").fillna({"statistic": 0, "pvalue": 1})
    return table["statistic"].to_numpy(copy=True), table["pvalue"].to_numpy(copy=True)


def dependence_classif(
    X: Any, y: Any, *, rng: Seed = 0, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """`dependence_scores` for a `y` of class labels, whose order and numbering mean nothing."""
    classes = read("y", y).frame.astype(object).astype("category")
    return dependence_scores(X, classes, rng=rng, **options)
