"""The command that finds the lags at which one series tells about another."""

from dataclasses import replace
from types import SimpleNamespace

import pandas as pd

from ..inputs.time import as_times
from ..series.lags import LagTable, lag_scan
from .data import listed, open_table, variables
from .report import Report, show


def lags(options: SimpleNamespace) -> Report:
    table = open_table(options.file, options)
    clock = table.time
    rows, (x, y, given, _) = variables(
        table, [], x=options.x, y=options.y, given=options.given, time=clock
    )
    # Without times the rows are numbered, so that one with a blank leaves a gap.
    frame = table.in_steps(rows.frame)
    if clock:
        frame = rows.frame.set_axis(rising_times(rows.frame[clock[0]], table.name))
    first = replace(table.dated("x", rows.frame[x]), frame=frame[x])
    result = lag_scan(
        first,
        frame[y],
        max_lag=options.max_lag,
        given=frame[given] if given else None,
        alpha=options.alpha,
        rng=options.seed,
    )
    details = result.attrs
    held = f", given {listed(given)}" if given else ""
    steps = f"steps of {clock[0]}" if clock else "rows"
    if not clock and first.clock and first.clock.is_even:
        steps = "steps of the file's dates"
    paragraphs = [
        f"{findings(result)}{held} (n = {min(details['n'])}, alpha = {options.alpha:g}, "
        f"seed = {options.seed}).",
        f"Lags count {steps}, and are positive where {details['names'][0]} leads.",
        *map(_history, details["names"], details["history"].values()),
        *(f"A season of {period:.4g} steps was taken out." for period in details["periods"]),
        rows.note,
        "\n" + show(result),
    ]
    fields = {
        "lags": result.assign(n=details["n"]),
        "history": details["history"],
        "periods": details["periods"],
        "dropped": rows.dropped,
        "notes": rows.notes,
    }
    return Report(paragraphs, fields, result)


def findings(result: LagTable) -> str:
    x, y = result.attrs["names"]
    found = result.loc[result["reject"], "lag"]
    claims = [
        f"{first} leads {second} at lag{'s' * (len(lags) > 1)} {listed(sorted(lags))}"
        for first, second, lags in ((x, y, found[found > 0]), (y, x, -found[found < 0]))
        if len(lags)
    ]
    claims += [f"{x} and {y} are linked within one step"] * int((found == 0).sum())
    return (
        f"Found that {'; '.join(claims)}" if claims else f"No evidence of a lag between {x} and {y}"
    )


def _history(name: str, lags: dict[str, list[int]]) -> str:
    parts = [f"{column} at {listed(places)}" for column, places in lags.items()]
    return f"The lags that predict {name}: {'; '.join(parts)}." if parts else f"{name} is constant."


def rising_times(column: pd.Series, source: str) -> pd.Index:
    """The column as an index. Mistakes in it are named by their line."""
    times = as_times(pd.Index(column))
    if times is None:
        raise ValueError(
            f"Column {column.name!r} of {source} holds {column.iloc[0]!r}, which is no date or "
            "number; check --time, or pass --date-format."
        )
    if (wrong := times[1:] <= times[:-1]).any():
        place = int(wrong.argmax())
        raise ValueError(
            f"The times in column {column.name!r} must rise from row to row, but line "
            f"{column.index[place + 1]} of {source} has {times[place + 1]} after {times[place]}; "
            "sort the file, and keep one row for each time."
        )
    return times
