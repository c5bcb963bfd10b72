"""Scores methods for the direction of cause and effect."""

from __future__ import annotations

import pkgutil
import runpy
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import nntests as nt

from ...results.notes import listed
from ..options import Command, comma_separated
from ..report import NO_EFFECT, SEED, Report, json_fields, sentences, table_lines


@dataclass(frozen=True, kw_only=True)
class BenchmarkCommand(Command):
    """Score cause-effect methods on pairs whose direction is known."""

    path: Annotated[str, typer.Argument(help="A suite's folder or zip file, or 'simulated'.")]
    method: Annotated[
        list[str] | None,
        typer.Option(help="Our methods, or your own as module:function or file.py:function."),
    ] = None
    pairs: Annotated[
        int | None, typer.Option(help="Pairs from each simulated family; by default 25.")
    ] = None

    def run(self) -> Report:
        names = comma_separated("--method", self.method, str) or ["auto"]
        is_suite = Path(self.path).exists()
        result = nt.direction_benchmark(
            self.path,
            {name: _method(name) for name in names},
            simulated_pairs=None if is_suite else self.pairs,
            rng=self.seed,
        )
        lines = sentences(result)
        if result.multivariate:
            lines.append(f"Not run, being multivariate: {listed(result.multivariate)}.")
        for method, pair, error in result.failures.to_numpy():
            lines.append(f"Failed, and counted wrong: {method} on {pair}: {error}")
        lines += [SEED(seed=self.seed), *table_lines(result.summary.reset_index())]
        report = Report(lines, json_fields(result), result)
        if is_suite and self.pairs is not None:
            report.cautions.append(NO_EFFECT(flag="--pairs", reason="a suite's pairs are all used"))
        return report


def _method(name: str) -> Any:
    source, _, function = name.rpartition(":")
    if not source:
        return name
    try:
        if source.endswith(".py"):
            return runpy.run_path(source)[function]
        sys.path.append(".")
        return pkgutil.resolve_name(name)
    except (KeyError, AttributeError):
        raise ValueError(f"{source} has no function {function!r}.") from None
