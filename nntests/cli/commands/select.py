"""Selects the columns which carry the information about a target."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import typer

import nntests as nt

from ..options import (
    Alpha,
    Command,
    DesignOptions,
    DropsBlanks,
    File,
    FileOptions,
    column_names,
    correction_name,
)
from ..report import SEED, Report, json_fields, sentences, table_lines


@dataclass(frozen=True, kw_only=True)
class SelectCommand(Command, DesignOptions, FileOptions):
    """Which few columns carry the information about a target?"""

    file: File
    target: Annotated[list[str], column_names("What to predict.")]
    columns: Annotated[list[str] | None, column_names("The candidates; by default all.")] = None
    max_columns: Annotated[int | None, typer.Option(help="Stop after this many.", min=1)] = None
    nan_policy: DropsBlanks = "omit"
    correction: Annotated[str | None, correction_name("bonferroni, sidak")] = "bonferroni"
    alpha: Alpha = 0.05

    def run(self) -> Report:
        from ..loader import distinct_names, load_rows, open_table

        table = open_table(self.file, self, self.time)
        ids = table.names(self.id_columns())
        used = table.names(self.target) + ids + table.time
        candidates = self.columns or [name for name in table.columns if name not in used]
        targets, names = distinct_names(table, target=self.target, columns=candidates)
        rows = load_rows(table, targets + names, self.nan_policy, ids)
        result = nt.select(
            rows.dated("frame", names),
            rows.columns(targets),
            correction=self.correction,
            alpha=self.alpha,
            max_columns=self.max_columns,
            permute=self.design(rows.columns(ids)),
            rng=self.seed,
        )
        lines = [*sentences(result), *rows.notes, SEED(seed=self.seed), *table_lines(result.steps)]
        fields = json_fields(result) | {"dropped": rows.dropped, "notes": rows.notes}
        return Report(lines, fields, result, self.unused_time())
