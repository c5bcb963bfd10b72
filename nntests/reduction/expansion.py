"""Functions of one variable's rows, among which to look for its summaries.

Arrays hold one standardised function in each row.
"""

from functools import cached_property

import numpy as np

from ..inputs.points import Points
from ..numerics import features
from ..numerics.features import standardised
from ..numerics.indicators import Indicators
from ..numerics.outliers import winsorised
from ..parallel.threads import spans

_ROWS_PER_FUNCTION, _MOST_FUNCTIONS, _MOST_CELLS = 12, 300, 2**25
_FEWEST_ROWS_IN_LEVEL = 8
_HIGHEST_DEGREE = 8
_RADIUS_DEGREE = 3
_BLOCK_CELLS = 2**16


class Expansion:
    """Normal scores for numbers, and indicators for the levels that have enough rows.

    `useful_rows` limits the functions, where a small sample is compared with a large one.
    """

    def __init__(self, points: Points, useful_rows: int | None = None) -> None:
        self.points, size = points, len(points)
        self.most = max(
            2,
            min((useful_rows or size) // _ROWS_PER_FUNCTION, _MOST_FUNCTIONS, _MOST_CELLS // size),
        )
        self.numbers = np.flatnonzero(~points.categorical)
        self.scores = features.normal_scores(points.values.T[self.numbers])
        labels = np.flatnonzero(points.categorical)
        fewest = min(_FEWEST_ROWS_IN_LEVEL * size / (useful_rows or size), size // 8)
        codes = points.values.T[labels]
        self.indicators = Indicators(
            codes, [features.common_levels(c, fewest=fewest) for c in codes]
        )
        self.indicator_columns = labels[self.indicators.places]

    @cached_property
    def curves(self) -> np.ndarray:
        """(degree, numeric column, row): rank polynomials."""
        return features.rank_polynomials(self.scores, _HIGHEST_DEGREE)

    @cached_property
    def lines(self) -> np.ndarray:
        """One function for each number and level, or their principal components if too many."""
        scores, levels = standardised(self.scores), self.indicators
        count, size = len(scores) + len(levels), len(self.points)
        if count <= 3 * self.most or count > size:
            lines = np.vstack([scores, levels.dense()]) if len(levels) else scores
            if count <= 3 * self.most:
                return lines
            return standardised(features.principal_components(lines, self.most))
        variances, axes = features.leading_axes(levels.products(scores), self.most)
        weights = axes * np.sqrt(size / variances)[:, None]
        lines = levels.combined(weights[:, len(scores) :])
        if len(scores):
            lines += weights[:, : len(scores)] @ scores
        return lines

    def rich(self) -> np.ndarray:
        """`lines`, and then as many kinds of curve and product as the rows can afford."""
        parts, count, lines = [self.lines], len(self.numbers), self.lines

        def room(wanted: int) -> bool:
            return 0 < wanted <= self.most - sum(map(len, parts))

        if count > 1 and room(_RADIUS_DEGREE + 3):
            # A scale that all columns share shows in the distance from the centre.
            radius = features.normal_scores(np.sum(self.scores**2, axis=0, keepdims=True))
            radial = features.rank_polynomials(radius, _RADIUS_DEGREE)[:, 0]
            own = np.sum(self.points.values.T[self.numbers] ** 2, axis=0, keepdims=True)
            parts += [
                radial,
                radius,
                features.normal_scores(own),
                np.abs(self.scores).max(axis=0, keepdims=True),
            ]
        if room(count):
            parts.append(np.minimum(self.scores**2, 9))
        if room(count):
            parts.append(np.array([*map(winsorised, self.points.values.T[self.numbers])]))
        if count > 1 and len(parts) > 1 and room(2 * count):
            parts += [lines[:count] * curve for curve in parts[1][:2]]
        if room(len(lines) * (len(lines) - 1) // 2) and count:
            parts += [lines[first] * lines[first + 1 :] for first in range(min(count, len(lines)))]
        for curves in self.curves[2:] if room(count) else ():
            if room(count):
                parts.append(curves)
        if not parts[1:]:
            return lines
        # A few functions at a time stay in the cache, and need no second copy of them all.
        functions = np.empty((sum(map(len, parts)), lines.shape[1]))
        functions[: len(lines)], filled = lines, len(lines)
        while parts[1:]:  # Each part is freed once it is copied.
            part = parts.pop(1)
            for some in spans(len(part), _BLOCK_CELLS / lines.shape[1]):
                functions[filled:][some] = standardised(part[some])
            filled += len(part)
        return functions


def related_columns(x: Expansion, y: Expansion) -> tuple[np.ndarray, np.ndarray]:
    """Which columns of each clearly depend on some column of the other, taken one by one."""
    (first, x_columns, x_low), (second, y_columns, y_low) = _probes(x), _probes(y)
    products = np.zeros((len(first), len(second)), dtype=np.float32)
    products[:, :y_low] = first @ second[:y_low].T
    products[:x_low] = first[:x_low] @ second.T
    curves = [products, y.indicators.times(first).T]
    levels = [x.indicators.times(second), x.indicators.times(y.indicators)]
    squares = np.block([curves, levels]) ** 2 / len(x.points)
    clear = squares > 2 * np.log(np.count_nonzero(squares) + 1) + 6
    x_related, y_related = (_has_many_levels(side.points) for side in (x, y))
    x_related[x_columns[clear.any(axis=1)]] = True
    y_related[y_columns[clear.any(axis=0)]] = True
    return x_related, y_related


def _probes(side: Expansion) -> tuple[np.ndarray, np.ndarray, int]:
    """The curves, the column of each curve and indicator, and how many have degree 1 or 2."""
    columns = np.append(np.tile(side.numbers, len(side.curves)), side.indicator_columns)
    return side.curves.reshape(-1, len(side.points)), columns.astype(int), 2 * len(side.numbers)


def _has_many_levels(points: Points) -> np.ndarray:
    """Indicators cannot clear a column with more levels than they cover."""
    many = points.categorical.copy()
    many[many] = [len(np.unique(c)) > features.MOST_LEVELS for c in points.values.T[many]]
    return many
