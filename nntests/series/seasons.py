"""Trends and fixed seasons. Two series that share one predict each other without any link."""

from typing import NamedTuple

import numpy as np

from ..numerics.features import standardised
from ..temporal.autoregression import autoregression
from ..temporal.seasons import Season, find_seasons, periods_of, spread_seasons, without_seasons
from .timeline import Timeline

_ROWS_PER_FUNCTION = 3


class Calendar(NamedTuple):
    """(function, row): the time, and then seasons with the `periods`."""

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
