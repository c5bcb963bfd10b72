"""Ties make neighbour distances zero. These functions tell their causes apart and undo them.

Where an argument is (..., row, column), it may be a stack of tables, and each is treated alone.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import scipy

from .points import Points

FEW_LEVELS = 12
# A value in more than this share of the rows, such as a floor, is a heavy tie.
HEAVY_TIE = 0.1
_NEARBY_GAPS = 8
_SPIKE_HEIGHT = 10
# With more columns than this, rows do not coincide by rounding unless they are nearly discrete.
_MOST_GRID_COLUMNS = 8
_QUICKLY_SORTED = 1000


class Levels(NamedTuple):
    """The distinct `values` of (..., row) columns, lowest first, and the level `of_rows`.

    Columns with fewer levels than the others end in `counts` of 0.
    """

    values: np.ndarray
    counts: np.ndarray
    of_rows: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray) -> Self:
        *stack, size = columns.shape
        columns = columns.reshape(-1, size)
        firsts = np.arange(len(columns))[:, None]
        order = columns.argsort() + size * firsts
        ordered, ranks = columns.ravel()[order], np.zeros(columns.shape, dtype=np.intp)
        np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1, out=ranks[:, 1:])
        most = ranks[:, -1].max(initial=0) + 1
        places, values = ranks + most * firsts, np.zeros(len(columns) * most, columns.dtype)
        of_rows = np.empty(columns.size, dtype=np.intp)
        values[places], of_rows[order] = ordered, ranks
        counts = np.bincount(places.ravel(), minlength=len(values))
        by_level = (part.reshape(*stack, most) for part in (values, counts))
        return cls(next(by_level), next(by_level), of_rows.reshape(*stack, size))

    def mean_ranks(self) -> np.ndarray:
        """Each row's rank, from 1/2. Tied rows share their mean."""
        return self.by_row(self.counts.cumsum(axis=-1) - self.counts / 2)

    def by_row(self, by_level: np.ndarray) -> np.ndarray:
        firsts = np.arange(0, by_level.size, by_level.shape[-1]).reshape(*by_level.shape[:-1], 1)
        return np.asarray(by_level.ravel()[self.of_rows + firsts])

    def _gaps(self) -> np.ndarray:
        """From each level to the next, which is infinitely far from the last."""
        gaps = np.full(self.values.shape, np.inf)
        np.copyto(gaps[..., :-1], np.diff(self.values), where=self.counts[..., 1:] > 0)
        return gaps

    def steps(self) -> np.ndarray:
        """The step to which each level seems rounded: the smallest gap among those around it.

        A local step follows grids that are uneven, such as logged counts or significant digits.
        """
        steps = scipy.ndimage.minimum_filter1d(self._gaps(), _NEARBY_GAPS, mode="nearest")
        return np.where(steps < np.inf, steps, 1)

    def on_grid(self) -> np.ndarray:
        """For each row, a whole number. Those of levels that are one step apart differ by 1."""
        moves = np.where(self._gaps() < 1.75 * self.steps(), 1, 2)
        return self.by_row(moves.cumsum(axis=-1) - moves)

    def spikes(self) -> np.ndarray:
        """For each row, the number from 1 of its spike, such as inflated zeros, or else 0."""
        beside = np.zeros_like(self.counts)
        beside[..., :-1] = self.counts[..., 1:]
        beside[..., 1:] = np.maximum(beside[..., 1:], self.counts[..., :-1])
        is_spike = self.counts > np.maximum(np.sqrt(self.of_rows.shape[-1]), _SPIKE_HEIGHT * beside)
        return self.by_row(is_spike.cumsum(axis=-1) * is_spike)


def tied_columns(values: np.ndarray) -> np.ndarray:
    """Which columns of (..., row, column) values hold some value twice."""
    ordered = np.sort(values.mT)
    return (ordered[..., 1:] == ordered[..., :-1]).any(axis=-1)


def has_few_levels(column: np.ndarray) -> bool:
    """Whether a numeric column counts as discrete."""
    return len(np.unique(column)) <= FEW_LEVELS


def largest_tie(column: np.ndarray) -> float:
    """The share of the rows that hold the commonest value."""
    return float(np.unique(column, return_counts=True)[1].max() / len(column))


def is_heavily_tied(column: np.ndarray) -> bool:
    """Whether a column is discrete or has a heavy tie.

    Subtracting a fitted curve from such a column would turn each tie into a copy of that curve.
    """
    return has_few_levels(column) or largest_tie(column) > HEAVY_TIE


def _lexical_order(keys: np.ndarray) -> np.ndarray:
    """`np.lexsort`, but a key of many rows sorts only those that the later keys leave tied."""
    size = keys.shape[-1]
    if keys.ndim > 2 or size <= _QUICKLY_SORTED:
        return np.lexsort(keys)
    order, open_places, runs = np.arange(size), np.arange(size), np.zeros(size, dtype=np.intp)
    for key in (*keys[::-1], np.arange(size)):
        rows = order[open_places]
        codes = key[rows]
        if runs.any():
            codes = runs * size + np.unique(codes, return_inverse=True)[1]
        by_code = codes.argsort()
        order[open_places], codes = rows[by_code], codes[by_code]
        same = codes[1:] == codes[:-1]
        if not same.any():
            break
        tied = np.append(same, False) | np.append(False, same)
        open_places, runs = open_places[tied], np.append(0, np.cumsum(~same))[tied]
    return order


