"""What `two-sample` adds for two groups: a size, an explanation, a check and a page."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

import nntests as nt

from ..analyses.explanation.changes import emptied
from ..designs.plans import Design
from ..reports.drift import drift_page
from ..results.notes import listed
from .groups import LoadedGroups
from .report import MOST_LINES, Report, more_lines

if TYPE_CHECKING:
    from .commands.two_sample import TwoSampleCommand

FAILED = 3


class _Verdict(NamedTuple):
    failed: bool
    sentence: str


def add_drift(report: Report, loaded: LoadedGroups, options: TwoSampleCommand, design: str) -> None:
    """`design` names the one that the test chose, which the size and the explanation follow."""

    def permute(groups: dict[str, pd.DataFrame]) -> Design | None:
        if loaded.ids:
            return options.design(tuple(rows[loaded.ids] for rows in groups.values()))
        return nt.Serial() if design == "Serial" else nt.Independent()

    why = None
    if options.explain or options.report:
        why = _explanation(loaded, options, permute(loaded.whole))
    size = why.separation if why else _separation(loaded, options, permute(loaded.groups))
    low, high = size.confidence_interval
    verdict = None if options.fail_above is None else _verdict(low, loaded, options.fail_above)
    report.lines.insert(
        2,
        f"Their separation is {size.value:.3f} (95% interval {low:.3f} to {high:.3f}): the share "
        "of rows that would have to change.",
    )
    old, new = loaded.groups
    report.fields |= {
        "separation": size.value,
        "confidence_interval": size.confidence_interval,
        "added_columns": [name for name, files in loaded.lacking.items() if files == [old]],
        "dropped_columns": [name for name, files in loaded.lacking.items() if files == [new]],
        "failed": verdict.failed if verdict else None,
    }
    if why:
        report.lines += _column_lines(why)
        report.fields["columns"] = why.to_dict()["columns"]
        report.picture = why
    if why and options.report:
        seed = f"The seed is {options.seed}, and rows are numbered by their line."
        options.report.write_text(drift_page(why, verdict, [*loaded.notes, seed]), encoding="utf-8")
    if verdict:
        report.lines += ["", verdict.sentence]
        report.status = FAILED if verdict.failed else 0


def _separation(
    loaded: LoadedGroups, options: TwoSampleCommand, permute: Design | None
) -> nt.Separation:
    x, y = (
        loaded.dated(argument, label, rows[loaded.names])
        for argument, (label, rows) in zip("xy", loaded.groups.items(), strict=True)
    )
    return nt.separation(x, y, permute=permute, rng=options.seed, nan_policy=options.policy)


def _explanation(
    loaded: LoadedGroups, options: TwoSampleCommand, permute: Design | None
) -> nt.Explanation:
    tables = []
    for label, rows in loaded.whole.items():
        # A column that only this file has is a finding whatever it holds, so it is not read.
        own = [name for name, files in loaded.lacking.items() if label not in files]
        compared = [name for name in rows if name in loaded.names or name not in loaded.ids]
        tables.append(rows[compared].join(pd.DataFrame(np.nan, rows.index, own)))
    old, new = loaded.whole
    return nt.explain_difference(
        loaded.dated("x", old, tables[0]),
        loaded.dated("y", new, tables[1]),
        columns=[*tables[0], *tables[1]],
        names=(loaded.titles[old], loaded.titles[new]),
        correction=options.correction,
        alpha=options.alpha,
        extrapolate=options.extrapolate,
        permute=permute,
        rng=options.seed,
        nan_policy=options.policy,
    )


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


def _verdict(low: float, loaded: LoadedGroups, limit: float) -> _Verdict:
    tables = loaded.whole.values()
    filled = pd.DataFrame([rows.count() for rows in tables])
    empty = filled.columns[emptied(filled.to_numpy(), np.array([len(rows) for rows in tables]))]
    causes = []
    if low > limit:
        causes.append(f"the separation is at least {low:.3f}, which is above {limit:g}")
    for names, state in ((list(loaded.lacking), "missing from"), (list(empty), "empty in")):
        if names:
            causes.append(f"{listed(names)} {'are' if names[1:] else 'is'} {state} one sample")
    if causes:
        return _Verdict(True, f"The check failed: {'; '.join(causes)}.")
    passed = f"the separation's lower end, {low:.3f}, is not above {limit:g}"
    return _Verdict(False, f"The check passed: {passed}.")
