"""What joins a statistic to the resampling engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


@dataclass(frozen=True)
class Component:
    """One column of a statistic's values: a k, a direction or a bandwidth.

    Large values are evidence against the null; with `two_sided`, small values are too.
    """

    name: str
    two_sided: bool = False


@dataclass(frozen=True)
class Prepared:
    """A statistic with everything that permuting leaves unchanged already computed.

    `evaluate` maps (batch, n) row indices to (batch, components) values. It must treat all rows
    of the batch alike: the observed arrangement is one of them.
    """

    evaluate: Callable[[np.ndarray], np.ndarray]
    components: Sequence[Component] = ()


class Statistic(Protocol):
    def prepare(self, data: Any) -> Prepared:
        """`data` is a `Samples` in a two-sample test and a `Pair` in an independence test."""


def uninformative(components: Sequence[Component]) -> Prepared:
    """The statistic of constant data: zero for every arrangement."""
    return Prepared(lambda batch: np.zeros((len(batch), len(components))), components)
