"""From files and flags to complete rows."""

import dataclasses
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..files.table import Reading, TableFile
from ..resampling.designs import Clusters, Design, Serial, Within


def open_table(path: Path, options: SimpleNamespace) -> TableFile:
    given = {field.name: getattr(options, field.name) for field in dataclasses.fields(Reading)}
    if given["delimiter"] in ("tab", "\\t"):
        given["delimiter"] = "\t"
    return TableFile(path, Reading(**{name: v for name, v in given.items() if v is not None}))


def id_columns(table: TableFile, options: SimpleNamespace) -> list[str]:
    """The column of strata or clusters, if one was named."""
    if bool(options.within) + bool(options.clusters) + options.serial > 1:
        raise ValueError("Pass only one of --within, --clusters and --serial.")
    return table.names([name for name in (options.within, options.clusters) if name])


def design(options: SimpleNamespace, ids: Any) -> Design | None:
    if options.within or options.clusters:
        return Within(ids) if options.within else Clusters(ids)
    return Serial() if options.serial else None


def identifies_rows(column: pd.Series) -> bool:
    """Row numbers, or a different label in each row: they differ between any two groups."""
    present = column.dropna()
    if len(present) < 10 or not present.is_unique:
        return False
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    counts = pd.api.types.is_numeric_dtype(present) and (present % 1 == 0).all()
    return bool(counts and np.median(np.diff(present)) == 1 and present.is_monotonic_increasing)


class Rows(NamedTuple):
    frame: pd.DataFrame
    dropped: int

    @classmethod
    def complete(cls, frame: pd.DataFrame) -> "Rows":
        kept = frame.dropna()
        if len(kept) < 2:
            raise ValueError(
                f"Only {len(kept)} of {len(frame)} rows are complete, and column "
                f"{frame.count().idxmin()!r} misses the most; choose other columns."
            )
        return cls(kept, len(frame) - len(kept))

    @property
    def note(self) -> str:
        total = len(self.frame) + self.dropped
        return f"Dropped {self.dropped} of {total} rows with missing values." * bool(self.dropped)


def variables(table: TableFile, ids: list[str], **choices: Any) -> tuple[Rows, list[list[str]]]:
    """The complete rows of the chosen columns, and each choice's names."""
    names = [table.names(choice) for choice in choices.values()]
    used = pd.Index([name for part in names for name in part])
    if used.has_duplicates:
        flags = ", ".join(f"--{flag}" for flag in choices)
        raise ValueError(f"Column {used[used.duplicated()][0]!r} is in two of {flags}.")
    frame = table.frame(list(used))
    for name in set(ids) - set(used):
        frame[name] = table.labels(name)
    return Rows.complete(frame), names


def listed(names: Any, most: int = 8) -> str:
    words = [str(name) for name in names]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
