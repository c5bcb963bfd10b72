"""Measures how strongly one variable drives another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import typer

import nntests as nt

from ..options import (
    RESAMPLES,
    Command,
    DropsBlanks,
    Extrapolate,
    File,
    FileOptions,
    OrderOptions,
    Resamples,
    column_names,
)
from ..report import SEED, Report, json_fields, sentences
from ..significance import choice_of_order, unused_by_formula


@dataclass(frozen=True, kw_only=True)
class StrengthCommand(Command, OrderOptions, FileOptions):
    """How strongly does x drive y?"""

    file: File
    x: Annotated[list[str], column_names("The cause.")]
    y: Annotated[list[str], column_names("The effect.")]
    measure: Annotated[str, typer.Option(help="umi (uniform mutual information) or capacity.")] = (
        "umi"
    )
    free: Annotated[
        bool, typer.Option("--free", help="Lift capacity's limit on a continuous x's variance.")
    ] = False
    nan_policy: DropsBlanks = "omit"
    resamples: Resamples = RESAMPLES
    extrapolate: Extrapolate = False

    def run(self) -> Report:
        from ...inputs.checks import check_name
        from ...results.left_out import left_out_notes
        from ..loader import distinct_names, load_rows, open_table

        check_name("measure", self.measure, ["umi", "capacity"])
        if self.free and self.measure != "capacity":
            raise ValueError("--free goes with --measure capacity.")
        table = open_table(self.file, self, self.time)
        xs, ys = distinct_names(table, x=self.x, y=self.y)
        rows = load_rows(table, xs + ys, self.nan_policy)
        x, y = rows.frame[xs], rows.frame[ys]
        if self.measure == "umi":
            result = nt.uniform_mutual_information(x, y, confidence_level=0.95)
        else:
            result = nt.capacity(
                x, y, max_variance=None if self.free else "observed", confidence_level=0.95
            )
        test = nt.independence_test(
            rows.dated("x", xs),
            rows.columns(ys),
            permute=self.order(),
            n_resamples=self.resamples,
            extrapolate=self.extrapolate,
            rng=self.seed,
        )
        lines = [
            *sentences(result),
            f"A test for any dependence gives p = {test.pvalue:.3g}.",
            *test.notes,
            *choice_of_order(test),
            *left_out_notes(test.left_out),
            *rows.notes,
            SEED(seed=self.seed),
        ]
        fields = json_fields(result) | {
            "measure": self.measure,
            "pvalue": test.pvalue,
            "design": test.design,
            "dropped": rows.dropped,
            "notes": rows.notes,
        }
        cautions = unused_by_formula(test, self.resamples, self.extrapolate) + self.unused_time()
        return Report(lines, fields, result, cautions)
