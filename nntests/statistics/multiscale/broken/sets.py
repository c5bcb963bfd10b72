"""Sets of rows that the sorted columns single out, found for all columns at once."""

from typing import NamedTuple, Self

import numpy as np

from ....inputs.ties import FEW_LEVELS

# A tail holds at most this share of the rows, and each is this many times as long as the last.
_LONGEST_TAIL, _TAIL_GROWTH = 1 / 8, 2**0.25


class RowSets(NamedTuple):
    """Each set is `members[start:stop]`. Those of one column stand together."""

    members: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    columns: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return self.stops - self.starts

    def only(self, chosen: np.ndarray) -> Self:
        return type(self)(self.members, *(part[chosen] for part in self[1:]))


class SortedColumns:
    """Every column's rows in order of value, one column after the other."""

    def __init__(self, columns: np.ndarray, categorical: np.ndarray) -> None:
        self.size, self.categorical = columns.shape[1], categorical
        self._order = columns.argsort(axis=1)
        self._values = np.sort(columns, axis=1)  # This is quicker than taking them in that order.
        self._new = np.ones((len(self._order), self.size + 1), dtype=bool)
        self._new[:, 1:-1] = self._values[:, 1:] != self._values[:, :-1]
        self.levels = self._new.sum(axis=1) - 1

    def repeated_values(self) -> RowSets:
        """The rows of each value that occurs more than once, the commonest of a column first."""
        tied = np.flatnonzero(self.levels < self.size)
        firsts = np.flatnonzero(self._new[tied, :-1])
        sizes = np.diff(firsts, append=len(tied) * self.size)
        firsts, sizes = firsts[sizes > 1], sizes[sizes > 1]
        order = np.lexsort((-sizes, firsts // self.size))
        firsts, sizes = firsts[order], sizes[order]
        stops = np.cumsum(sizes)
        places = np.arange(sizes.sum()) + np.repeat(firsts - stops + sizes, sizes)
        members = self._order[tied].ravel()[places]
        return RowSets(members, stops - sizes, stops, tied[firsts // self.size])

    def common_values(self, repeated: RowSets) -> RowSets:
        """The rows whose value occurs at least 2, 4, 8 ... times. Rounding makes values common."""
        octaves, columns = np.log2(repeated.sizes).astype(int), repeated.columns
        last = (np.diff(octaves, append=0) != 0) | (np.diff(columns, append=-1) != 0)
        nested = repeated._replace(starts=repeated.starts[columns.searchsorted(columns)])
        return nested.only(last & (self.levels[columns] > FEW_LEVELS))

    def tails(self) -> tuple[RowSets, RowSets]:
        """The lowest and the highest rows: for a range of lengths, and those beyond a wide gap.

        A gap is wide if it exceeds the distance from the value before it to the median.
        """
        numeric, most = (~self.categorical).nonzero()[0], int(self.size * _LONGEST_TAIL)
        values, order = self._values[numeric] / 4, self._order[numeric]  # Or a gap could overflow.
        places = np.arange(most + 1) ^ np.array([[0], [-1]])  # From the start, and from the end.
        ends, members = values[:, places], order[:, places[:, :most]].ravel()
        inner = np.abs(ends[:, :, 1:] - values[:, self.size // 2, None, None])
        gaps = np.abs(ends[:, :, 1:] - ends[:, :, :-1])
        # A tail never splits equal values, so it is the first that reaches its length.
        steps = np.zeros(ends.shape)
        steps[:, :, 1:] = (gaps > 0) * (np.log(places[0, 1:]) // np.log(_TAIL_GROWTH) + 1)
        steps = np.maximum.accumulate(steps, axis=2)
        on_grid = steps[:, :, 1:] > steps[:, :, :-1]

        def sets(chosen: np.ndarray) -> RowSets:
            lasts = chosen.ravel().nonzero()[0]
            ends = lasts // max(most, 1)
            return RowSets(members, ends * most, lasts + 1, numeric[ends // 2])

        return sets(on_grid), sets((gaps > inner) & (inner > 0))

    def bins(self, count: int) -> RowSets:
        """About `count` runs of neighbouring values in each column, of about equal size."""
        firsts = np.flatnonzero(self._new[:, :-1])
        starts = firsts[np.diff(firsts * count // self.size, prepend=-1) > 0]
        stops = np.append(starts[1:], self._order.size)
        return RowSets(self._order.ravel(), starts, stops, starts // self.size)
