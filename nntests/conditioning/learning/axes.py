"""Columns along which a regression may bend, each with its orthonormal polynomials."""

import numpy as np
from scipy.special import ndtr

from ...inputs.ties import FEW_LEVELS
from ...numerics.features import indicators, normal_scores, standardised

# A value is wild if it lies this many times as far from the median as nine tenths of the levels.
_WILD = 6
# Above 1, polynomials in the ranks have more of their turns in the tails.
_STRETCH = 1.4


def winsorised(column: np.ndarray) -> np.ndarray:
    """Standardised, after wild values are drawn in."""
    levels = np.unique(column)
    middle = np.median(levels)
    reach = _WILD * np.quantile(np.abs(levels - middle), 0.9, method="lower") or 1
    return standardised(np.clip((column - middle) / reach, -1, 1) * 1e3)


class Axis:
    """A value for each row. `source` numbers the confounder that it comes from, if only one."""

    def __init__(self, values: np.ndarray, source: int = -1) -> None:
        self.values, self.source = values, source
        self._curves, self._complete = standardised(values[None]), False

    @classmethod
    def of_ranks(cls, values: np.ndarray, source: int = -1) -> "Axis":
        return cls(-np.cos(np.pi * ndtr(normal_scores(values[None])[0] / _STRETCH)), source)

    @classmethod
    def of_fit(cls, fitted: np.ndarray) -> "Axis":
        # Rounding keeps rows with the same confounders tied.
        return cls.of_ranks(standardised(fitted).round(7))

    def curves(self, degree: int) -> np.ndarray:
        """Orthonormal polynomials up to `degree`, or as many as the distinct values allow."""
        # Threads share an axis, so it works on its own reference to the curves known so far.
        complete, known = self._complete, self._curves
        if len(known) >= degree or complete:
            return known[:degree]
        size = len(self.values)
        curves = np.empty((degree + 1, size))
        curves[0], curves[1 : len(known) + 1] = 1, known
        for count in range(len(known), degree):
            following, last_two = curves[1] * curves[count], curves[count - 1 : count + 1]
            following -= last_two @ following / size @ last_two
            spread = np.sqrt(following @ following / size)
            if spread < 1e-5:
                self._curves, self._complete = curves[1 : count + 1].copy(), True
                return curves[1 : count + 1]
            curves[count + 1] = following / spread
        self._curves = curves[1:]
        return curves[1:]

    def degrees(self, count: int) -> np.ndarray:
        """The degree of each of the first `count` curves."""
        return np.arange(1, count + 1)


class CategoryAxis(Axis):
    """A category's commonest levels, whose indicators all count as curves of the first degree."""

    def __init__(self, codes: np.ndarray, source: int) -> None:
        self.values, self.source = codes, source
        self._curves = standardised(indicators(codes))

    def curves(self, degree: int) -> np.ndarray:
        return self._curves[: FEW_LEVELS * degree]

    def degrees(self, count: int) -> np.ndarray:
        return np.ones(count, dtype=int)
