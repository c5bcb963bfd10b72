"""Series side by side on one clock, from which lagged columns are taken."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ..conditioning.learning.covariates import MOST_ROWS, Covariates
from ..conditioning.residuals import working_scale
from ..inputs.frames import read
from ..inputs.ties import is_heavily_tied
from ..inputs.variables import NanPolicy, Variable, paired
from ..numerics.features import group_means, indicators, standardised
from ..numerics.outliers import winsorised
from ..numerics.whitening import whitened
from .recordings import Recordings, in_recordings
from .time_index import at_shared_times, even_clock

FEWEST_ROWS = 20
MOST_COLUMNS = 50
# The steps between two recordings. Any number above 1 shows that they do not join.
_BETWEEN = 2
# The rows times the variance of the steps over that of the values. Most random walks have less.
_WALK = 25


class LaggedColumn(NamedTuple):
    """A column as it was `lag` steps ago, or its mean over the `width` steps that end then.

    A `step` is the column's change from one step earlier still.
    """

    column: int
    lag: int
    width: int = 1
    step: bool = False


@dataclass(frozen=True)
class Timeline:
    """The columns that vary, each on the scale that suits a regression on its own past.

    `series` has the columns of each argument. The rows are sorted by their `recordings` and time.
    `measured` has the same columns on their own scale, with the large values that `values` draw in.
    """

    values: np.ndarray
    categorical: np.ndarray
    names: tuple[Hashable, ...]
    series: dict[str, tuple[int, ...]]
    recordings: Recordings
    measured: np.ndarray

    @classmethod
    def read(
        cls, nan_policy: NanPolicy, given: Any, by: Any = None, reach: int = 1, **data: Any
    ) -> Self:
        """For lags up to `reach`. Where any series is absent or incomplete, all have a gap."""
        if given is not None:
            data["given"] = given
        arguments = [read(name, value) for name, value in data.items()]
        if panel := in_recordings(arguments, by):
            arguments, recordings = panel
        else:
            arguments, times = at_shared_times(arguments)
            rows = np.arange(len(times))
            recordings = Recordings(np.zeros_like(rows), rows, even_clock(times, arguments))
        variables = paired(nan_policy, **{argument.name: argument for argument in arguments})
        recordings = recordings.rows(variables[0].origins[0].complete).cut_at_breaks(reach)
        codes = recordings.codes
        starts = codes.searchsorted(codes)
        _check_size(_steps(recordings), sum(len(variable.names) for variable in variables))
        columns: list[tuple[np.ndarray, np.ndarray]] = []
        categorical, names = [], []
        series: dict[str, tuple[int, ...]] = {"given": ()}
        for name, variable in zip(data, variables, strict=True):
            varying = np.flatnonzero((variable.values != variable.values[starts]).any(axis=0))
            series[name] = tuple(range(len(columns), len(columns) + len(varying)))
            for place in varying:
                column, label = variable.values[:, place], variable.names[place]
                categorical.append(variable.categorical[place])
                columns.append((column, column) if categorical[-1] else _scales(column, codes))
                unnamed = name if len(variable.names) == 1 else f"{name}[{label}]"
                names.append(label if isinstance(label, str) else unnamed)
        values, measured = np.reshape(columns, (-1, 2, len(codes))).transpose(1, 2, 0)
        return cls(values, np.array(categorical, bool), tuple(names), series, recordings, measured)

    @cached_property
    def steps(self) -> np.ndarray:
        """Each row's step, if the recordings follow each other."""
        return _steps(self.recordings)

    @cached_property
    def starts(self) -> np.ndarray:
        """For each row, the first row of its recording."""
        return self.recordings.codes.searchsorted(self.recordings.codes)

    @property
    def ages(self) -> np.ndarray:
        """For each row, the steps since its recording began."""
        return np.asarray(self.steps - self.steps[self.starts])

    @cached_property
    def length(self) -> int:
        """The rows of the recording that the median row is in."""
        return int(np.median(np.bincount(self.starts)[self.starts]))

    def __len__(self) -> int:
        return len(self.values)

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
        """Whether a column holds numbers whose steps vary less than they themselves do."""
        changes = np.diff(self.values[:, column])[np.diff(self.steps) == 1]
        return not self.categorical[column] and bool(1e-12 < changes.var() < 1)

    def wanders(self, column: int) -> bool:
        """Whether a column returns to its mean as seldom as a random walk does."""
        values = self.values[:, column]
        return self.is_slow(column) and bool(np.sum(np.diff(values) ** 2) < _WALK * values.var())

    def latest(self, lag: int | np.ndarray) -> np.ndarray:
        """For each row, the last one at least `lag` steps before, or else its recording's first."""
        if self._has_no_gaps:
            return np.clip(np.arange(len(self)) - lag, self.starts, len(self) - 1)
        return np.maximum(self.steps.searchsorted(self.steps - lag, "right") - 1, self.starts)

    @cached_property
    def _has_no_gaps(self) -> bool:
        return bool((np.diff(self.steps) == 1).all())

    def complete(self, terms: Iterable[LaggedColumn]) -> np.ndarray:
        """Whether each row has all these lags. A mean makes do with the rows that there are."""
        present = np.ones(len(self), dtype=bool)
        for lag in {term.lag for term in terms if term.width == 1}:
            present &= self.steps[self.latest(lag)] == self.steps - lag
        return present

    def usable(self, rows: np.ndarray) -> int:
        """How many of these rows count. Each of several recordings spends two on its level."""
        counts = np.bincount(self.recordings.codes[rows])
        return int(np.maximum(counts - 2 * (self.recordings.number > 1), 0).sum())

    def variable(self, terms: Sequence[LaggedColumn], rows: np.ndarray) -> Variable:
        """These lags, at rows that have them."""
        values = np.transpose([self._lagged(self.values.T[t.column], t)[rows] for t in terms])
        categorical = self.categorical[[term.column for term in terms]]
        return Variable(values, categorical, tuple(range(len(terms))), False)

    def functions(self, terms: Iterable[LaggedColumn]) -> np.ndarray:
        """(function, row): the `lines` of these terms."""
        parts = [
            self._lagged(self.lines[term.column], term)
            if term.width == 1
            else self.running_mean(self.lines[term.column], term.lag, term.width)
            for term in terms
        ]
        return np.vstack([np.empty((0, len(self))), *parts])

    def as_measured(self, terms: Iterable[LaggedColumn]) -> np.ndarray:
        """(term, row): those of the terms that are numbers, on their own scale."""
        numbers = (term for term in terms if not self.categorical[term.column])
        lagged = [self._lagged(self.measured[:, term.column], term) for term in numbers]
        return np.reshape(lagged, (-1, len(self)))

    def _lagged(self, values: np.ndarray, term: LaggedColumn) -> np.ndarray:
        if term.step:  # A step across a gap is unknown, and counts as none.
            values = np.diff(values, prepend=0).round(10) * (np.diff(self.steps, prepend=0) == 1)
        return values[..., self.latest(term.lag)]

    def running_mean(
        self, functions: np.ndarray, lag: int, width: int, rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Over the `width` steps that end `lag` steps ago, or else the first value after them.

        The functions have values for these `rows` only.
        """
        steps, codes = self.steps[rows], self.recordings.codes[rows]
        first = codes.searchsorted(codes)
        starts = np.maximum(steps.searchsorted(steps - lag - width, "right"), first)
        stops = np.maximum(steps.searchsorted(steps - lag, "right"), starts + 1)
        sums = np.cumsum(np.c_[np.zeros(len(functions)), functions], axis=1)
        return np.asarray((sums[:, stops] - sums[:, starts]) / (stops - starts))


def _steps(recordings: Recordings) -> np.ndarray:
    gaps = np.diff(recordings.clock.steps[recordings.moments])
    return np.append(0, np.where(np.diff(recordings.codes), _BETWEEN, gaps).cumsum())


def _scales(column: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The column on the scale for a regression on its past, and merely standardised."""
    if codes[-1] and not is_heavily_tied(column):
        column = _without_levels(column, codes)
    before, measured = np.append(column[0], column[:-1]), standardised(column / np.ptp(column))
    if np.ptp(before) == 0:
        return winsorised(column), measured
    past = Covariates(Variable(before[:, None], np.zeros(1, bool), (0,), True))
    return working_scale(column, past), measured


def _without_levels(column: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Less each recording's mean. Units of all sizes, such as firms, are alike in logarithms."""
    scales = [column / np.ptp(column), *([np.log(column)] if column.min() > 0 else [])]
    rests = [scale - group_means(codes, scale) for scale in scales]
    kurtoses = [np.mean(standardised(rest / np.ptp(rest)) ** 4) for rest in rests]
    return rests[-1] if kurtoses[-1] < kurtoses[0] else rests[0]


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
