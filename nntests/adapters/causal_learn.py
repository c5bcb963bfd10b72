"""A conditional independence test for causal-learn. Importing this registers it as `NNTESTS`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..extras import needs_extra
from ..inference.permutation_tests import independence_test

with needs_extra("causal-learn", "This adapter"):
    from causallearn.utils.cit import CIT_Base, register_ci_test

NNTESTS = "nntests"


class NNTest(CIT_Base):
    """For `pc(data, indep_test=NNTESTS)` and `fci(data, NNTESTS)`, which pass keywords on.

    Each test drops the rows in which its own columns are missing.

    Args:
        data: The search's array of numbers.
        categorical: The positions of columns whose numbers are only labels.
        rng: An integer seed. A test's result does not depend on the order of the search.
        options: For `independence_test`, such as `statistic`, `permute` or `n_resamples`.
    """

    def __init__(
        self,
        data: np.ndarray,
        cache_path: str | None = None,
        categorical: Sequence[int] = (),
        rng: int = 0,
        **options: Any,
    ) -> None:
        super().__init__(data, cache_path=cache_path)
        self.check_cache_method_consistent(NNTESTS, repr((list(categorical), rng, options)))
        self._table = pd.DataFrame(data).astype(dict.fromkeys(categorical, "category"))
        self._seed, self._options = rng, {"nan_policy": "omit", **options}

    def __call__(self, X: int, Y: int, condition_set: Sequence[int] | None = None) -> float:
        xs, ys, given, key = self.get_formatted_XYZ_and_cachekey(X, Y, condition_set)
        if key not in self.pvalue_cache:
            self.pvalue_cache[key] = independence_test(
                self._table[xs],
                self._table[ys],
                given=self._table[given] if given else None,
                rng=np.random.default_rng([self._seed, *xs, *ys, *given]),
                **self._options,
            ).pvalue
        return self.pvalue_cache[key]


register_ci_test(NNTESTS, NNTest)
