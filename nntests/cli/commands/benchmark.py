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
from ..options import Command, FileOptions, comma_separated
from ..report import NO_EFFECT, SEED, Report, json_fields, sentences, table_lines

_COLUMNS = "file", "cause", "effect"


@dataclass(frozen=True, kw_only=True)
class BenchmarkCommand(Command):
    """Score cause-effect methods on pairs whose direction is known."""

    path: Annotated[
        str,
        typer.Argument(
            help="A suite's folder or zip file, 'simulated', or a CSV file that lists your own "
            "pairs in the columns file, cause and effect, and perhaps group and weight."
        ),
    ]
    method: Annotated[
        list[str] | None,
        typer.Option(help="Our methods, or your own as module:function or file.py:function."),
    ] = None
    pairs: Annotated[
        int | None, typer.Option(help="Pairs from each simulated family; by default 25.")
    ] = None
    keep_order: Annotated[
        bool, typer.Option("--keep-order", help="Do not shuffle the rows, as they are time series.")
    ] = False

    def run(self) -> Report:
        names = comma_separated("--method", self.method, str) or ["auto"]
        is_suite = Path(self.path).exists()
        is_list = is_suite and self.path.lower().endswith(".csv")
        source, options, notes = _listed_pairs(Path(self.path)) if is_list else (self.path, {}, [])
        result = nt.direction_benchmark(
            source,
            {name: _method(name) for name in names},
            **options,
            shuffle=not self.keep_order,
            simulated_pairs=None if is_suite else self.pairs,
            rng=self.seed,
        )
        lines = [*sentences(result), *notes]
        if result.multivariate:
            lines.append(f"Not run, being multivariate: {listed(result.multivariate)}.")
        for method, pair, error in result.failures.to_numpy():
            lines.append(f"Failed, and counted wrong: {method} on {pair}: {error}")
        lines += [SEED(seed=self.seed), *table_lines(result.summary.reset_index())]
        lines += table_lines(result.comparisons, "Pair by pair:")
        lines += table_lines(result.calibration, "Accuracy by stated confidence:")
        report = Report(lines, json_fields(result) | {"notes": notes}, result)
        if is_suite and self.pairs is not None:
            report.cautions.append(NO_EFFECT(flag="--pairs", reason="a suite's pairs are all used"))
        return report


def _listed_pairs(path: Path) -> tuple[dict[str, Any], dict[str, Any], list[str]]:
    """The pairs by name, any groups and weights, and notes on how the files were read.

    Files are found from the list's folder.
    """
    from ..loader import open_table, reading_notes

    listing = open_table(path, FileOptions())
    if absent := [name for name in _COLUMNS if not listing.has(name)]:
        raise ValueError(
            f"{listing.name} must list your pairs, one a line, in the columns file, cause and "
            f"effect, but it lacks {listed(absent)}."
        )
    optional = [name for name in ("group", "weight") if listing.has(name)]
    wanted = [*_COLUMNS, *optional]
    readers = dict.fromkeys(wanted, listing.labels) | {"weight": listing.column}
    rows = listing.frame([]).assign(
        **{name: readers[name](*listing.names([name])) for name in wanted}
    )
    if len(lines := rows.index[rows.isna().any(axis=1)]):
        raise ValueError(f"Line {lines[0]} of {listing.name} has an empty cell; fill it in.")
    tables = {file: open_table(path.parent / file, FileOptions()) for file in rows["file"].unique()}
    pairs = {}
    for row in rows.itertuples():
        table, name = tables[row.file], f"{row.file}: {row.cause} -> {row.effect}"
        if name in pairs:
            raise ValueError(f"{listing.name} lists the pair {name} twice; remove one.")
        cause, effect = (table.frame(table.names([column])) for column in (row.cause, row.effect))
        pairs[name] = table.dated("cause", cause), table.in_steps(effect)
    notes = [note for table in (listing, *tables.values()) for note in reading_notes(table)]
    return pairs, {f"{name}s": rows[name].tolist() for name in optional}, notes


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
