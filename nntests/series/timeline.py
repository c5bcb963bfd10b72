"""Series side by side on one clock, from which lagged columns are taken."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ..conditioning.learning.covariates import MOST_ROWS, Covariates
from ..conditioning.residuals import working_scale
from ..inputs.frames import read
from ..inputs.time import Clock
from ..inputs.variables import NanPolicy, Variable, paired
from ..numerics.features import indicators
from ..numerics.outliers import winsorised
from ..numerics.whitening import whitened
from .time_index import at_shared_times, even_clock

FEWEST_ROWS = 20
MOST_COLUMNS = 50
_SLOW = 0.92  # An autocorrelation


class LaggedColumn(NamedTuple):
    """A column as it was `lag` steps ago, or its mean over the `width` steps that end then."""

    column: int
    lag: int
    width: int = 1


@dataclass(frozen=True)
class Timeline:
    """The columns that vary, each on the scale that suits a regression on its own past.

    `series` has the columns of each argument, and `steps` has each row's step on the `clock`.
    """

    values: np.ndarray
    categorical: np.ndarray
    names: tuple[Hashable, ...]
    series: dict[str, tuple[int, ...]]
    clock: Clock

    @classmethod
    def read(cls, nan_policy: NanPolicy, given: Any, **data: Any) -> Self:
        """A time at which any series is absent or incomplete is a gap in all of them."""
        if given is not None:
            data["given"] = given
        arguments, times = at_shared_times([read(name, value) for name, value in data.items()])
        variables = paired(nan_policy, **{argument.name: argument for argument in arguments})
        clock = even_clock(times, arguments).on_its_steps().rows(variables[0].origins[0].complete)
        steps = clock.steps
        _check_size(steps, sum(len(variable.names) for variable in variables))
        columns: list[np.ndarray] = []
        categorical, names = [], []
        series: dict[str, tuple[int, ...]] = {"given": ()}
        for name, variable in zip(data, variables, strict=True):
            varying = np.flatnonzero((variable.values != variable.values[0]).any(axis=0))
            series[name] = tuple(range(len(columns), len(columns) + len(varying)))
            for place in varying:
                column, label = variable.values[:, place], variable.names[place]
                categorical.append(variable.categorical[place])
                columns.append(column if categorical[-1] else _rescaled(column))
                unnamed = name if len(variable.names) == 1 else f"{name}[{label}]"
                names.append(label if isinstance(label, str) else unnamed)
        values = np.reshape(columns, (-1, len(steps))).T
        return cls(values, np.array(categorical, bool), tuple(names), series, clock)

    @property
    def steps(self) -> np.ndarray:
        return self.clock.steps

    def __len__(self) -> int:
        return len(self.steps)

    def title(self, series: str) -> str:
        return " + ".join(str(self.names[column]) for column in self.series[series]) or series

    @cached_property
    def lines(self) -> list[np.ndarray]:
        """For each column, (function, row): itself, or uncorrelated contrasts of its levels."""
        return [
            whitened(indicators(column)) if labels else column[None]
            for column, labels in zip(self.values.T, self.categorical, strict=True)
        ]

    def is_slow(self, column: int) -> bool:
        """Whether a column holds numbers that change little from one step to the next."""
        changes = np.diff(self.values[:, column])[np.diff(self.steps) == 1]
        return not self.categorical[column] and bool(1e-12 < changes.var() < 2 * (1 - _SLOW))

    def latest(self, lag: int | np.ndarray) -> np.ndarray:
        """For each row, the last row at least `lag` steps before it, or else the first row."""
        return np.maximum(self.steps.searchsorted(self.steps - lag, "right") - 1, 0)

    def complete(self, terms: Iterable[LaggedColumn]) -> np.ndarray:
        """Whether each row has all these lags. A mean makes do with the rows that there are."""
        present = np.ones(len(self), dtype=bool)
        for lag in {term.lag for term in terms if term.width == 1}:
            present &= self.steps[self.latest(lag)] == self.steps - lag
        return present

    def variable(self, terms: Sequence[LaggedColumn], rows: np.ndarray) -> Variable:
        """These lags, at rows that have them."""
        values = np.transpose([self.values[self.latest(t.lag)[rows], t.column] for t in terms])
        categorical = self.categorical[[term.column for term in terms]]
        return Variable(values, categorical, tuple(range(len(terms))), False)

    def functions(self, terms: Iterable[LaggedColumn]) -> np.ndarray:
        """(function, row): the `lines` of these terms."""
        parts = [
            self.lines[column][:, self.latest(lag)]
            if width == 1
            else running_mean(self.lines[column], self.steps, lag, width)
            for column, lag, width in terms
        ]
        return np.vstack([np.empty((0, len(self))), *parts])


def running_mean(functions: np.ndarray, steps: np.ndarray, lag: int, width: int) -> np.ndarray:
    """Over the `width` steps that end `lag` steps ago. Without any, the first value after them."""
    starts = steps.searchsorted(steps - lag - width, "right")
    stops = np.maximum(steps.searchsorted(steps - lag, "right"), starts + 1)
    sums = np.cumsum(np.c_[np.zeros(len(functions)), functions], axis=1)
    return (sums[:, stops] - sums[:, starts]) / (stops - starts)


def _rescaled(column: np.ndarray) -> np.ndarray:
    before = np.append(column[0], column[:-1])[:, None]
    if np.ptp(before) == 0:
        return winsorised(column)
    return working_scale(column, Covariates(Variable(before, np.zeros(1, bool), (0,), True)))


def _check_size(steps: np.ndarray, columns: int) -> None:
    if len(steps) > MOST_ROWS or columns > MOST_COLUMNS:
        raise ValueError(
            f"The series may have {MOST_ROWS:,} rows and {MOST_COLUMNS} columns in all, not "
            f"{len(steps):,} and {columns}; pass a shorter stretch, or fewer columns."
        )
    if (following := int(np.sum(np.diff(steps) == 1))) < FEWEST_ROWS:
        raise ValueError(
            f"The series have {following} rows that come one step after another row, and "
            f"need at least {FEWEST_ROWS}."
        )
