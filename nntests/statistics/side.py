"""One variable as the default statistic sees it: where to look, and what to look for."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from ..inputs.points import Points
from ..inputs.ties import row_codes
from ..kernels.threads import serial_blas
from . import features
from .neighbourhoods import Neighbourhoods, tree_order
from .space import Space

HIGHEST_DEGREE = 8
_MOST_LEADS = 8
_MOST_AXES = 256
_MOST_WAVE_COLUMNS = 3


class Layout:
    """The order in which a variable's rows are listed, with neighbours close together."""

    def __init__(self, points: Points, seed: int) -> None:
        # Shuffling first keeps the rows' positions, which reveal the labels, out of every tie.
        self.order = self.shuffle = np.random.default_rng(seed).permutation(len(points))
        points = _ties_between_levels_shuffled(points, self.shuffle)
        self.cells = _few_cells(points)
        if self.cells is None:
            self.order = self.shuffle[tree_order(points.values[self.shuffle])]
        self.points = points.rows(self.order)

    def neighbourhoods(self) -> Neighbourhoods | None:
        return Neighbourhoods(Space.of(self.points)) if self.cells is None else None


class Side:
    """Arrays of functions list the rows in `order`; `as_responses` undoes that."""

    def __init__(self, layout: Layout, strata: np.ndarray | None) -> None:
        self._strata = None if strata is None else np.unique(strata, return_inverse=True)[1]
        self.order, self._shuffle, self._cells = layout.order, layout.shuffle, layout.cells
        self._places = np.argsort(self.order)
        self._points = points = layout.points
        self._raw_scores = features.normal_scores(
            features.numeric_columns(points.values, points.categorical)
        )
        self.scores = features.standardised(self._raw_scores)
        with serial_blas:
            self._axes = features.principal_components(self.scores, _MOST_AXES)
        levels = HIGHEST_DEGREE + 1 if self._cells is None else self._cells.max() + 1
        self.degree = 1 if points.categorical.all() else int(min(HIGHEST_DEGREE, levels - 1))

    def keep_axes(self, count: int) -> None:
        """Replace the columns by their leading principal components."""
        self.scores = self._axes[:count] / np.sqrt(np.mean(self._axes[:count] ** 2))
        self._raw_scores = features.normal_scores(self.scores)

    def curves(self, degree: int) -> np.ndarray:
        return features.rank_polynomials(self._raw_scores, min(degree, self.degree))

    def as_responses(self, functions: np.ndarray) -> np.ndarray:
        """Centred within any strata, so that what permuting cannot change adds nothing."""
        responses = functions.astype(np.float32).take(self._places, axis=1)
        if self._strata is not None:
            for response in responses:
                response -= features.group_means(self._strata, response)
        return responses

    def leads(self) -> np.ndarray:
        """The few main directions of the rows, with a total variance of one."""
        leads = self._axes[:_MOST_LEADS]
        return leads / np.sqrt(np.sum(leads**2) / leads.shape[1])

    def even_leads(self, floor: float) -> tuple[np.ndarray, float]:
        """`leads` as about uniform responses, so that a distance means as much in the tails.

        With them, how much floor / (floor + d²) varies between pairs of rows taken at random.
        """
        leads = self.leads()
        spreads = leads.std(axis=1, keepdims=True)
        even = (ndtr(leads / spreads) - 0.5) * np.sqrt(12) * spreads
        gaps = np.diff(even[:, self._places[self._shuffle]], axis=1)
        spread = np.std(floor / (floor + np.sum(gaps**2, axis=0)))
        return self.as_responses(even), max(float(spread), 0.01)

    def summaries(self, curves: np.ndarray) -> dict[str, np.ndarray]:
        """Functions of all columns at once, by the name of the component that uses them."""
        found, size = {}, len(self.order)
        if self._points.dimension > 1:
            axes = features.standardised(self._axes[: max(1, size // 4)])
            found["decorrelated trend"] = axes
            found["covariance"] = features.standardised(axes**2)
            if self._cells is not None:
                found["cells"] = features.standardised(features.indicators(self._cells[self.order]))
        if len(curves) > 1:
            found["spread"] = features.standardised(curves[1].sum(axis=0, keepdims=True))
        numeric = self._points.values.T[~self._points.categorical]
        if self._cells is None and 0 < len(numeric) <= _MOST_WAVE_COLUMNS:
            found["period"] = np.vstack([features.waves(column) for column in numeric])
        return found


def _ties_between_levels_shuffled(points: Points, shuffle: np.ndarray) -> Points:
    """Deal the codes out again: by frequency, and at random among equally common levels.

    Codes decide the tree's order and which levels count as the commonest. Dealt by the test's own
    seed, they can say nothing about the samples' labels or the other variable.
    """
    if not points.categorical.any():
        return points
    values = points.values.copy(order="K")
    for position in np.flatnonzero(points.categorical):
        codes, firsts, level_of, counts = np.unique(
            values[shuffle, position], return_index=True, return_inverse=True, return_counts=True
        )
        values[shuffle, position] = codes[np.argsort(np.lexsort((firsts, -counts)))][level_of]
    return replace(points, values=values)


def _few_cells(points: Points) -> np.ndarray | None:
    """The rows' cells, if there are so few that curves describe them fully."""
    one_category = points.dimension == 1 and points.categorical[0]
    most = features.MOST_LEVELS if one_category else HIGHEST_DEGREE + 1
    if len(np.unique(points.values[:, 0])) > most:
        return None
    codes = row_codes(points.values)
    return codes if codes.max() < most else None
