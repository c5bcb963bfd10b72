"""A user's own function of two arrays as a statistic."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..inputs.door import Variable
from ..inputs.problems import Pair, Samples
from ..kernels.threads import run_tasks
from .contract import Prepared


@dataclass(frozen=True, repr=False)
class FunctionStatistic:
    """Calls `function(x, y)` on each arrangement, in the user's units, with categories as codes."""

    function: Callable[[np.ndarray, np.ndarray], Any]

    def __repr__(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def prepare(self, data: Samples | Pair) -> Prepared:
        def value(permutation: np.ndarray) -> np.ndarray:
            if isinstance(data, Samples):
                parts = np.split(_rows(data.raw, permutation), np.cumsum(data.sizes)[:-1])
            else:
                parts = [_rows(data.raw_x, np.arange(len(data))), _rows(data.raw_y, permutation)]
            result = self.function(*parts)
            numbers = np.asarray(getattr(result, "statistic", result))
            if numbers.dtype.kind not in "biuf":
                raise TypeError(f"The statistic must return a number or several, not {result!r}.")
            return numbers.astype(float).ravel()

        # One thread: nothing says that the function is safe to call from several.
        return Prepared(
            lambda batch: np.array(list(run_tasks(value, list(batch), "permutations", False)))
        )


def _rows(variable: Variable, order: np.ndarray) -> np.ndarray:
    """A copy, so that a function which writes to its arguments does no harm."""
    return variable.values[order, 0] if variable.flat else variable.values[order]
