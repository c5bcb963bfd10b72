"""A conditional independence test for causal-learn. Importing this registers it as `NNTESTS`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..designs.plans import PRESUMED_INDEPENDENT
from ..extras import needs_extra
from .search import SearchTest

with needs_extra("causal-learn", "This adapter"):
    from causallearn.utils.cit import CIT_Base, register_ci_test

NNTESTS = "nntests"


class NNTest(CIT_Base):
    """`independence_test` as a conditional independence test for causal-learn.

    `pc(data, indep_test=NNTESTS)` and `fci(data, NNTESTS)` create it, and pass their keywords on.
    Each test drops the rows in which its own columns are missing. Small p-values are extrapolated,
    so any alpha can be reached.

    Parameters
    ----------
    data : ndarray
        The search's array of numbers.
    cache_path : str, optional
        A JSON file in which causal-learn keeps the p-values.
    categorical : sequence of int, optional
        The positions of columns whose numbers are only labels.
    rng : int, default 0
        A seed. A test's result does not depend on the order of the search.
    learner : scikit-learn regressor, optional
        For the tests that have confounders, as in `independence_test`.
    **options
        Those of `independence_test`, such as `permute` or `n_resamples`. A `statistic` is used
        wherever it is valid, and the default where the confounders need a regression.

    Examples
    --------
    Column 0 drives column 1, which drives column 2. Calling the test gives a p-value.

    >>> import numpy as np
    >>> from nntests.adapters.causal_learn import NNTest
    >>> test = NNTest(np.random.default_rng(0).normal(size=(200, 3)).cumsum(axis=1))
    >>> test(0, 2) < 0.001, test(0, 2, [1]) > 0.05
    (True, True)
    """

    def __init__(
        self,
        data: np.ndarray,
        cache_path: str | None = None,
        categorical: Sequence[int] = (),
        rng: int = 0,
        learner: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(data, cache_path=cache_path)
        self.check_cache_method_consistent(
            NNTESTS, repr((list(categorical), rng, learner, options))
        )
        self._table = pd.DataFrame(data).astype(dict.fromkeys(categorical, "category"))
        options = {"nan_policy": "omit", **options}
        options["permute"] = options.get("permute") or PRESUMED_INDEPENDENT
        self._seed, self._test = rng, SearchTest(learner, **options)

    def __call__(self, X: int, Y: int, condition_set: Sequence[int] | None = None) -> float:
        xs, ys, given, key = self.get_formatted_XYZ_and_cachekey(X, Y, condition_set)
        if key not in self.pvalue_cache:
            try:
                self.pvalue_cache[key] = self._pvalue(xs, ys, given)
            except ValueError as error:
                columns = f"x = column {X} and y = column {Y}"
                if given:
                    columns += f" given {given}"
                raise ValueError(f"Testing {columns}: {error}") from error
        return self.pvalue_cache[key]

    def _pvalue(self, xs: list[int], ys: list[int], given: list[int]) -> float:
        x, y, z = self._table[xs], self._table[ys], self._table[given] if given else None
        return self._test(x, y, z, rng=np.random.default_rng([self._seed, *xs, *ys, *given])).pvalue


register_ci_test(NNTESTS, NNTest)
