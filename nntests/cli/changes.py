"""The command that finds where a table's rows change."""

import re
from contextlib import suppress
from types import SimpleNamespace

import pandas as pd

from ..files.table import TableFile
from ..inputs.frames import dated
from ..series.changes.columns import counters
from ..series.changes.table import ChangePoints, change_points
from .data import Rows, listed, open_table, reading_notes
from .lags import rising_times
from .report import Report, show

# A spreadsheet counts days from this date. The counts are those of 1954 to 2050.
_SPREADSHEET_ORIGIN, _SPREADSHEET_DAYS = "1899-12-30", (20_000, 55_000)
_NAME_OF_A_DATE = re.compile(r"(?i)date|(^|[\W_])(day|week|month|quarter)($|[\W_])")


def changes(options: SimpleNamespace) -> Report:
    table = open_table(options.file, options)
    time, excluded = table.time, table.names(options.exclude)
    names = [n for n in table.names(options.columns) or table.columns if n not in time + excluded]
    if not names:
        raise ValueError("At least one column must be left to search, beside --time and --exclude.")
    frame = table.frame(time + names)
    left_out = dict.fromkeys(excluded, "it is in --exclude")
    left_out |= {str(name): why for name, why in counters(frame).items() if name not in time}
    names = [name for name in names if name not in left_out]
    if not names:
        raise ValueError(f"{table.name} has only columns that identify or date its rows.")
    if time:
        index = _times(frame[time[0]], table)
    else:
        index = _likely_times(frame[[name for name in frame if name not in names]], table)
    rows = Rows(frame, 0, reading_notes(table))
    if options.nan_policy == "omit":
        rows = Rows.complete(frame[names], table)
    result = change_points(
        dated("rows", frame[names].set_axis(index), table.clock),
        alpha=options.alpha,
        rng=options.seed,
        nan_policy=options.nan_policy,
    )
    notes = [f"Left out column {name}: {why}." for name, why in left_out.items()] + rows.notes
    # As text, or a time such as 1899.5 would be rounded like the figures beside it.
    shown = result.astype({"label": str}).rename(columns={"label": index.name})
    if len(result) and _counts_spreadsheet_days(index):
        dates = pd.to_datetime(result["label"], unit="D", origin=_SPREADSHEET_ORIGIN).dt.round("s")
        shown.insert(2, "as a date", dates, allow_duplicates=True)
        notes.append(f"Column {index.name} seems to hold a spreadsheet's numbers for dates.")
    found = f"Found {len(result)} change{'s' * (len(result) > 1)}"
    paragraphs = [
        f"{found if len(result) else 'No evidence of a change'} in {listed(names)} "
        f"(n = {result.attrs['n']}, alpha = {options.alpha:g}, seed = {options.seed}).",
        *_allowances(result),
        *notes,
        "\n" + show(shown) if len(result) else "",
    ]
    fields = {"changes": result, "columns": names, "time": index.name, **result.attrs}
    fields |= {"left_out": list(left_out), "dropped": rows.dropped, "notes": notes}
    return Report(paragraphs, fields, result)


def _allowances(result: ChangePoints) -> list[str]:
    memory, trends = result.attrs["memory"], result.attrs["trends"]
    return [
        "Consecutive rows are dependent, and the search allowed for that." * bool(memory),
        f"A smooth trend was taken out of {listed(trends)}." * bool(trends),
        *(f"A season of {period:.4g} steps was taken out." for period in result.attrs["periods"]),
    ]


def _times(column: pd.Series, table: TableFile) -> pd.Index:
    """The column as an index, with whole numbers and plain dates where it has those."""
    if column.hasnans:
        raise ValueError(
            f"Line {column.isna().idxmax()} of {table.name} has no time in column "
            f"{column.name!r}; mend or delete it."
        )
    times = rising_times(column, table.name)
    if times.dtype.kind == "f" and not (times % 1).any():
        times = times.astype("int64")
    if isinstance(times, pd.DatetimeIndex) and (times == times.normalize()).all():
        times = times.tz_localize(None)
    return times.rename(column.name)


def _counts_spreadsheet_days(times: pd.Index) -> bool:
    """Dates that lost their format. That is a guess, so their numbers stay beside them."""
    first, last = _SPREADSHEET_DAYS
    named = times.dtype.kind in "iuf" and _NAME_OF_A_DATE.search(str(times.name))
    return bool(named and first <= times[0] and times[-1] <= last)


def _likely_times(unused: pd.DataFrame, table: TableFile) -> pd.Index:
    """The first unused column that rises, dates before numbers, or else the lines' numbers."""
    for name in sorted(unused, key=lambda name: pd.api.types.is_numeric_dtype(unused[name])):
        with suppress(ValueError):
            return _times(unused[name], table)
    return unused.index.rename("line")
