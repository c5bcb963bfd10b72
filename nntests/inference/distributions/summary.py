"""The order statistics on which fits and tests rest, so that their cost does not grow with n."""

from typing import NamedTuple, Self

import numpy as np


class Summary(NamedTuple):
    """(sample, rank) `values`, and how many of the n rows lie `below` and `up_to` each."""

    values: np.ndarray
    below: np.ndarray
    up_to: np.ndarray
    ranks: np.ndarray
    step: float

    @classmethod
    def of(cls, samples: np.ndarray, most: int, step: float) -> Self:
        """Up to `most` ranks of the sorted `samples`, closest together in the tails."""
        size = samples.shape[1]
        places = (1 - np.cos(np.linspace(0, np.pi, most))) / 2
        ranks = np.unique(np.round(places * (size - 1)).astype(int))
        values = samples[:, ranks]
        below, up_to = (
            np.array([row.searchsorted(at, side) for row, at in zip(samples, edges, strict=True)])
            for edges, side in ((values - step / 2, "left"), (values + step / 2, "right"))
        )
        return cls(values, below, up_to, ranks, step)

    @property
    def size(self) -> int:
        return int(self.ranks[-1]) + 1

    def repeated(self, times: int) -> Self:
        values, below, up_to = (np.repeat(part, times, axis=0) for part in self[:3])
        return self._replace(values=values, below=below, up_to=up_to)
