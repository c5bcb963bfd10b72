"""Score functions for scikit-learn's feature selectors, and a selector of our own."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..analyses.screen import screen
from ..analyses.select import select
from ..designs.plans import PRESUMED_INDEPENDENT
from ..extras import needs_extra
from ..inference.permutation_tests import Seed
from ..inputs.frames import dated, read
from ..inputs.time import find_clock

with needs_extra("sklearn", "This adapter"):
    from sklearn.base import BaseEstimator
    from sklearn.feature_selection import SelectorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data


def dependence_scores(
    X: Any, y: Any, *, rng: Seed = 0, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Score each feature by a test of its dependence on `y`, for scikit-learn's selectors.

    Pass it to `SelectKBest`, `SelectPercentile`, `SelectFdr`, `SelectFwe` or `SelectFpr`.

    Parameters
    ----------
    X : array_like, table or sparse matrix
        The features, with one observation in each row.
    y : array_like
        One column. Its numbers are quantities; for numbered classes use `dependence_classif`.
    rng : int, SeedSequence, Generator or None, default 0
        A seed or generator. The default makes a selector repeatable.
    **options
        Those of `screen`, such as `statistic`. Set them with `functools.partial`.

    Returns
    -------
    scores : ndarray
        The test's statistic for each feature, or 0 for one that cannot be tested.
    pvalues : ndarray
        They are fine enough for Bonferroni's correction at 0.05, and are extrapolated below that,
        so any alpha works.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.feature_selection import SelectKBest
    >>> from nntests.adapters.sklearn import dependence_scores
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> SelectKBest(dependence_scores, k=1).fit(X, X[:, 1] ** 2).get_support()
    array([False,  True, False])
    """
    columns, labels = read("X", X), read("y", y)
    features = columns.frame.reset_index(drop=True)
    features.columns = range(features.shape[1])
    target = labels.frame.reset_index(drop=True)
    if target.shape[1] != 1:
        raise ValueError(f"y must have one column, not {target.shape[1]}.")
    options = {"correction": "bonferroni", "extrapolate": True, **options}
    options["permute"] = options.get("permute") or PRESUMED_INDEPENDENT
    data = dated("X", features, columns.clock or labels.clock)
    table = screen(data, target=target.set_axis(["y"], axis=1), rng=rng, **options)
    table = table.sort_values("x").fillna({"statistic": 0, "pvalue": 1})
    return table["statistic"].to_numpy(copy=True), table["pvalue"].to_numpy(copy=True)


def dependence_classif(
    X: Any, y: Any, *, rng: Seed = 0, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Score each feature as `dependence_scores` does, against class labels.

    Parameters
    ----------
    X : array_like, table or sparse matrix
        The features, with one observation in each row.
    y : array_like
        One column of labels, whose order and numbering mean nothing.
    rng : int, SeedSequence, Generator or None, default 0
        A seed or generator. The default makes a selector repeatable.
    **options
        Those of `screen`, such as `statistic`. Set them with `functools.partial`.

    Returns
    -------
    scores : ndarray
        The test's statistic for each feature, or 0 for one that cannot be tested.
    pvalues : ndarray
        As in `dependence_scores`.

    Examples
    --------
    >>> import numpy as np
    >>> from nntests.adapters.sklearn import dependence_classif
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> scores, pvalues = dependence_classif(X, np.digitize(X[:, 2], [-1, 1]))
    >>> pvalues < 0.001
    array([False, False,  True])
    """
    classes = read("y", y).frame.astype(object).astype("category")
    return dependence_scores(X, classes, rng=rng, **options)


class InformationSelector(SelectorMixin, BaseEstimator):
    """Keep the features that `select` chooses by their conditional information.

    After `fit`, `selection_` is the `Selection`, with the features' positions for names.

    Parameters
    ----------
    alpha : float, default 0.05
        The chance, at each step, of taking a feature when none adds anything.
    max_features : int, optional
        Stop after this many.
    classes : bool, default False
        Whether numbers in y are only class labels. Text always is.
    random_state : int, Generator or None, default 0
        A seed for the tests that permute.
    n_jobs : int, optional
        The number of workers; by default all cores.
    correction : {"bonferroni", "sidak", None}, default "bonferroni"
        The correction, at each step, for the number of features that are left.

    Examples
    --------
    >>> import numpy as np
    >>> from nntests.adapters.sklearn import InformationSelector
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> InformationSelector().fit(X[:, :3], X[:, 1] ** 2 + X[:, 3]).get_support().tolist()
    [False, True, False]
    """

    def __init__(
        self,
        alpha: float = 0.05,
        max_features: int | None = None,
        classes: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        correction: str | None = "bonferroni",
    ) -> None:
        self.alpha, self.max_features, self.classes = alpha, max_features, classes
        self.random_state, self.n_jobs, self.correction = random_state, n_jobs, correction

    def fit(self, X: Any, y: Any) -> Self:
        """Choose among the numeric columns of X."""
        labelled = [part for part in (X, y) if isinstance(part, pd.DataFrame | pd.Series)]
        X, y = validate_data(self, X, y, ensure_min_samples=2)
        clock = next(
            filter(None, (find_clock(pd.DataFrame(index=p.index)) for p in labelled)), None
        )
        target = pd.Series(y, dtype="category" if self.classes else None)
        design: Any = PRESUMED_INDEPENDENT
        self.selection_ = select(
            replace(read("X", X), clock=clock),
            target,
            correction=self.correction,
            alpha=self.alpha,
            max_columns=self.max_features,
            permute=design,
            rng=self.random_state,
            n_jobs=self.n_jobs,
        )
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), np.array(self.selection_.columns))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
