"""Tells columns that only identify or date the rows from measurements.

A name is only ever a hint. The values must look the part too.
"""

import itertools
import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..inputs.columns import read_column

IDS, DATES = "it only identifies the rows", "it only dates the rows"

_ID = re.compile(r"(?i:(^|[\W_])id\.?$|^id[\W_])|[a-z](Id|ID)$")
# These also end the names of measurements, such as a UV index.
_PERHAPS_ID = re.compile(r"(?i)(^|[\W_])(no|nr|index|key)\.?$")
_FEWEST_IDS = 10
_PART_OF_DATE = re.compile(r"(?i)year|quarter|month|week|day|date")
_TIME = re.compile(
    r"(?i)(^|(?<!per)[\W_])(year|quarter|month|week|day|date|datetime|timestamp|ts|dt)$|ed_at$"
)
# From 1973 to 2286, in seconds or in thousandths, millionths or billionths of them
_EPOCH_DIGITS = 9, 10, 12, 13, 15, 16, 18, 19
_OVERLAP = 0.1


def bookkeeping(tables: list[pd.DataFrame], names: list[Hashable]) -> dict[Hashable, str]:
    """Those of the named columns that differ between any two tables, and what each only does."""
    dating = _dating_columns(tables, names)
    return {
        name: DATES if name in dating else IDS
        for name in names
        if name in dating or are_ids([table[name] for table in tables])
    }


def are_ids(parts: list[pd.Series]) -> bool:
    """Ids may run through all the groups, start again in each, or repeat for each subject."""
    if _ID.search(str(parts[0].name)):
        own = [part.dropna().drop_duplicates().astype(object) for part in parts]
        distinct, counts = pd.concat(own), [len(values) for values in own]
        # Many stores that became one have not been numbered afresh.
        collapsed = min(counts) == 1 < max(counts) and max(counts) < max(map(len, parts)) / 2
        if len(distinct) and distinct.is_unique and not collapsed:
            return not any(isinstance(value, float) and value % 1 for value in distinct)
    alike = len({part.dtype.name for part in parts}) == 1
    return all(map(_identifies_rows, parts)) or (alike and _identifies_rows(pd.concat(parts)))


def _identifies_rows(column: pd.Series) -> bool:
    """Ids, in any order: they differ between any two groups that were numbered in turn."""
    present = column.dropna()
    # Most measurements end here, before the dear search for repeats.
    if present.dtype.kind == "f" and (present.round() != present).any():
        return False
    distinct = present.drop_duplicates()
    # A few records that were entered twice do not make ids a measurement.
    if len(present) < _FEWEST_IDS or len(distinct) < 0.95 * len(present):
        return False
    if isinstance(column.dtype, pd.CategoricalDtype):
        return not column.cat.ordered
    kind, values, remainders, _ = read_column(distinct, f"Column {column.name!r}")
    if kind == "categories" or (kind == "numbers" and (values % 1).any()):
        return kind == "categories"
    steps = np.diff(np.sort(values - values[0] + (0 if remainders is None else remainders)))
    usual = np.median(steps)
    # Months differ in length, and removed rows leave gaps; measurements have no usual step.
    regular = np.mean(np.abs(steps - usual) <= 0.11 * usual) >= 0.5 + 1 / np.sqrt(len(present)) / 2
    named = any(pattern.search(str(column.name)) for pattern in (_ID, _PERHAPS_ID))
    return bool(regular or (kind == "numbers" and named))


def _dating_columns(tables: list[pd.DataFrame], names: list[Hashable]) -> list[Hashable]:
    """Times at which the tables were cut apart, and with them the other parts of the date."""
    times = {name: _times([table[name].dropna() for table in tables]) for name in names}
    dating = [name for name, parts in times.items() if parts and _follow_each_other(parts)]
    parts_of_date = [n for n in names if times[n] and _PART_OF_DATE.fullmatch(str(n))]
    return dating and [name for name in names if name in dating + parts_of_date]


def _times(parts: list[pd.Series]) -> list[np.ndarray] | None:
    """Dates, and numbers that are named like a time and count like one, as numbers."""
    if not all(map(len, parts)):
        return None
    kinds = {read_column(part.iloc[:1], f"Column {part.name!r}").kind for part in parts}
    if kinds != {"dates"} and not (kinds == {"numbers"} and _TIME.search(str(parts[0].name))):
        return None
    columns = [read_column(part, f"Column {part.name!r}") for part in parts]
    if {column.kind for column in columns} != kinds:
        return None
    values = [column.values for column in columns]
    return values if kinds == {"dates"} or all(map(_count_time, values)) else None


def _count_time(numbers: np.ndarray) -> bool:
    """Days, months and years mostly step by one. Other times are seconds since 1970, or parts."""
    distinct = np.unique(numbers)
    if distinct[0] > 0 and all(
        int(np.log10(end)) + 1 in _EPOCH_DIGITS for end in distinct[[0, -1]]
    ):
        return True
    return not (distinct % 1).any() and (
        len(distinct) == 1 or np.mean(np.diff(distinct) == 1) >= 0.5
    )


def _follow_each_other(parts: list[np.ndarray]) -> bool:
    """They hardly overlap, or they are windows on one sorted list, of which each ends later."""
    parts = sorted(parts, key=np.median)
    for earlier, later in itertools.pairwise(parts):
        apart = np.quantile(earlier, 1 - _OVERLAP) < np.quantile(later, _OVERLAP)
        in_order = all(pd.Index(part).is_monotonic_increasing for part in (earlier, later))
        if not (apart or (in_order and earlier[-1] < later[-1])):
            return False
    return True
