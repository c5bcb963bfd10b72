"""The part of the past that a series is regressed on."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..conditioning.learning.basis import Basis
from ..conditioning.learning.covariates import Covariates
from ..inputs.ties import row_codes
from ..inputs.variables import Variable
from ..numerics.features import standardised
from ..temporal.autoregression import autoregression
from ..temporal.seasons import Season, find_seasons, periods_of, spread_seasons, without_seasons
from .timeline import FEWEST_ROWS, LaggedColumn, Timeline

WIDTHS = (4, 16, 64, 256)
# With gaps, every further lag costs rows.
_KEPT_SHARE, _ROWS_PER_LINE = 0.4, 4
_ROWS_PER_CELL = 10
_ROWS_PER_FUNCTION = 3


class Calendar(NamedTuple):
    """(function, row): the time, and then seasons with the `periods`.

    Two series that share a trend or a season predict each other without any link.
    """

    functions: np.ndarray
    periods: tuple[float, ...]


def calendar(timeline: Timeline, columns: tuple[int, ...]) -> Calendar:
    """The seasons in the level or the spread of any of these columns."""
    clock, lines = timeline.clock, np.vstack([timeline.lines[column] for column in columns])
    seasons = find_seasons(lines, clock)
    rests = [without_seasons(line, seasons, clock.steps) for line in lines]
    seasons += spread_seasons([autoregression(rest).innovations for rest in rests], clock)
    trend = standardised(timeline.steps[None].astype(float))
    parts = [trend, *(season.functions() for season in seasons)]
    # A wave times the time follows a season that grows, or whose period is slightly off.
    parts += [Season(season.cycle, 1).functions() * trend for season in seasons[:1]]
    return Calendar(
        np.vstack(parts)[: len(timeline) // _ROWS_PER_FUNCTION], tuple(periods_of(seasons))
    )


@dataclass(frozen=True)
class History:
    """What a series is regressed on: freely on `curved` terms, and linearly on `straight` ones.

    `volatility` has the recent size of its innovations at each row, if that predicts the next. Rows
    must also have the `tested` terms, which are no part of the regression.
    """

    timeline: Timeline
    calendar: Calendar
    curved: tuple[LaggedColumn, ...]
    straight: tuple[LaggedColumn, ...] = ()
    volatility: tuple[np.ndarray, ...] = ()
    tested: tuple[LaggedColumn, ...] = ()

    @property
    def terms(self) -> tuple[LaggedColumn, ...]:
        return self.curved + self.straight

    @property
    def lags(self) -> dict[Hashable, list[int]]:
        """By the name of each column."""
        lags: dict[Hashable, list[int]] = {}
        for column, lag, width in sorted(self.terms):
            if width == 1:
                lags.setdefault(self.timeline.names[column], []).append(lag)
        return lags

    @property
    def lines(self) -> np.ndarray:
        """(function, row): the trend, the seasons and the straight terms."""
        return np.vstack([self.calendar.functions, self.timeline.functions(self.straight)])

    @cached_property
    def rows(self) -> np.ndarray:
        """Whether each row has all the terms."""
        return self.timeline.complete(self.terms + self.tested)

    def adding(
        self, curved: Sequence[LaggedColumn] = (), straight: Sequence[LaggedColumn] = ()
    ) -> "History":
        bent = tuple(dict.fromkeys([*self.curved, *curved]))
        rest = tuple(t for t in dict.fromkeys([*self.straight, *straight]) if t not in bent)
        return replace(self, curved=bent, straight=rest)

    def affording(
        self, curved: Sequence[LaggedColumn] = (), straight: Sequence[LaggedColumn] = ()
    ) -> "History":
        """With as many of these terms, in turn, as there are rows for."""
        history = self
        for term in (*curved, *straight):
            longer = history.adding([term]) if term in curved else history.adding((), [term])
            history = longer if history.affords(longer) else history
        return history

    def with_volatility_of(self, other: "History") -> "History":
        return replace(self, volatility=self.volatility + other.volatility)

    def affords(self, longer: "History") -> bool:
        """Whether a `longer` history keeps enough rows, and enough of them for each term."""
        lines, following = self.timeline.lines, np.sum(np.diff(self.timeline.steps) == 1)
        count = sum(len(lines[term.column]) for term in longer.terms) + len(self.calendar.functions)
        enough = min(_KEPT_SHARE * following, self.rows.sum())
        return bool(longer.rows.sum() >= max(FEWEST_ROWS, enough, _ROWS_PER_LINE * count))

    def given(self, rows: np.ndarray) -> Variable:
        """The curved terms and the volatility, at these rows."""
        lags = self.timeline.variable(self.curved, rows)
        values = np.column_stack([lags.values, *(sizes[rows] for sizes in self.volatility)])
        categorical = np.append(lags.categorical, np.zeros(len(self.volatility), dtype=bool))
        return Variable(values, categorical, tuple(range(len(categorical))), False)

    def covariates(self, rows: np.ndarray) -> Covariates:
        # In blocks of time, a slow series cannot pass for many independent rows and be overfitted.
        blocks = np.arange(len(rows)) // int(np.sqrt(len(rows)))
        given = self.given(rows)
        z, cells = Covariates(given, blocks), row_codes(given.values)
        if (cells.max() + 1) * _ROWS_PER_CELL <= len(rows):
            # A mean for each combination of a discrete history leaves nothing to search for.
            z.linear, z.saturated = Basis.of_groups(cells), True
        z.linear = z.linear.extended(self.lines[:, rows])
        return z


def means_before(timeline: Timeline, columns: Sequence[int], lag: int) -> list[LaggedColumn]:
    """Means over ever longer stretches, which hold a long memory in a few terms."""
    widths = [width for width in WIDTHS if 3 * width < len(timeline)]
    return [LaggedColumn(column, lag, width) for width in widths for column in columns]
