"""What a test hands to its statistic."""

from dataclasses import dataclass

import numpy as np

from .door import Variable
from .points import Points


@dataclass(frozen=True)
class Samples:
    """Samples stacked in order. A permutation's first `sizes[0]` indices form the first sample.

    If there are `strata`, no permutation moves a row out of its own.
    """

    raw: Variable
    points: Points
    sizes: tuple[int, ...]
    tie_seed: int
    strata: np.ndarray | None = None

    @property
    def labels(self) -> np.ndarray:
        return sample_labels(self.sizes)


@dataclass(frozen=True)
class Pair:
    """Two variables. A permutation p pairs row i of x with row p[i] of y.

    In a conditional test the `strata` are the rows that share their values of `given`.
    """

    raw_x: Variable
    raw_y: Variable
    x: Points
    y: Points
    tie_seed: int
    strata: np.ndarray | None = None
    given: Points | None = None

    def __len__(self) -> int:
        return len(self.x)


def sample_labels(sizes: tuple[int, ...]) -> np.ndarray:
    return np.repeat(np.arange(len(sizes)), sizes)
