"""From files and flags to complete rows."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import pandas as pd

from ..designs.plans import Clusters, Design, Independent, Serial, Within
from ..files.table import Reading, TableFile
from ..results.significance import TestResult

_NOT_DATA = {"line": "a title, comment, note, footer or repeated header", "column": "no name"}


def open_table(path: Path, options: SimpleNamespace) -> TableFile:
    given = {
        field.name: getattr(options, field.name, None) for field in dataclasses.fields(Reading)
    }
    return TableFile(path, Reading(**{name: v for name, v in given.items() if v is not None}))


def reading_notes(table: TableFile) -> list[str]:
    """What was assumed about a file, and what in it was not taken for data."""
    notes = [
        f"Left out {_numbered(noun, places)} of {table.name}: {_NOT_DATA[noun]}."
        for noun, places in table.left_out.items()
        if places
    ]
    if table.encoding and not table.encoding.replace("-", "").replace("_", "").startswith("utf8"):
        notes.append(f"Read {table.name} as {table.encoding}; --encoding changes that.")
    return notes


def id_columns(table: TableFile, options: SimpleNamespace) -> list[str]:
    """The column of strata or clusters, if one was named."""
    if bool(options.within) + bool(options.clusters) + options.serial + options.independent > 1:
        raise ValueError("Pass only one of --within, --clusters, --serial and --independent.")
    return table.names([name for name in (options.within, options.clusters) if name])


def design(options: SimpleNamespace, ids: Any) -> Design | None:
    if options.within or options.clusters:
        return Within(ids) if options.within else Clusters(ids)
    return row_order(options)


def row_order(options: SimpleNamespace) -> Serial | Independent | None:
    if options.serial and options.independent:
        raise ValueError("Pass only one of --serial and --independent.")
    return Serial() if options.serial else Independent() if options.independent else None


def order_notes(result: TestResult) -> list[str]:
    """How the test took the order of the rows, and which rows it left out."""
    how = "as time series" if result.design == "Serial" else "as independent"
    flag = "--independent" if result.design == "Serial" else "--serial"
    said = f"The rows were tested {how}: {result.reason}. {flag} changes that."
    if result.design in ("Within", "Clusters"):
        said = f"Here {result.reason}."
    return [
        said if result.reason else "",
        *(f"Left out {rows} rows: {reason}." for reason, rows in result.left_out.items()),
    ]


def incomplete_rows(frame: pd.DataFrame, source: str) -> list[str]:
    """A sentence on the rows that miss a value, if there are any."""
    missing = frame.isna()
    lines, counts = (
        frame.index[missing.any(axis=1)],
        missing.sum().sort_values(ascending=False, kind="stable"),
    )
    where = listed(f"{count} in {name}" for name, count in counts.items() if count)
    return [
        f"Dropped {len(lines)} of {len(frame)} rows with missing values: {where} "
        f"({_numbered('line', lines)} of {source})."
    ] * bool(len(lines))


class Rows(NamedTuple):
    frame: pd.DataFrame
    dropped: int
    notes: list[str]

    @classmethod
    def complete(cls, frame: pd.DataFrame, table: TableFile) -> "Rows":
        kept = frame.dropna()
        if len(kept) < 2:
            raise ValueError(
                f"Only {len(kept)} of {len(frame)} rows are complete, and column "
                f"{frame.count().idxmin()!r} misses the most; choose other columns."
            )
        notes = incomplete_rows(frame, table.name) + reading_notes(table)
        return cls(kept, len(frame) - len(kept), notes)

    @property
    def note(self) -> str:
        return "\n".join(self.notes)


def variables(table: TableFile, ids: list[str], **choices: Any) -> tuple[Rows, list[list[str]]]:
    """The complete rows of the chosen columns, and each choice's names."""
    names = [table.names(choice) for choice in choices.values()]
    used = pd.Index([name for part in names for name in part])
    if used.has_duplicates:
        flags = ", ".join(f"--{flag}" for flag in choices)
        raise ValueError(f"Column {used[used.duplicated()][0]!r} is in two of {flags}.")
    frame = table.frame(list(used))
    for name in pd.Index(ids).difference(used):
        frame[name] = table.labels(name)
    return Rows.complete(frame, table), names


def _numbered(noun: str, places: Sequence[int]) -> str:
    return f"{noun}{'s' * (len(places) > 1)} {listed(places)}"


def listed(names: Any, most: int = 8) -> str:
    words = [str(name) for name in names]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