def row_codes(values: np.ndarray) -> np.ndarray:
    """Number the distinct rows in lexicographic order."""
    if values.shape[1] == 0:
        return np.zeros(len(values), dtype=np.intp)
    order = values[:, 0].argsort() if values.shape[1] == 1 else _lexical_order(values.T[::-1])
    ordered = values[order]
    codes = np.zeros(len(values), dtype=np.intp)
    codes[order[1:]] = np.cumsum((ordered[1:] != ordered[:-1]).any(axis=1))
    return codes


def grid_steps(column: np.ndarray) -> np.ndarray:
    """For each row, the step to which its value seems rounded."""
    levels = Levels.of(column)
    return levels.by_row(levels.steps())


def break_ties(points: Points, seed: int) -> Points:
    """Move tied rows apart by a random amount smaller than the rounding step, for a test.

    Every row gets independent noise, so rows that were exchangeable still are.
    """
    if not tied_columns(points.values).all() or row_codes(points.values).max() == len(points) - 1:
        return points
    steps = np.ones_like(points.values)
    for position in np.flatnonzero(~points.categorical):
        steps[:, position] = grid_steps(points.values[:, position])
    noise = np.random.default_rng(seed).uniform(-0.5, 0.5, steps.shape)
    # In many columns full-width noise would add up and drown the real distances.
    return replace(points, values=points.values + noise * steps / points.dimension)


def dequantise(values: np.ndarray, columns: np.ndarray, width: float) -> np.ndarray:
    """Spread some `columns` of (..., row, column) values over `width` of their grid steps.

    Cells do not overlap, so divergences and information keep their true values. The offsets are
    a fixed pseudo-random table, used in an order that the data's own order does not affect.
    """
    if not columns.any():
        return values
    levels = Levels.of(values.mT)
    profiles = levels.counts.view(f"S{levels.counts.shape[-1] * levels.counts.itemsize}")[..., 0]
    column_order = profiles.argsort(kind="stable")
    keys = np.take_along_axis(values.mT, column_order[..., None], axis=-2)
    row_order = _lexical_order(np.moveaxis(keys, -2, 0))
    places = np.empty_like(row_order)
    np.put_along_axis(places, row_order, np.arange(values.shape[-2]), axis=-1)
    # The chosen columns take the lines of the table in turn.
    turns = np.take_along_axis(columns, column_order, axis=-1).cumsum(axis=-1) - 1
    lines = np.take_along_axis(turns, column_order.argsort(), axis=-1)
    table = np.random.default_rng(0).uniform(-0.5, 0.5, (lines.max() + 1, values.shape[-2]))
    steps = levels.by_row(width * levels.steps() * columns[..., None])
    return np.asarray(values + (steps * table[lines[..., None], places[..., None, :]]).mT)


def point_masses(values: np.ndarray) -> np.ndarray:
    """Number from 1 the spikes of (..., row, column) values, by column. Other values get 0."""
    spikes, tied = np.zeros(values.shape), tied_columns(values)
    spikes.mT[tied] = Levels.of(values.mT[tied]).spikes()
    return spikes


def rows_without_copies(
    values: np.ndarray, categorical: np.ndarray, samples: np.ndarray | None = None
) -> np.ndarray:
    """Indices that keep one of each record that was entered several times.

    Rows that coincide because they are rounded or discrete are all kept: there, most rows also
    have a near miss one grid step away. A row that is more than sqrt(n) of the data is a point
    mass, and keeps its share. Each of the `samples` keeps its own rows, but all are judged
    together, or one might lose a common value that another keeps.
    """
    everything = np.arange(len(values))
    codes = row_codes(values)
    counts = np.bincount(codes)
    point_mass = counts > np.sqrt(len(values))
    if categorical.all() or (counts[~point_mass] == 1).all():
        return everything
    order = np.argsort(codes, kind="stable")
    starts = np.cumsum(counts) - counts
    if _mostly_near_misses(values[order[starts]][:, ~categorical]):
        return everything
    parts = [order] if samples is None else [order[samples[order] == s] for s in np.unique(samples)]
    return np.concatenate([_first_copies(rows, codes[rows], point_mass) for rows in parts])


def _first_copies(rows: np.ndarray, codes: np.ndarray, point_mass: np.ndarray) -> np.ndarray:
    """The `codes` of the rows are sorted."""
    counts = np.bincount(codes, minlength=len(point_mass))
    others = counts[~point_mass & (counts > 0)]
    kept = np.where(point_mass, np.ceil(counts / (others.mean() if len(others) else 1)), 1)
    return np.asarray(rows[np.arange(len(rows)) - codes.searchsorted(codes) < kept[codes]])


def _mostly_near_misses(distinct: np.ndarray) -> bool:
    positions = Levels.of(distinct.T).on_grid()
    finest = sorted(positions, key=np.max)[-_MOST_GRID_COLUMNS:]
    grid = np.column_stack(finest)
    probes = grid[:: 1 + len(grid) // 1000]
    nearest = scipy.spatial.KDTree(grid).query(probes, k=2, p=np.inf, distance_upper_bound=1.5)[0][
        :, 1
    ]
    return bool(np.mean(nearest <= 1) > 0.5)


def most_cells(rows: int) -> float:
    """Up to this many cells, the bias of counting is below the noise of a neighbour estimate."""
    return 2 * float(np.sqrt(rows))
