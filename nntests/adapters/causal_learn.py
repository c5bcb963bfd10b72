"""A conditional independence test for causal-learn. Importing this registers it as `NNTESTS`."""

import pickle
import traceback
import uuid
from collections.abc import Sequence
from typing import Any

import joblib
import numpy as np
import pandas as pd

from .. import __version__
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
    so any alpha can be reached. `mvpc=True` is refused, because it ends with linear tests.

    Parameters
    ----------
    data : ndarray
        The search's array of numbers.
    cache_path : str, optional
        A JSON file in which causal-learn keeps the p-values. Only those of the same data and
        options are used again.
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
        if any(frame.f_code.co_name == "mvpc_alg" for frame, _ in traceback.walk_stack(None)):
            raise ValueError(
                "With mvpc=True, causal-learn tests every edge again with Fisher's z, and so drops "
                "the curved ones. Leave mvpc out: each test here drops its own missing rows."
            )
        super().__init__(data, cache_path=cache_path)
        self.method = NNTESTS
        # causal-learn does not notice another test's cache, so our keys say whose they are.
        settings = data, list(categorical), rng, learner, options, __version__
        self._prefix = _fingerprint(settings) if cache_path else ""
        self._table = pd.DataFrame(data).astype(dict.fromkeys(categorical, "category"))
        options = {"nan_policy": "omit", **options}
        options["permute"] = options.get("permute") or PRESUMED_INDEPENDENT
        self._seed, self._test = rng, SearchTest(learner, **options)

    def __call__(self, X: int, Y: int, condition_set: Sequence[int] | None = None) -> float:
        xs, ys, given, key = self.get_formatted_XYZ_and_cachekey(X, Y, condition_set)
        key = self._prefix + key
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


def _fingerprint(settings: tuple) -> str:
    try:
        return f"{NNTESTS} {joblib.hash(settings)} "
    except (pickle.PicklingError, TypeError):  # A lambda has no lasting name, so it shares nothing.
        return f"{NNTESTS} {uuid.uuid4().hex} "


register_ci_test(NNTESTS, NNTest)
