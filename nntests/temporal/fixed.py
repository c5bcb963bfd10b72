"""Variables that were fixed beforehand, such as the time, the month or a pattern of doses.

They have no noise, so they are no series. Against one of them, a trend or a season is the finding.
"""

import numpy as np

from ..inputs.ties import has_few_levels
from ..inputs.time import Clock
from ..inputs.variables import Variable
from .seasons import settles

# The fifth differences of a curve's steps, as a share of those steps. Independent noise leaves more
# than ten, and none of the series in benchmarks/run.py real-series is below it.
_NO_NOISE = 1e-4


def is_fixed(variable: Variable) -> bool:
    """Whether every column was fixed beforehand, as the time or a pattern of doses is."""
    clock = variable.own_clock()
    clock, values = clock.rows(clock.order), variable.values[clock.order]
    return all(tells_time(c, clock) or repeats(c, clock) or _is_curve(c) for c in values.T)


def tells_time(column: np.ndarray, clock: Clock) -> bool:
    """Whether a column passes through a few stages in turn, or keeps pace with the clock."""
    places = np.flatnonzero(np.diff(column)) + 1
    if has_few_levels(column):
        return len(places) < len(np.unique(column))
    changes = np.diff(column)[places - 1]
    if abs(np.sign(changes).sum()) < len(changes):
        return False
    # It strays from a straight line by less than one of its own steps.
    values = (column[places] - column[0]) / changes.mean()
    return any(
        np.ptp(values - np.interp(times, times[[0, -1]], values[[0, -1]])) < 1
        for times in (places, clock.times[places], clock.steps[places])
    )


def repeats(column: np.ndarray, clock: Clock) -> bool:
    """Whether the phase of a calendar's cycle, or of a whole period, settles each value."""
    size = len(column)
    if 2 * len(np.unique(column)) > size:
        return False

    def follows(phases: np.ndarray) -> bool:
        return bool(2 * (phases.max() + 1) <= size and settles(phases, column))

    if any(cycle.phases is not None and follows(cycle.phases) for cycle in clock.calendar):
        return True
    # A period must bring the first change of value round again.
    first = int(np.argmax(column != column[0]))
    again = np.flatnonzero((column[1:] == column[first]) & (column[:-1] == column[0]))[1:9] + 1
    return any(
        period <= size / 2 and follows(steps % period)
        for steps in (np.arange(size), clock.steps)
        for period in (steps[again] - steps[first]).tolist()
    )


def _is_curve(column: np.ndarray) -> bool:
    """Whether it lies on a curve with no noise at all, as a logarithm of the time does."""
    steps = np.diff(column / np.abs(column).max())
    return bool(
        len(steps) > 6
        and np.median(np.abs(np.diff(steps, 5))) < _NO_NOISE * np.median(np.abs(steps))
    )
