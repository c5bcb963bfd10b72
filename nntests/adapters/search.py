"""What the many tests of a search for a causal graph have in common."""

from typing import Any

from ..conditioning.cache import FitCache
from ..inference.conditional import CannotAdjustError
from ..inference.permutation_tests import independence_test
from ..results.significance import TestResult


class SearchTest:
    """`independence_test` with fixed options, shared regressions and p-values of any size."""

    def __init__(self, learner: Any, **options: Any) -> None:
        self._learner, self._options = learner, {"extrapolate": True, **options}
        self._fits = FitCache()

    def __call__(self, x: Any, y: Any, given: Any, **options: Any) -> TestResult:
        options |= self._options | ({} if given is None else {"learner": self._learner})
        with self._fits.active():
            try:
                return independence_test(x, y, given=given, **options)
            except CannotAdjustError:
                # A search cannot choose its confounders, so it needs a valid test for any.
                options["statistic"] = "auto"
                return independence_test(x, y, given=given, **options)
