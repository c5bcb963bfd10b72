"""`alternative=`: which tail of a statistic's null counts against it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from .contract import Capabilities, Prepared, Statistic, capabilities, numbered
from .data import Pair, Samples

Alternative = Literal["two-sided", "greater", "less"] | None
SIGNS: dict[Alternative, int] = {None: 0, "two-sided": 0, "greater": 1, "less": -1}


def check_alternative(alternative: Any) -> None:
    if not isinstance(alternative, str | None) or alternative not in SIGNS:
        raise ValueError(
            f'alternative must be None, "two-sided", "greater" or "less", not {alternative!r}.'
        )


def takes_alternative(function: Callable[..., Any]) -> bool:
    try:
        return "alternative" in inspect.signature(function).parameters
    except ValueError:  # A compiled function may have no signature.
        return False


def in_tail(prepared: Prepared, alternative: Alternative, rows: int) -> Prepared:
    """The same values, with the tail or tails that `alternative` names as the evidence."""
    components = prepared.components or numbered(prepared.evaluate(np.arange(rows)[None]).size)
    sign = SIGNS[alternative]

    def evaluate(batch: np.ndarray) -> np.ndarray:
        values = np.asarray(prepared.evaluate(batch), dtype=float).reshape(len(batch), -1)
        return np.hstack([(sign or 1) * values, values])

    return Prepared(evaluate, [replace(c, two_sided=not sign) for c in components], reports=True)


@dataclass(frozen=True, repr=False)
class Tailed:
    """A user's prepared statistic, with an `alternative` in place of its components' own sides."""

    statistic: Statistic
    alternative: Alternative

    def __repr__(self) -> str:
        return f"{self.statistic!r}, {self.alternative}"

    @property
    def capabilities(self) -> Capabilities:
        return capabilities(self.statistic)

    def prepare(self, data: Samples | Pair) -> Prepared:
        return in_tail(self.statistic.prepare(data), self.alternative, len(data))
