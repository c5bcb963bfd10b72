"""What a test hands to its statistic."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .door import NanPolicy, Variable, paired, pooled
from .points import Points, locate


@dataclass(frozen=True)
class Samples:
    """Samples stacked in order. A permutation's first `sizes[0]` indices form the first sample."""

    raw: Variable
    points: Points
    sizes: tuple[int, ...]
    tie_seed: int


@dataclass(frozen=True)
class Pair:
    """Two variables. A permutation p pairs row i of x with row p[i] of y."""

    raw_x: Variable
    raw_y: Variable
    x: Points
    y: Points
    tie_seed: int

    def __len__(self) -> int:
        return len(self.x)


def read_samples(
    nan_policy: NanPolicy, scale: bool, rng: np.random.Generator, **data: Any
) -> Samples:
    """Scaling sees the pooled rows only, never the labels, which keeps the test exact."""
    variable, sizes = pooled(nan_policy, **data)
    return Samples(variable, locate(variable, scale), sizes, int(rng.integers(2**62)))


def read_pair(nan_policy: NanPolicy, scale: bool, rng: np.random.Generator, x: Any, y: Any) -> Pair:
    raw_x, raw_y = paired(nan_policy, x=x, y=y)
    return Pair(raw_x, raw_y, locate(raw_x, scale), locate(raw_y, scale), int(rng.integers(2**62)))
