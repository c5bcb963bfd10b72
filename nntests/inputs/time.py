"""The one reader of dates, and the clock that says when each row of a variable was recorded."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from .containers import EXACT_INTEGERS

DATE = (
    r"\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}\b.*"
    r"|[A-Za-z]{3,9} \d{1,2},? \d{4}\b.*"
    r"|\d{4}-\d\d-\d\dT.*"
)
_ISO = r"\d{4}-\d\d-\d\d([T ]\d.*)?"
_MONTH_NAMES = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Each spelling of a period, with how to write its first day, and the layout of that.
_PERIODS = {
    r"(\d{4})[- ]?[Qq]([1-4])": (lambda m: f"{m[1]}-{3 * int(m[2]) - 2}", "%Y-%m"),
    r"[Qq]([1-4])[- ]?(\d{4})": (lambda m: f"{m[2]}-{3 * int(m[1]) - 2}", "%Y-%m"),
    r"(\d{4})(?:-|-?M)(0[1-9]|1[0-2])": (r"\1-\2", "%Y-%m"),
    r"(\d{4})-?W(\d\d)": (r"\1-\2-1", "%G-%V-%u"),
    rf"({_MONTH_NAMES})[- ](\d{{4}})": (lambda m: f"{m[2]}-{m[1][:3]}", "%Y-%b"),
}
PERIOD = "|".join(_PERIODS)
_OFFSET = r"(:\d\d(?:\.\d+)?) ?(Z|[-+]\d\d:?\d\d)$"
# A column of dates has one among so many first rows, whatever blanks or units come before it.
_EARLY_ROWS = 10
# A column is a clock if it has so many times, and this share of its changes go one way.
_FEWEST_TIMES, _ONE_WAY = 8, 0.9
# Row labels that skip more than this many numbers for each row are ids, and not steps.
_SPARSEST = 3
# Months and jitter make steps unequal, by less than this share of a step.
_TOLERANCE = 0.25
_DAYS_TO_SHOW_A_WEEK = 14
_HOUR, _DAY = 3600, 86_400
_WEEK, _YEAR = 7 * _DAY, 365.25 * _DAY


class Dates(NamedTuple):
    """The same moments in UTC, and as the local clock showed them. Neither has a time zone."""

    instants: pd.DatetimeIndex
    local: pd.DatetimeIndex


def read_dates(labels: Any, layout: str | None = None) -> list[Dates]:
    """Each way to read an index or a column as dates. Cells that do not fit are missing.

    There are two ways if the day and the month could trade places, and none for other values.
    """
    if isinstance(labels.dtype, pd.PeriodDtype):
        labels = pd.PeriodIndex(labels).to_timestamp()
    if labels.dtype.kind == "M":
        dates = pd.DatetimeIndex(labels)
        return [Dates(dates.tz_convert(None) if dates.tz else dates, dates.tz_localize(None))]
    if labels.dtype.kind not in "OU":
        return []
    cells = pd.Index(labels)
    early = (_written(cell, layout) for cell in cells[:_EARLY_ROWS].tolist())
    first = next((c for c in early if layout or re.fullmatch(f"{DATE}|{PERIOD}", c)), None)
    if first is None:
        return []
    if infer_dtype(cells, skipna=False) == "string":
        text = cells.str.strip()
    else:
        text = pd.Index([_written(cell, layout) for cell in cells.tolist()])
    for pattern, (first_day, own) in _PERIODS.items():
        if not layout and re.fullmatch(pattern, first):
            text, layout = text.str.replace(f"^{pattern}$", first_day, regex=True), own
    return [_parsed(text, each, first) for each in ([layout] if layout else layouts(first))]


def _written(cell: Any, layout: str | None) -> str:
    if isinstance(cell, pd.Period):
        cell = cell.start_time
    if isinstance(cell, datetime.date) and cell is not pd.NaT:
        return cell.strftime(layout) if layout else cell.isoformat()
    return str(cell).strip()


def _parsed(text: pd.Index, layout: str, example: str) -> Dates:
    def parse(text: pd.Index, layout: str) -> pd.DatetimeIndex:
        return pd.to_datetime(text, format=layout, errors="coerce", utc=True).tz_convert(None)

    instants = parse(text, layout)
    if not re.search(_OFFSET, example):
        return Dates(instants, instants)
    without_offsets = text.str.replace(_OFFSET, r"\1", regex=True)
    return Dates(instants, parse(without_offsets, layout.replace("%z", "").strip()))


def layouts(example: str) -> list[str]:
    """The formats that a date which is written like this can have."""
    if re.match(r"\d{4}", example):
        return ["ISO8601"]
    numeric = re.match(r"\d{1,2}([-/. ])\d{1,2}\1(\d+)(.*)", example)
    if not numeric:
        return ["mixed"]  # The month is a word, so the order cannot mislead.
    mark, year, clock = numeric[1], "%Y" if len(numeric[2]) == 4 else "%y", numeric[3]
    hours = " %I" if clock[-1:] in "mM" else " %H"
    seconds = ":%S" if clock.count(":") > 1 else ""
    half_day = " %p" if hours == " %I" else ""
    time = f"{hours}:%M{seconds}{half_day}" if clock else ""
    return [mark.join([*order, year]) + time for order in (("%d", "%m"), ("%m", "%d"))]


def dates_in_text(text: pd.Series) -> pd.Series | None:
    """Text as dates, if all of it is ISO dates or periods. No label is spelt so by chance."""
    present = np.flatnonzero(~text.array.isna())
    if not len(present) or not re.fullmatch(f"{_ISO}|{PERIOD}", str(text.array[present[0]])):
        return None
    dates = read_dates(text.iloc[present])[0].instants
    if dates.hasnans:
        return None
    places = np.where(text.notna(), text.notna().cumsum() - 1, -1)
    return pd.Series(dates.array.take(places, allow_fill=True), text.index, name=text.name)


class Cycle(NamedTuple):
    """Something that comes round every `period` steps.

    `turns` is the share of the cycle that has passed at each row, and `phases` numbers its parts,
    such as the hours of the day.
    """

    period: float
    turns: np.ndarray
    phases: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Clock:
    """When each row was recorded.

    Attributes
    ----------
    times : ndarray
        Seconds, the user's own numbers, or else the rows' positions before any were dropped.
    dated : bool
        Whether dates, or the user, say that the rows are steps in time.
    local : ndarray or None
        The dates as the local clock showed them, which give the calendar.
    places : ndarray or None
        Row labels that are integers. Samples that were cut from one table keep its order in them.
    counted : ndarray or None
        Each row's step, if it was counted before some rows were dropped.
    """

    times: np.ndarray
    dated: bool = False
    local: np.ndarray | None = None
    places: np.ndarray | None = None
    counted: np.ndarray | None = None

    @classmethod
    def of_rows(cls, size: int) -> Self:
        return cls(np.arange(size))

    @classmethod
    def of_labels(cls, index: pd.Index) -> Self:
        """For rows without dates. Rising integers show where rows were dropped before the call."""
        if index.dtype.kind not in "iu" or index.hasnans:
            return cls.of_rows(len(index))
        places = index.to_numpy(np.int64)
        rising = index.is_monotonic_increasing and index.is_unique
        dense = rising and float(places[-1]) - float(places[0]) <= _SPARSEST * len(places)
        return cls(places if dense else np.arange(len(index)), places=places)

    @classmethod
    def of_times(cls, labels: Any, layout: str | None = None) -> Self | None:
        """From dates in any spelling, durations or numbers, in any order. None for other values.

        A row without a time gets that of the row before it.
        """
        labels = pd.Index(labels)
        if labels.dtype == object and infer_dtype(labels) in ("integer", "floating", "timedelta"):
            labels = pd.Index(labels.tolist())
        if labels.dtype.kind in "iufm":
            numbers = labels.total_seconds() if labels.dtype.kind == "m" else labels
            if numbers.dtype.kind in "iu" and numbers.max() >= EXACT_INTEGERS:
                numbers = numbers - numbers.min()
            known = pd.Series(numbers.to_numpy(float, na_value=np.nan)).ffill().bfill()
            return None if known.hasnans else cls(known.to_numpy(), True)
        readings = [d for d in read_dates(labels, layout) if d.instants.notna().mean() > 0.5]
        if not readings:
            return None
        instants, local = (
            pd.Series(part).ffill().bfill().to_numpy() for part in _likeliest(readings)
        )
        return cls(
            _with_repeated_hours(_seconds(instants), local), True, local.astype("datetime64[s]")
        )

    @classmethod
    def stacked(cls, clocks: Sequence[Self]) -> Self:
        """The clock of several samples' rows. It keeps what all of them have."""
        if len(clocks) == 1:
            return clocks[0]

        def joined(parts: list[Any]) -> Any:
            return None if any(part is None for part in parts) else np.concatenate(parts)

        times, dated = joined([c.times for c in clocks]), any(c.dated for c in clocks)
        return cls(
            times, dated, joined([c.local for c in clocks]), joined([c.places for c in clocks])
        )

    def __len__(self) -> int:
        return len(self.times)

    def rows(self, chosen: np.ndarray) -> Self:
        others = (None if a is None else a[chosen] for a in (self.local, self.places, self.counted))
        return type(self)(self.times[chosen], self.dated, *others)

    def on_its_steps(self) -> Self:
        """The same clock, whose steps stay as they are however many rows are dropped."""
        return replace(self, counted=self.steps)

    @property
    def runs_one_way(self) -> bool:
        """Times may run backwards, repeat, or start again for each of several long series."""
        changes = np.sign(np.diff(self.times))
        count = np.count_nonzero(changes)
        return bool(
            count + 1 >= _FEWEST_TIMES and count + abs(changes.sum()) > 2 * _ONE_WAY * count
        )

    @cached_property
    def seasons(self) -> dict[str, Any]:
        """Those that were found in columns of these rows, since the search for them is slow."""
        return {}

    @cached_property
    def order(self) -> np.ndarray:
        """The rows in order of time. Several series that follow each other stay apart."""
        rows = np.arange(len(self))
        if not self.dated or (self.times[1:] >= self.times[:-1]).all():
            return rows
        if self.runs_one_way and not pd.Index(self.times).is_unique:
            return rows if np.sign(np.diff(self.times)).sum() > 0 else rows[::-1]
        return np.argsort(self.times, kind="stable")

    @cached_property
    def gaps(self) -> np.ndarray:
        """The time from each row to the next, in units of the usual step."""
        gaps = self._working_days()
        if gaps is None:
            gaps = np.diff(self.times).astype(float)
        forward = gaps[gaps > 0]
        if not len(forward):
            return np.ones(len(gaps))
        short = np.quantile(forward, 0.25, method="lower")
        return np.asarray(gaps / forward[np.abs(forward / short - 1) < 2 * _TOLERANCE].mean())

    @cached_property
    def steps(self) -> np.ndarray:
        """How many steps after the first each row is. A gap skips some steps."""
        if self.counted is not None:
            return np.asarray(self.counted - self.counted[0])
        return np.append(0, np.cumsum(self.gaps.round().clip(1, 2**40).astype(np.int64)))

    @property
    def is_even(self) -> bool:
        """Whether the times rise, and nearly all gaps are a whole number of steps."""
        whole = np.abs(self.gaps - np.diff(self.steps)) <= _TOLERANCE
        return bool((self.gaps > 0).all() and whole.mean() >= _ONE_WAY)

    def _working_days(self) -> np.ndarray | None:
        """The gaps of a daily series, without the days of the week that it never has."""
        if self.local is None or len(self) < _DAYS_TO_SHOW_A_WEEK:
            return None
        days = self.local.astype("datetime64[D]")
        gaps = np.diff(days).astype(int)
        if gaps.min() != 1 or np.quantile(gaps, 0.25, method="lower") > 1:
            return None
        return np.busday_count(days[:-1], days[1:], weekmask=_weekdays(days)).astype(float)

    def _days_of_month(self) -> np.ndarray:
        """The first and the last working day of a month count as its days 1 and 31."""
        assert self.local is not None
        days, months = self.local.astype("datetime64[D]"), self.local.astype("datetime64[M]")
        first, last = months.astype("datetime64[D]"), (months + 1).astype("datetime64[D]")
        before = np.busday_count(first, days, weekmask=_weekdays(days))
        after = np.busday_count(days + 1, last, weekmask=_weekdays(days))
        return np.select([before == 0, after == 0], [1, 31], (days - first).astype(int) + 1)

    @cached_property
    def calendar(self) -> list[Cycle]:
        """The day, week, month, quarter and year, if they have several rows and come again."""
        if self.local is None or not np.ptp(self.times):
            return []
        dates = pd.DatetimeIndex(self.local)
        step = np.maximum(np.diff(self.times), 0).sum() / self.steps[-1]
        day = (self.local - self.local.astype("datetime64[D]")).astype(int) / _DAY
        weekday, month = dates.day_of_week.to_numpy(), dates.month.to_numpy() - 1
        hour, week = dates.hour.to_numpy(), (weekday + day) / 7
        date, year = self._days_of_month(), month / 12
        if step < 2 * _WEEK:
            year = (dates.day_of_year.to_numpy() - 1 + day) / (365 + dates.is_leap_year)
        of_month = (dates.day.to_numpy() - 1 + day) / 31
        # The length of each cycle and of its phases, then its turns and its phases.
        cycles = [
            (_DAY, _HOUR, day, hour),
            (_DAY, _HOUR / 4, day, (96 * day).astype(int)),
            (_WEEK, _DAY, week, weekday),
            (_WEEK, _HOUR, week, 24 * weekday + hour),
            (_YEAR / 12, _DAY, of_month, date),
            (_YEAR / 4, _DAY, (month % 3 + of_month) / 3, 32 * (month % 3) + date),
            (_YEAR, _YEAR / 4, year, month // 3),
            (_YEAR, _YEAR / 12, year, month),
            (_YEAR, _WEEK, year, dates.isocalendar()["week"].to_numpy(int)),
            (_YEAR, _DAY, year, 31 * month + dates.day.to_numpy()),
        ]
        return [
            Cycle(_whole(length / step), turns, np.unique(phases, return_inverse=True)[1])
            for length, phase, turns, phases in cycles
            if step < 2 * phase and 1.5 * length < step * self.steps[-1] and np.ptp(phases)
        ]


def as_times(index: pd.Index) -> pd.Index | None:
    """Labels as dates, periods, durations or numbers that can be compared. None for others."""
    if index.dtype.kind == "O" and not isinstance(index, pd.PeriodIndex | pd.MultiIndex):
        index = pd.Index(index.tolist())
    if isinstance(index, pd.PeriodIndex) or index.dtype.kind in "iufm":
        return (
            pd.Index(index.tolist())
            if not isinstance(index.dtype, np.dtype | pd.PeriodDtype)
            else index
        )
    if infer_dtype(index) == "string" and index.str.fullmatch(r"\d{4}-?Q[1-4]").all():
        return pd.PeriodIndex(index, freq="Q")
    if index.dtype.kind != "M":
        readings = read_dates(index)
        if (
            not readings
            or (dates := _likeliest(readings)).instants.isna().sum() > index.isna().sum()
        ):
            return None
        index = (
            dates.instants
            if dates.instants.equals(dates.local)
            else dates.instants.tz_localize("UTC")
        )
    if index.has_duplicates and not index.hasnans:
        seconds = _seconds(read_dates(index)[0].instants.to_numpy())
        shifts = _with_repeated_hours(seconds, index.tz_localize(None).to_numpy()) - seconds
        index = index + pd.to_timedelta(shifts, unit="s")
    return index


def find_clock(frame: pd.DataFrame, layout: str | None = None) -> Clock | None:
    """From an index of dates or durations, or else from a column of dates that runs one way.

    A column of durations is more often a measurement than a clock, and numbers may be anything.
    """
    index = frame.index
    if index.nlevels == 1 and index.dtype.kind in "MmOU" and (clock := _of_dates(index, layout)):
        return clock
    levels = [index.get_level_values(level) for level in range(index.nlevels) if index.nlevels > 1]
    places = [place for place, dtype in enumerate(frame.dtypes.tolist()) if dtype.kind in "MOU"]
    for labels in [*levels, *(frame.iloc[:, place] for place in places)]:
        if (clock := _of_dates(labels, layout)) and (clock.runs_one_way or _nearly_sorted(clock)):
            return clock
    return None


def _nearly_sorted(clock: Clock) -> bool:
    """As the planned times of flights are, in a table that is sorted by their actual ones."""
    distinct, ranks = np.unique(clock.times, return_inverse=True)
    if len(distinct) < _FEWEST_TIMES:
        return False
    # Rows in random order are this well sorted by chance only if they are very few.
    agreement = abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1])
    return bool(agreement - 1 / len(ranks) > _ONE_WAY)


