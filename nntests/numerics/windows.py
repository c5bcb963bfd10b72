"""Windows of every length along a series, and the contrasts of features and edges over them.

A window has three ends and three weights. Its contrast is the weighted sum of a centred feature's
cumulative sums at those ends, and there are three shapes:

- a split sets all rows before a point against all rows after it;
- a burst sets a run of rows against all the others;
- a step sets a run against the next one, which sees most when there are many changes.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels.scan import contrast_maxima, edge_contrasts, wide_contrast_maxima
from ..kernels.simd import WIDTH
from .features import inverse

SHORTEST = 4
# Windows are this many cells long, and cells double in size, so each costs about 4 windows.
_LENGTHS = (4, 6)
_SPLIT_CELLS = 64
# From this many features on, it is faster to fill a vector with features than with windows.
_WIDE = 48
_SHAPES = {"split": (0, 0, 1), "burst": (-1, 0, 1), "step": (1, -2, 1)}


class WindowRun(NamedTuple):
    """Windows of one shape and length, a cell apart. `places` are the first one's three bounds."""

    shape: str
    cell: int
    places: tuple[int, int, int]
    windows: int


class Windows:
    """The windows on `size` rows whose cells have at least `finest` rows.

    Attributes
    ----------
    groups : list of (str, int)
        Each shape with each size of cell. Maxima are taken over the windows of a group.
    """

    def __init__(self, size: int, finest: int) -> None:
        self.size, runs, grids = size, [], list[np.ndarray]()
        start, cell, split = 0, finest, None
        while (cells := size // cell) >= 2 * _LENGTHS[0] or not grids:
            grids.append(np.arange(cells + 1) * size // cells)
            if split is None and cells < 2 * _SPLIT_CELLS:
                margin = max(cells // 16, -(-SHORTEST // cell))
                split = WindowRun(
                    "split", cell, (start, start, start + margin), cells - 2 * margin + 1
                )
            for length in _LENGTHS:
                if 2 * length <= cells:
                    ends = start, start, start + length
                    runs.append(WindowRun("burst", cell, ends, cells - length + 1))
            for length in _LENGTHS:
                if 3 * length <= cells:
                    ends = start, start + length, start + 2 * length
                    runs.append(WindowRun("step", cell, ends, cells - 2 * length + 1))
            start, cell = start + cells + 1, 2 * cell
        assert split
        runs.insert(0, split)
        keys = [(run.shape, run.cell) for run in runs]
        self.groups = list(dict.fromkeys(keys))
        self._first_runs = [keys.index(group) for group in self.groups]
        self._bounds = np.concatenate(grids).astype(np.uint32)
        places, counts = np.array([run.places for run in runs]), np.array([r.windows for r in runs])
        self._run_weights = np.array([_SHAPES[run.shape] for run in runs], dtype=np.float32)

        # The kernel wants whole vectors, so each run repeats its last window with a norm of zero.
        padded = counts + -counts % WIDTH
        starts, run_of = padded.cumsum() - padded, np.arange(len(runs)).repeat(padded)
        offsets, lasts = np.arange(padded.sum()) - starts[run_of], counts[run_of] - 1
        self._runs = np.column_stack([places, starts, padded])
        self._starts = np.append(starts[self._first_runs], padded.sum())
        self._places = places[run_of] + np.minimum(offsets, lasts)[:, None]
        self._ends, self._run_of = self._bounds[self._places], run_of
        self._weights = self._run_weights[run_of]
        (a, b, c), (u, v, w) = self._ends.T.astype(float), self._weights.T
        squares = a * (u + v + w) ** 2 + (b - a) * (v + w) ** 2 + (c - b) * w**2
        variances = squares - (a * u + b * v + c * w) ** 2 / size
        self._norms = ((offsets <= lasts) / variances).astype(np.float32)

    def scanner(self, features: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """For orders, (order, 2, group): the top mean z² of float32 features, and the top z²."""
        kernel: Callable[..., np.ndarray] = contrast_maxima
        values = features
        tables = self._bounds, self._runs, self._run_weights, self._norms
        if len(features) >= _WIDE:
            kernel, tables = wide_contrast_maxima, self._in_row_order
            values = np.zeros((self.size, len(features) + -len(features) % WIDTH), np.float32)
            values[:, : len(features)] = features.T

        def maxima(orders: np.ndarray) -> np.ndarray:
            tops = kernel(values, orders, *tables)
            tops[:, 0] /= len(features)
            return np.maximum.reduceat(tops, self._first_runs, axis=2)

        return maxima

    @cached_property
    def _in_row_order(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The tables of `wide_contrast_maxima`. Each size of cell reuses a few slots in turn."""
        order, ring = self._bounds.argsort(kind="stable"), 2 * max(_LENGTHS) + 1
        slots = (np.cumsum(self._bounds == 0) - 1) * ring + np.arange(len(order)) % ring
        real = np.flatnonzero(self._norms)
        ended = inverse(order)[self._places[real, 2]]
        real = real[ended.argsort(kind="stable")]
        counts = np.bincount(ended, minlength=len(order)).cumsum()
        marks = np.column_stack([self._bounds[order], slots[order], counts])
        windows = np.column_stack([slots[self._places[real]], self._run_of[real]])
        return (
            marks.astype(np.int32),
            windows.astype(np.uint16),
            self._run_weights,
            self._norms[real],
        )

    def best(self, features: np.ndarray, group: int, single: bool) -> np.ndarray:
        """The ends of the window that gives one of those maxima, in the rows' own order."""
        part = slice(*self._starts[group : group + 2])
        ends, merged = self._ends[part], np.zeros(part.stop - part.start)
        for feature in features:
            squares = (np.append(0, feature.cumsum())[ends] @ self._weights[part.start]) ** 2
            merged = np.maximum(merged, squares) if single else merged + squares
        return ends[np.argmax(merged * self._norms[part])].astype(int)

    def _edge_scores(self, edges: np.ndarray, orders: np.ndarray) -> np.ndarray:
        rows = orders.shape[1]
        cells = (np.arange(rows) * self.size // rows).astype(np.uint32)
        values = edge_contrasts(edges, orders, cells, self._ends, self._weights)
        return values * self._norms * np.float32(self.size / np.sqrt(4 * len(edges)))

    def edge_maxima(self, edges: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """(order, group): about the top z-score of the number of edges that stay on one side.

        The rows are dealt into `size` equal cells, and the windows are made of those.
        """
        return np.maximum.reduceat(self._edge_scores(edges, orders), self._starts[:-1], axis=1)

    def best_for_edges(self, edges: np.ndarray, rows: int, group: int) -> np.ndarray:
        part = slice(*self._starts[group : group + 2])
        scores = self._edge_scores(edges, np.arange(rows, dtype=np.uint32)[None])[0, part]
        return self._ends[part][scores.argmax()].astype(int) * rows // self.size
