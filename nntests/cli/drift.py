"""What `two-sample` adds for two groups: a size, an explanation, a check and a page."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import nntests as nt

from ..analyses.explanation.assessment import TOO_SLOW, Assessment, check_width
from ..analyses.explanation.breakage import broken_lines
from ..analyses.explanation.tables import Tables
from ..analyses.multiple_tests import MultipleTests
from ..designs.plans import Design
from ..parallel.threads import running
from .groups import LoadedGroups
from .report import MOST_LINES, Report, more_lines

if TYPE_CHECKING:
    from .commands.two_sample import TwoSampleCommand

EXIT_STATUS = {"pass": 0, "fail": 3, "inconclusive": 4}


def add_drift(
    report: Report, loaded: LoadedGroups, options: TwoSampleCommand, test: nt.TestResult
) -> None:
    """The size and the explanation follow the design of the `test`, and keep its p-value."""
    (old, new), tables, why = loaded.whole, _tables(loaded, options), None
    permute: Design | None = nt.Serial() if test.design == "Serial" else nt.Independent()
    if loaded.ids:
        permute = options.design(tuple(rows[loaded.ids] for rows in loaded.whole.values()))
    family = MultipleTests(options.correction, options.alpha, options.extrapolate)
    if options.checks_drift:
        check_width(tables)
    with running(None, None):
        rng = np.random.default_rng(options.seed)
        assessment = Assessment(tables, permute, family, 0.95, rng)
        size = assessment.separation
        if options.checks_drift:
            why = assessment.explanation(lambda: test, (loaded.titles[old], loaded.titles[new]))
    low, high = size.confidence_interval
    verdict = None if not why or options.fail_above is None else why.verdict(options.fail_above)
    report.lines.insert(
        2,
        f"Their separation is {size.value:.3f} (95% interval {low:.3f} to {high:.3f}): the share "
        "of rows that would have to change.",
    )
    report.lines[3:3] = [str(note) for note in size.notes if note == TOO_SLOW]
    report.fields |= {
        "separation": size.value,
        "confidence_interval": size.confidence_interval,
        "added_columns": [name for name, files in loaded.lacking.items() if files == [old]],
        "dropped_columns": [name for name, files in loaded.lacking.items() if files == [new]],
        "failed": verdict.status == "fail" if verdict else None,
        "status": verdict.status if verdict else None,
    }
    if not why:
        return
    if options.explain or options.report:
        report.lines += _column_lines(why)
        report.fields["columns"] = why.to_dict()["columns"]
        report.picture = why
    report.fields["broken"] = why.to_dict()["broken"]
    if len(why.broken):
        report.lines += ["", *broken_lines(why.broken)]
    if options.report:
        from ..reports.drift import drift_page  # Few runs need its template library.

        seed = f"The seed is {options.seed}, and rows are numbered by their line."
        page = drift_page(why, options.fail_above, [*loaded.notes, seed])
        options.report.write_text(page, encoding="utf-8")
    if verdict:
        report.lines += ["", verdict.sentence]
        report.status = EXIT_STATUS[verdict.status]


def _tables(loaded: LoadedGroups, options: TwoSampleCommand) -> Tables:
    arguments = []
    for argument, (label, rows) in zip("xy", loaded.whole.items(), strict=True):
        # A column that only this file has is a finding whatever it holds, so it is not read.
        own = [name for name, files in loaded.lacking.items() if label not in files]
        compared = [name for name in rows if name in loaded.names or name not in loaded.ids]
        table = rows[compared].join(pd.DataFrame(np.nan, rows.index, own))
        arguments.append(loaded.dated(argument, label, table))
    old, new = arguments
    columns = [*old.frame, *new.frame] if options.columns else None
    return Tables(old, new, columns, None, options.policy)


def _column_lines(why: nt.Explanation) -> list[str]:
    found = why.columns[why.columns["reject"]]
    count = (
        f"{len(found)} of {len(why.columns)} columns {'differs' if len(found) == 1 else 'differ'}"
    )
    lines = ["", f"{count}, from {why.names[0]} to {why.names[1]}."]
    shown = found.head(MOST_LINES)
    width = max(len(str(name)) for name in ["column", *shown.index])
    if len(found):
        lines.append(f"{'column':{width}}  separation (95% interval)  adjusted p  change")
    for name, row in shown.iterrows():
        pvalue = "-" if np.isnan(row["adjusted_pvalue"]) else f"{row['adjusted_pvalue']:.2g}"
        size = f"{row['separation']:.3f} ({row['low']:.3f} to {row['high']:.3f})"
        lines.append(f"{name!s:{width}}  {size:25}  {pvalue:10}  {row['change']}")
    return lines + more_lines(found)
