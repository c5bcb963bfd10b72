"""Columns along which a regression may bend, each with its orthonormal polynomials."""

from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtri

from ...inputs.ties import FEW_LEVELS, Levels
from ...numerics.features import indicators, polynomials, rank_positions, standardised

# Curves for more rows than this are too large to keep between tests.
_MOST_TABULATED = 5000


class CurveAxis:
    """A value for each row. `source` numbers the confounder that it comes from, if only one."""

    def __init__(self, values: np.ndarray, source: int = -1) -> None:
        self.values, self.source = values, source
        self.name = object()  # Identifies the axis without keeping its values alive.
        self._known = 0, np.empty((0, len(values)))

    @classmethod
    def of_ranks(cls, values: np.ndarray, source: int = -1) -> "CurveAxis":
        levels, size = Levels.of(values), len(values)
        if len(levels.counts) == size <= _MOST_TABULATED:
            return _UntiedAxis(levels.of_rows, source)
        return cls(_positions(size)[(2 * levels.mean_ranks()).astype(np.intp) - 1], source)

    @classmethod
    def of_fit(cls, fitted: np.ndarray) -> "CurveAxis":
        # Rounding keeps rows with the same confounders tied.
        return cls.of_ranks(standardised(fitted).round(7))

    def curves(self, degree: int) -> np.ndarray:
        """Orthonormal polynomials up to `degree`, or as many as the distinct values allow."""
        # Threads share an axis, so it works on its own reference to the curves known so far.
        asked, curves = self._known
        if degree > asked:
            curves = self._polynomials(degree)
            self._known = degree, curves
        return curves[:degree]

    def _polynomials(self, degree: int) -> np.ndarray:
        line = standardised(self.values)
        return polynomials(line, degree) if degree > 1 and line.any() else line[None]

    @cached_property
    def codes(self) -> np.ndarray:
        """The place of each row's value among the distinct ones."""
        return np.unique(self.values, return_inverse=True)[1]

    def degrees(self, count: int) -> tuple[int, ...]:
        """The degree of each of the first `count` curves."""
        return tuple(range(1, count + 1))


class _UntiedAxis(CurveAxis):
    """All columns without ties have the same curves in their ranks, but for the rows' order."""

    def __init__(self, ranks: np.ndarray, source: int) -> None:
        self._ranks, self._in_order = ranks, _ranks_in_order(len(ranks))
        super().__init__(self._in_order.values[ranks], source)

    def _polynomials(self, degree: int) -> np.ndarray:
        return self._in_order.curves(degree).take(self._ranks, axis=1)


@lru_cache(maxsize=4)
def _ranks_in_order(size: int) -> CurveAxis:
    return CurveAxis(_positions(size)[::2])


@lru_cache(maxsize=4)
def _positions(size: int) -> np.ndarray:
    """Those of the mean ranks 1/2, 1, 3/2 and so on."""
    return rank_positions(ndtri(np.arange(1, 2 * size) / (2 * size)))


class CategoryAxis(CurveAxis):
    """A category's commonest levels, whose indicators all count as curves of the first degree."""

    def __init__(self, codes: np.ndarray, source: int) -> None:
        super().__init__(codes, source)
        self._curves = standardised(indicators(codes))

    def curves(self, degree: int) -> np.ndarray:
        return self._curves[: FEW_LEVELS * degree]

    def degrees(self, count: int) -> tuple[int, ...]:
        return (1,) * count
