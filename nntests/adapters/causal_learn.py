"""A conditional independence test for causal-learn. Importing this registers it as `NNTESTS`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..conditioning.cache import FitCache
from ..extras import needs_extra
from ..inference.permutation_tests import independence_test

with needs_extra("causal-learn", "This adapter"):
    from causallearn.utils.cit import CIT_Base, register_ci_test

NNTESTS = "nntests"


class NNTest(CIT_Base):
    """For `pc(data, indep_test=NNTESTS)` and `fci(data, NNTESTS)`, which pass keywords on.

    Each test drops the rows in which its own columns are missing. Small p-values are extrapolated,
    so any alpha can be reached.

    Args:
        data: The search's array of numbers.
        categorical: The positions of columns whose numbers are only labels.
        rng: An integer seed. A test's result does not depend on the order of the search.
        learner: For the tests that have confounders, as in `independence_test`.
        options: For `independence_test`, such as `permute` or `n_resamples`.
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
        self._options = {"nan_policy": "omit", "extrapolate": True, **options}
        self._seed, self._learner, self._fits = rng, learner, FitCache()

    def __call__(self, X: int, Y: int, condition_set: Sequence[int] | None = None) -> float:
        xs, ys, given, key = self.get_formatted_XYZ_and_cachekey(X, Y, condition_set)
        if key not in self.pvalue_cache:
            try:
                self.pvalue_cache[key] = self._pvalue(xs, ys, given)
            except ValueError as error:
                columns = f"x = column {X} and y = column {Y}{f' given {given}' * bool(given)}"
                raise ValueError(f"Testing {columns}: {error}") from error
        return self.pvalue_cache[key]

    def _pvalue(self, xs: list[int], ys: list[int], given: list[int]) -> float:
        condition = {"given": self._table[given], "learner": self._learner} if given else {}
        rng = np.random.default_rng([self._seed, *xs, *ys, *given])
        with self._fits.active():
            x, y = self._table[xs], self._table[ys]
            return independence_test(x, y, **condition, rng=rng, **self._options).pvalue


register_ci_test(NNTESTS, NNTest)
