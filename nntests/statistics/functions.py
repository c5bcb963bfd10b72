"""A user's own function of two arrays as a statistic."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logit

from ..inputs.variables import Variable
from ..parallel.threads import run_tasks
from .alternatives import SIGNS, Alternative, in_tail, takes_alternative
from .contract import Capabilities, Prepared, numbered
from .data import Pair, Samples

# Beyond these a p-value has lost its digits.
_SMALLEST, _LARGEST = 1e-300, 1 - 1e-12


@dataclass(frozen=True, repr=False)
class FunctionStatistic:
    """Calls `function(x, y)` on each arrangement, in the user's units, with categories as codes.

    A function that returns a `.pvalue`, as SciPy's tests do, thereby says which of its values are
    extreme: both signs of t, large F, small Wilcoxon sums.
    """

    function: Callable[..., Any]
    alternative: Alternative = None

    def __repr__(self) -> str:
        function = getattr(self.function, "func", self.function)
        name = getattr(function, "__name__", type(function).__name__)
        return f"{name}, {self.alternative}" if self.alternative else name

    @property
    def capabilities(self) -> Capabilities:
        try:
            kinds = [p.kind for p in inspect.signature(self.function).parameters.values()]
        except ValueError:  # A compiled function may have no signature.
            kinds = []
        return Capabilities(k_samples=inspect.Parameter.VAR_POSITIONAL in kinds, sides="own")

    def prepare(self, data: Samples | Pair) -> Prepared:
        function, sign = self.function, SIGNS[self.alternative]
        if told := bool(self.alternative and takes_alternative(function)):
            function = partial(function, alternative=self.alternative)

        def for_each(read: Callable[[Any], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
            def value(permutation: np.ndarray) -> np.ndarray:
                return read(function(*_arguments(data, permutation)))

            # One thread: nothing says that the function is safe to call from several.
            return lambda batch: np.array([*run_tasks(value, list(batch), "permutations", False)])

        observed = function(*_arguments(data, np.arange(len(data))))
        alternative = self.alternative
        if hasattr(observed, "pvalue") and (told or not sign):
            if sign or _is_centred(data):
                components = numbered(_numbers(observed).size)
                return Prepared(for_each(partial(_by_pvalue, sign)), components, reports=True)
            alternative = "two-sided"
        plain = Prepared(for_each(_numbers))
        return in_tail(plain, alternative, len(data)) if alternative else plain


def _is_centred(data: Samples | Pair) -> bool:
    """Whether no effect means what the function takes it to mean. Strata can shift the null."""
    if data.strata is None or not np.ptp(data.strata):
        return True
    if isinstance(data, Pair):
        return False
    counts = np.zeros((data.strata.max() + 1, len(data.sizes)))
    np.add.at(counts, (data.strata, data.labels), 1)
    return np.allclose(counts * len(data), np.outer(counts.sum(axis=1), data.sizes))


def _numbers(result: Any) -> np.ndarray:
    if hasattr(result, "pvalue") and not hasattr(result, "statistic"):
        result = result[0] if isinstance(result, tuple) else result.pvalue  # linregress: its slope
    numbers = np.asarray(getattr(result, "statistic", result))
    if numbers.dtype.kind not in "biuf":
        raise TypeError(f"The statistic must return a number or several, not {result!r}.")
    return numbers.astype(float).ravel()


def _by_pvalue(sign: int, result: Any) -> np.ndarray:
    """The evidence in the result's p-values, then its statistics."""
    values, pvalues = _numbers(result), np.asarray(result.pvalue, dtype=float).ravel()
    if values.shape != pvalues.shape:
        raise ValueError(
            f"The statistic gave {values.size} values but {pvalues.size} p-values; make it return "
            "its .statistic alone."
        )
    # A two-sided p-value is often exactly 1, which is no further from the rest than 0.99 is.
    bounded = pvalues.clip(_SMALLEST, _LARGEST if sign else 1)
    evidence = -logit(bounded) if sign else -np.log(bounded)
    # Where p-values no longer tell arrangements apart, the statistic does.
    order = np.arcsinh(np.nan_to_num(sign * values if sign else np.abs(values)))
    return np.append(evidence + (bounded != pvalues) * order / 1000, values)


def _arguments(data: Samples | Pair, permutation: np.ndarray) -> list[np.ndarray]:
    if isinstance(data, Samples):
        return np.split(_rows(data.raw, permutation), np.cumsum(data.sizes)[:-1])
    return [_rows(data.raw_x, np.arange(len(data))), _rows(data.raw_y, permutation)]


def _rows(variable: Variable, order: np.ndarray) -> np.ndarray:
    """A copy, so that a function which writes to its arguments does no harm."""
    return variable.values[order, 0] if variable.flat else variable.values[order]
