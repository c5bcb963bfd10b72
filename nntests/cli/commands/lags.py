"""Finds the lags at which one series tells about another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Annotated

import typer

import nntests as nt

from ..options import Alpha, Command, Correction, DropsBlanks, File, FileOptions, column_names
from ..report import NO_EFFECT, Report, sentences, table_lines


@dataclass(frozen=True, kw_only=True)
class LagsCommand(Command, FileOptions):
    """At which lags does one series tell about another?"""

    file: File
    x: Annotated[list[str], column_names("One series.")]
    y: Annotated[list[str], column_names("The other.")]
    max_lag: Annotated[int, typer.Option(help="The longest lead to try, in steps.", min=1)] = 6
    time: Annotated[
        str | None,
        typer.Option(
            help="A column of dates or numbers; by default any even dates, or else the rows."
        ),
    ] = None
    given: Annotated[list[str] | None, column_names("Other series to hold fixed.")] = None
    nan_policy: DropsBlanks = "omit"
    correction: Correction = "holm"
    alpha: Alpha = 0.05
    # Every command takes a seed, so that a script can pass one to all. This one warns.
    chosen_seed: Annotated[int | None, typer.Option("--seed", min=0, hidden=True)] = None

    def run(self) -> Report:
        from ..loader import distinct_names, load_rows, open_table, rising_times

        table = open_table(self.file, self, self.time)
        xs, ys, zs, time = distinct_names(
            table, x=self.x, y=self.y, given=self.given, time=table.time
        )
        rows = load_rows(table, xs + ys + zs + time, self.nan_policy)
        # Without times the rows are numbered, so that one with a blank leaves a gap.
        frame, x, step = rows.columns(xs + ys + zs), rows.dated("x", xs), "one row"
        if time:
            frame = frame.set_axis(rising_times(rows.frame[time[0]], table.name))
            step = f"the usual gap in {time[0]}"
        elif x.clock and x.clock.is_even:
            step = "the usual gap in the file's dates"
        result = nt.lag_scan(
            replace(x, frame=frame[xs]),
            frame[ys],
            max_lag=self.max_lag,
            given=frame[zs] if zs else None,
            correction=self.correction,
            alpha=self.alpha,
        )
        lines = [*sentences(result), f"A step is {step}.", *rows.notes, *table_lines(result)]
        scan = result.to_dict()
        fields = {
            "lags": [row | {"n": n} for row, n in zip(scan["rows"], scan["n"], strict=True)],
            "history": scan["history"],
            "periods": scan["periods"],
            "dropped": rows.dropped,
            "notes": rows.notes,
        }
        report = Report(lines, fields, result)
        if self.chosen_seed is not None:
            report.cautions.append(NO_EFFECT(flag="--seed", reason="lags draws nothing at random"))
        return report
