"""Columns along which a regression may bend, each with its orthonormal polynomials."""

import numpy as np

from ...inputs.ties import FEW_LEVELS
from ...numerics.features import (
    indicators,
    normal_scores,
    polynomials,
    rank_positions,
    standardised,
)


class CurveAxis:
    """A value for each row. `source` numbers the confounder that it comes from, if only one."""

    def __init__(self, values: np.ndarray, source: int = -1) -> None:
        self.values, self.source = values, source
        self._known = 1, standardised(values[None])

    @classmethod
    def of_ranks(cls, values: np.ndarray, source: int = -1) -> "CurveAxis":
        return cls(rank_positions(normal_scores(values[None])[0]), source)

    @classmethod
    def of_fit(cls, fitted: np.ndarray) -> "CurveAxis":
        # Rounding keeps rows with the same confounders tied.
        return cls.of_ranks(standardised(fitted).round(7))

    def curves(self, degree: int) -> np.ndarray:
        """Orthonormal polynomials up to `degree`, or as many as the distinct values allow."""
        # Threads share an axis, so it works on its own reference to the curves known so far.
        asked, curves = self._known
        if degree > asked and curves.any():
            curves = polynomials(standardised(self.values), degree)
            self._known = degree, curves
        return curves[:degree]

    def degrees(self, count: int) -> np.ndarray:
        """The degree of each of the first `count` curves."""
        return np.arange(1, count + 1)


class CategoryAxis(CurveAxis):
    """A category's commonest levels, whose indicators all count as curves of the first degree."""

    def __init__(self, codes: np.ndarray, source: int) -> None:
        self.values, self.source = codes, source
        self._curves = standardised(indicators(codes))

    def curves(self, degree: int) -> np.ndarray:
        return self._curves[: FEW_LEVELS * degree]

    def degrees(self, count: int) -> np.ndarray:
        return np.ones(count, dtype=int)
