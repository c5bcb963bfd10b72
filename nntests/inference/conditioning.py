"""Takes a condition out of x and y, and finds the rows that share its value, or nearly."""

from dataclasses import replace

import numpy as np

from ..inputs.door import Variable
from ..inputs.points import Points, locate
from ..inputs.ties import FEW_LEVELS, row_codes
from ..kernels.threads import serial_blas
from ..statistics import features
from ..statistics.neighbours import nearby_cells
from ..statistics.regression import Smoother, evened

_ROWS_PER_STRATUM = 4
_MOST_ROWS = 200_000
_CELL_ROWS = 8
_ROWS_PER_COLUMN = 3
# A residual this small beside its variable is rounding: the condition determines the variable.
_DETERMINED = 1e-6


def is_discrete(points: Points, strata: np.ndarray) -> bool:
    """Whether rows share their value of the condition, so that a test can be exact."""
    codes = row_codes(np.c_[strata, points.values])
    shared = np.bincount(codes)[codes] >= _ROWS_PER_STRATUM
    return bool(points.categorical.all() or shared.mean() > 0.8)


class Condition:
    """What is given, and the `cells` within which rows may be rearranged."""

    def __init__(self, variable: Variable, strata: np.ndarray) -> None:
        self.points = points = locate(variable, scale=True)
        self.exact = is_discrete(points, strata)
        if self.exact:
            self.cells = row_codes(np.c_[strata, points.values])
            return
        if len(points) > _MOST_ROWS:
            raise ValueError(
                f"A test given continuous columns takes at most {_MOST_ROWS:,} rows, not "
                f"{len(points):,}; use a random subsample."
            )
        numeric, labels = points.values.T[~points.categorical], points.values[:, points.categorical]
        indicators = features.numeric_columns(labels, np.ones(labels.shape[1], dtype=bool))
        if len(points) < _ROWS_PER_COLUMN * (len(numeric) + len(indicators) + 1):
            raise ValueError(
                f"given has {len(numeric) + len(indicators)} columns and categories, too many to "
                f"adjust for with {len(points)} rows; give fewer, or more rows."
            )
        with serial_blas:
            self._smoother = Smoother(numeric, indicators)
        self.cells = nearby_cells(
            self._smoother.warped, row_codes(np.c_[strata, labels]), _CELL_ROWS
        )

    def remove_from(
        self, x: Variable, y: Variable, rng: np.random.Generator
    ) -> tuple[Variable, Variable]:
        """At each value of the condition this is one-to-one, so no information is lost."""
        if self.exact:
            return self._standardised_within(x), self._standardised_within(y)
        # A discrete variable's residual still betrays the condition. That is harmless in one.
        both_discrete = bool(_discrete(x).any() and _discrete(y).any())
        with serial_blas:
            return self._residuals(x, None, False), self._residuals(y, rng, both_discrete)

    def _standardised_within(self, variable: Variable) -> Variable:
        values, sizes = variable.values.copy(), np.bincount(self.cells)
        for position in np.flatnonzero(~_discrete(variable)):
            scores = features.normal_scores(values[None, :, position])[0]
            scores -= features.group_means(self.cells, scores)
            # Two rows of the overall variance steady that of a small stratum.
            variances = (np.bincount(self.cells, scores**2) + 2 * scores.var()) / (sizes + 1)
            varies = scores.std() > _DETERMINED
            values[:, position] = scores / np.sqrt(variances[self.cells]) if varies else 0
        return replace(variable, values=values)

    def _residuals(
        self, variable: Variable, rng: np.random.Generator | None, spread_levels: bool
    ) -> Variable:
        points = locate(variable, scale=True)
        columns = [np.zeros((int(points.dimension == 0), len(points)))]
        for column, categorical in zip(points.values.T, points.categorical, strict=True):
            few = len(np.unique(column)) <= (features.MOST_LEVELS if categorical else FEW_LEVELS)
            if few and spread_levels and rng:
                columns.append(self._quantile_residuals(column, rng))
            elif few or categorical:
                targets = features.indicators(column) if categorical else [column]
                columns += [self._unexplained(target, rng) for target in targets]
            else:
                columns.append(self._continuous_residuals(column, rng))
        values = np.vstack(columns).T
        count = values.shape[1]
        return Variable(
            values, np.zeros(count, bool), tuple(range(count)), variable.flat and count == 1
        )

    def _unexplained(self, target: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        """What the mean leaves.

        Fitting drains the same smooth patterns from x and y, which would make them look alike. So
        with `rng`, noise of the residuals' own size takes the place of what was drained.
        """
        fit = self._smoother.fit(target, unbiased=True)
        residuals = target - fit.smooth(target)
        if residuals.std() < _DETERMINED * target.std():
            return np.zeros(len(target))
        enlarged = residuals / np.sqrt(np.maximum(1 - fit.leverages, 1e-3))
        if rng is None:
            return enlarged
        drained = fit._replace(shrinkage=np.sqrt(1 - (1 - fit.shrinkage) ** 2))
        return residuals + drained.smooth(enlarged * rng.choice([-1, 1], len(target)))

    def _continuous_residuals(
        self, column: np.ndarray, rng: np.random.Generator | None
    ) -> np.ndarray:
        """On the column's own scale or an evened one, whichever leaves them more nearly normal."""
        scales = features.standardised(column), evened(column)
        oddness = []
        for target in scales:
            rest = features.standardised(target - self._smoother.fit(target).smooth(target))
            oddness.append(np.mean(rest**3) ** 2 + max(np.mean(rest**4) - 3, 0) ** 2 / 4)
        residuals = self._unexplained(scales[int(oddness[1] + 0.1 < 0.7 * oddness[0])], rng)
        return residuals / self._smoother.spreads(residuals)

    def _quantile_residuals(self, column: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A uniform draw from the span that the row's level takes in its fitted distribution."""
        levels, level_of = np.unique(column, return_inverse=True)
        fitted = [
            self._smoother.fit(below).smooth(below) for below in 1.0 * (column <= levels[:-1, None])
        ]
        edges = np.sort(np.clip(np.vstack([0 * column, *fitted, 0 * column + 1]), 0, 1), axis=0)
        rows = np.arange(len(column))
        return rng.uniform(edges[level_of, rows], edges[level_of + 1, rows])[None]


def _discrete(variable: Variable) -> np.ndarray:
    levels = np.array([len(np.unique(column)) for column in variable.values.T])
    return (variable.categorical | (levels <= FEW_LEVELS)) & (levels > 1)