def _of_dates(labels: Any, layout: str | None) -> Clock | None:
    # The first rows settle it quickly for all the columns that hold no dates.
    if labels.dtype.kind == "m" or read_dates(pd.Index(labels.array[:_EARLY_ROWS]), layout):
        return Clock.of_times(labels, layout)
    return None


def _weekdays(days: np.ndarray) -> list[bool]:
    """From Monday on, whether any of the days is one. 1970 began on a Thursday."""
    return list((np.bincount((days.astype(int) + 3) % 7, minlength=7) > 0).tolist())


def _likeliest(readings: list[Dates]) -> Dates:
    """The wrong reading of day and month misses dates, or else jumps about."""

    def faults(dates: Dates) -> tuple[int, float]:
        known = _seconds(dates.instants.dropna().to_numpy())
        return -len(known), np.abs(np.diff(known)).sum()

    return readings[0] if len(readings) == 1 else min(readings, key=faults)


def _seconds(instants: np.ndarray) -> np.ndarray:
    return np.asarray((instants - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _whole(period: float) -> float:
    """Unequal months and a clock change leave a period a little off its whole number of steps."""
    return round(period) if abs(period - round(period)) < 0.05 else float(period)


def _with_repeated_hours(seconds: np.ndarray, local: np.ndarray) -> np.ndarray:
    """Times without a zone show an hour twice, on the Sunday night when summer time ends."""
    gaps = np.diff(seconds)
    if len(gaps) < 2 or not 0 < (usual := np.median(gaps)) <= _HOUR:
        return seconds
    places = np.flatnonzero(gaps == usual - _HOUR) + 1
    nights = pd.DatetimeIndex(local[places])
    places = places[(nights.day_of_week == 6) & (nights.hour < 4)]
    return np.asarray(seconds + _HOUR * np.bincount(places, minlength=len(seconds)).cumsum())
