"""What joins a statistic to the resampling engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

Evaluate = Callable[[np.ndarray], np.ndarray]
Kind = Literal["two-sample", "independence"]


@dataclass(frozen=True)
class Component:
    """One column of a statistic's values: a k, a direction or a bandwidth.

    Large values are evidence against the null; with `two_sided`, small values are too. `weight`
    is its share of the test's level, relative to the other components. Values that differ by at
    most `resolution` count as tied; set it if the arithmetic is coarser than float64's.
    """

    name: str
    two_sided: bool = False
    weight: float = 1.0
    resolution: float = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.weight < np.inf:
            raise ValueError(f"weight must be a positive number, not {self.weight!r}.")


@dataclass(frozen=True)
class Prepared:
    """A statistic with everything that permuting leaves unchanged already computed.

    `evaluate` maps (batch, n) row indices to (batch, components) values. It must treat all rows
    of the batch alike: the observed arrangement is one of them.

    With `reports`, there are twice as many columns: the first half ranks the arrangements, and the
    second half is what the result shows.
    """

    evaluate: Evaluate
    components: Sequence[Component] = ()
    reports: bool = False


@dataclass(frozen=True)
class Capabilities:
    """What a statistic can do. It declares them as its attribute `capabilities`.

    Attributes:
        kind: The one question that it answers, or None if it answers both.
        k_samples: Whether it compares any number of samples itself. If not, `k_sample_test`
            compares each sample with the rest.
        threads: Whether several tests may use it at once, from different threads.
        confounders: Whether the test of residuals' covariances may stand in for it where `given`
            is continuous. It must then treat x and y alike.
        clusters: Whether it takes permutations of whole clusters of unequal size.
        shared_null: Whether `screen` may run it on ranks, with one null for many pairs.
        sides: What `alternative=` does. With "tails" it picks a tail of the values; with "own" it
            sets the statistic's field `alternative`; with "none" one side is an error.
    """

    kind: Kind | None = None
    k_samples: bool = False
    threads: bool = False
    confounders: bool = False
    clusters: bool = False
    shared_null: bool = False
    sides: Literal["tails", "own", "none"] = "tails"


class Statistic(Protocol):
    """Any object with this method can be passed as `statistic`."""

    def prepare(self, data: Any) -> Prepared:
        """`data` is a `Samples` in a two-sample test and a `Pair` in an independence test."""


def capabilities(statistic: Any) -> Capabilities:
    """Those that it declares, or the cautious defaults."""
    return getattr(statistic, "capabilities", Capabilities())


def numbered(count: int) -> list[Component]:
    return [Component(f"component {place}") for place in range(count)]


def uninformative(components: Sequence[Component]) -> Prepared:
    """The statistic of constant data: zero for every arrangement."""
    return Prepared(lambda batch: np.zeros((len(batch), len(components))), components)


def side_by_side(parts: Sequence[Prepared]) -> Prepared:
    """One statistic with the components of all."""
    return Prepared(
        lambda batch: np.column_stack([part.evaluate(batch) for part in parts]),
        [component for part in parts for component in part.components],
    )
