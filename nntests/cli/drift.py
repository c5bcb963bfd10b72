"""What `two-sample` adds for two groups: a size, an explanation, a gate and a page."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from ..analyses.explanation.changes import emptied
from ..analyses.explanation.explain import explain_difference
from ..analyses.explanation.result import Explanation
from ..inference.separation import Separation, separation
from ..reports.drift import drift_page
from .data import design, listed
from .report import Report, check_folder
from .samples import Samples, group_name

FAILED = 3
_MOST_LINES = 30


def check_drift_options(options: SimpleNamespace, groups: int) -> None:
    """Before the work, so that a mistake costs no waiting."""
    asked = {"--explain": options.explain, "--report": options.report}
    asked["--fail-above"] = options.fail_above is not None
    for flag in (flag for flag, used in asked.items() if used):
        if options.given:
            raise ValueError(f"{flag} cannot adjust for --given; pass only one of them.")
        if options.metric:
            raise ValueError(f"{flag} looks at the columns' values, and cannot use --metric.")
        if groups > 2:
            raise ValueError(f"{flag} takes 2 groups, but the rows form {groups}.")
    if options.fail_above is not None and not 0 <= options.fail_above <= 1:
        raise ValueError(f"--fail-above takes a size from 0 to 1, not {options.fail_above}.")
    if options.report:
        if options.report.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"--report writes an .html file, not {options.report.name!r}.")
        check_folder("--report", options.report)


def with_drift(report: Report, samples: Samples, options: SimpleNamespace) -> Report:
    old, new = samples.groups
    # The test has chosen the design, and the size and the explanation follow it.
    chosen = report.fields["design"]
    options = SimpleNamespace(
        **vars(options) | {"serial": chosen == "Serial", "independent": chosen == "Independent"}
    )
    why = _explanation(samples, options) if options.explain or options.report else None
    size = why.separation if why else _separation(samples, options)
    low, high = size.confidence_interval
    added, dropped = ([n for n, f in samples.lacking.items() if f == [one]] for one in (old, new))
    gate = None if options.fail_above is None else _gate(low, samples, options.fail_above)
    first, *rest = report.paragraphs
    paragraphs = [
        first,
        f"Their separation is {size.value:.3f} (95% interval {low:.3f} to {high:.3f}): the share "
        "of rows that would have to change.",
        *rest,
    ]
    fields = report.fields | {
        "separation": size.value,
        "confidence_interval": size.confidence_interval,
        "added_columns": added,
        "dropped_columns": dropped,
        "failed": gate and gate[0],
    }
    if why:
        paragraphs += _column_lines(why)
        fields["columns"] = why.columns
    if why and options.report:
        notes = [
            *samples.notes,
            f"The seed is {options.seed}, and rows are numbered by their line.",
        ]
        options.report.write_text(drift_page(why, gate, notes), encoding="utf-8")
    if gate:
        paragraphs.append("\n" + gate[1])
    return Report(paragraphs, fields, why or report.picture, FAILED * bool(gate and gate[0]))


def _separation(samples: Samples, options: SimpleNamespace) -> Separation:
    parts = list(samples.groups.values())
    return separation(
        *(
            samples.dated(n, label, p[samples.names])
            for n, (label, p) in zip("xy", samples.groups.items(), strict=True)
        ),
        permute=design(options, tuple(part[samples.ids] for part in parts)),
        rng=options.seed,
        nan_policy=samples.nan_policy,
    )


def _explanation(samples: Samples, options: SimpleNamespace) -> Explanation:
    tables = []
    for label, rows in samples.whole.items():
        # A column that only this file has is a finding whatever it holds, so it is not read.
        own = [name for name, files in samples.lacking.items() if label not in files]
        compared = [name for name in rows if name in samples.names or name not in samples.ids]
        tables.append(rows[compared].join(pd.DataFrame(np.nan, rows.index, own)))
    old, new = samples.whole
    return explain_difference(
        samples.dated("x", old, tables[0]),
        samples.dated("y", new, tables[1]),
        columns=[*tables[0], *tables[1]],
        names=(group_name(old, options), group_name(new, options)),
        alpha=options.alpha,
        permute=design(options, tuple(rows[samples.ids] for rows in samples.whole.values())),
        rng=options.seed,
        nan_policy=samples.nan_policy,
    )


def _column_lines(why: Explanation) -> list[str]:
    found = why.columns[why.columns["reject"]]
    count = f"{len(found)} of {len(why.columns)} columns differ{'s' * (len(found) == 1)}"
    lines = [f"\n{count}, from {why.names[0]} to {why.names[1]}."]
    shown = found.head(_MOST_LINES)
    width = max(len(str(name)) for name in ["column", *shown.index])
    if len(found):
        lines.append(f"{'column':{width}}  separation (95% interval)  adjusted p  change")
    for name, row in shown.iterrows():
        pvalue = "-" if np.isnan(row["adjusted_pvalue"]) else f"{row['adjusted_pvalue']:.2g}"
        size = f"{row['separation']:.3f} ({row['low']:.3f} to {row['high']:.3f})"
        lines.append(f"{name!s:{width}}  {size:25}  {pvalue:10}  {row['change']}")
    more = len(found) - len(shown)
    return lines + [f"... and {more} more; --json gives all."] * bool(more)


def _gate(low: float, samples: Samples, limit: float) -> tuple[bool, str]:
    """Whether the check fails, and a sentence that says why."""
    tables = samples.whole.values()
    filled = pd.DataFrame([rows.count() for rows in tables])
    empty = filled.columns[emptied(filled.to_numpy(), np.array([len(rows) for rows in tables]))]
    causes = [f"the separation is at least {low:.3f}, which is above {limit:g}"] * (low > limit)
    for names, state in ((list(samples.lacking), "missing from"), (list(empty), "empty in")):
        if names:
            causes.append(f"{listed(names)} {'are' if names[1:] else 'is'} {state} one sample")
    if causes:
        return True, f"The check failed: {'; '.join(causes)}."
    passed = f"the separation's lower end, {low:.3f}, is not above {limit:g}"
    return False, f"The check passed: {passed}."
