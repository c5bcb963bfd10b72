"""Least squares on a set of functions that can grow. Arrays hold one function in each row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...numerics.whitening import orthonormal

# A row counts as keeping at least this share of its variance, however high its leverage.
# `benchmarks/run.py rules-given` measures the test with no allowance for leverage.
LEAST_FREEDOM = 0.05


@dataclass(frozen=True)
class Basis:
    """A mean for each of the `groups`, and orthonormal `vectors` that have mean zero in each.

    Subtracting group means costs the same for thousands of groups as for one.
    """

    groups: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of_groups(cls, codes: np.ndarray) -> Self:
        return cls(np.unique(codes, return_inverse=True)[1], np.empty((0, len(codes))))

    @classmethod
    def constant(cls, rows: int) -> Self:
        return cls(np.zeros(rows, dtype=np.intp), np.empty((0, rows)))

    @cached_property
    def group_sizes(self) -> np.ndarray:
        return np.bincount(self.groups)

    @property
    def rank(self) -> int:
        return len(self.group_sizes) + len(self.vectors)

    @property
    def leverages(self) -> np.ndarray:
        return 1 / self.group_sizes[self.groups] + np.einsum("ki,ki->i", self.vectors, self.vectors)

    @property
    def inflation(self) -> np.ndarray:
        """For each row, the factor that undoes the shrinking of its squared residual by the fit."""
        return 1 / np.maximum(1 - self.leverages, LEAST_FREEDOM)

    def residuals(self, functions: np.ndarray) -> np.ndarray:
        if len(self.group_sizes) == 1:
            centred = functions - functions.mean(axis=-1, keepdims=True, dtype=float)
        else:
            centred = np.array(functions, dtype=float, order="C")
            for function in centred.reshape(-1, len(self.groups)):
                function -= (np.bincount(self.groups, function) / self.group_sizes)[self.groups]
        centred -= centred @ self.vectors.T @ self.vectors
        return centred

    def extended(self, functions: np.ndarray, most: int | None = None) -> Self:
        """With the span of `functions` added, or only its `most` principal directions."""
        if not len(functions):
            return self
        new = orthonormal(functions, self.residuals, most)
        return replace(self, vectors=np.vstack([self.vectors, new]))
