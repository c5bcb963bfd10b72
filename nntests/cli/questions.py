"""The commands that test a table: two-sample, independence and screen."""

from types import SimpleNamespace
from typing import Any

import pandas as pd

from ..analyses.explain import explain_difference
from ..analyses.k_sample import k_sample_test
from ..analyses.screen import screen as screen_frame
from ..inference.estimates import mutual_information
from ..inference.permutation_tests import independence_test
from ..resampling.result import TestResult
from ..statistics.features import MOST_LEVELS
from .data import Rows, design, id_columns, identifies_rows, listed, open_table, variables
from .report import Report, fields_of, show

_MOST_LINES = 30
_GROUP = ""  # No column of a file has this name.


def _figures(result: TestResult, seed: int) -> str:
    return (
        f"n = {result.n}, statistic = {result.statistic:.4g}, p = {result.pvalue:.3g}, "
        f"seed = {seed}"
    )


def _test_options(options: SimpleNamespace) -> dict[str, Any]:
    return {"statistic": options.statistic, "n_resamples": options.resamples, "rng": options.seed}


def _test_fields(result: TestResult, rows: Rows) -> dict[str, Any]:
    return fields_of(result) | {"strongest": result.strongest, "dropped": rows.dropped}


def _grouped_rows(options: SimpleNamespace) -> tuple[Rows, list[str], list[str], list[str]]:
    """All samples' rows; the columns to compare, those of ids, and those that were left out."""
    if (len(options.files) == 1) != bool(options.by):
        raise ValueError("Give a file for each sample, or one file and --by COLUMN.")
    tables = [open_table(path, options) for path in options.files]
    first, ids = tables[0], id_columns(tables[0], options)
    by = first.names([options.by] if options.by else [])
    names = first.names(options.columns) or [c for c in first.columns if c not in by + ids]
    if set(names) & set(by) or len(by) > 1:
        raise ValueError("--by takes one column, which must not be among --columns.")
    frames = []
    for place, table in enumerate(tables):
        if not options.columns:
            first.names(table.columns)
        frame = table.frame(table.names(names)).set_axis(names, axis=1)
        for name in ids:
            frame[name] = table.labels(*table.names([name]))
        twins = sum(other.name == table.name for other in tables) > 1
        label = f"{table.name} ({place + 1})" if twins else table.name
        frame[_GROUP] = table.groups(by[0]) if by else label
        frames.append(frame)
    unfit = [
        name
        for name in ([] if options.columns else names)
        if all(identifies_rows(frame[name]) or frame[name].isna().all() for frame in frames)
    ]
    names = [name for name in names if name not in unfit]
    if not names:
        raise ValueError("There are no columns to compare; name some with --columns.")
    stacked = pd.concat(frames, ignore_index=True).drop(columns=unfit)
    return Rows.complete(stacked), names, ids, unfit


def two_sample(options: SimpleNamespace) -> Report:
    rows, names, ids, unfit = _grouped_rows(options)
    groups = dict(iter(rows.frame.groupby(_GROUP, sort=bool(options.by))))
    if not 2 <= len(groups) <= MOST_LEVELS or (options.explain and len(groups) > 2):
        wanted = "--explain takes 2" if options.explain else f"A test takes 2 to {MOST_LEVELS}"
        raise ValueError(f"{wanted} groups, but the complete rows form {len(groups)}.")
    samples = {label: part[names] for label, part in groups.items()}
    permute = design(options, tuple(part[ids] for part in groups.values()))
    result = k_sample_test(samples, permute=permute, alpha=options.alpha, **_test_options(options))
    subject = listed(f"{label} ({len(part)} rows)" for label, part in groups.items())
    finding = (
        f"{subject} differ in {listed(names)}"
        if result.pvalue <= options.alpha
        else f"There is no evidence that {subject} differ in {listed(names)}"
    )
    paragraphs = [
        f"{finding}{', taken together' * (len(names) > 1)} ({_figures(result, options.seed)}).",
        rows.note,
        f"Left out {listed(unfit)}: empty, or only identifying the rows." * bool(unfit),
    ]
    fields = _test_fields(result, rows) | {"compared": names, "left_out": unfit}
    fields["groups"] = {label: len(part) for label, part in groups.items()}
    if len(groups) > 2:
        paragraphs += ["\nPairs of groups:", show(result.pairs.iloc[:, :5])]
    if not options.explain:
        return Report(paragraphs, fields, result)
    x, y = samples.values()
    why = explain_difference(x, y, permute=permute, alpha=options.alpha, rng=options.seed)
    table = why.columns.reset_index()[["column", "adjusted_pvalue", "differs", "partner"]]
    table["partner"] = table["partner"].where(table["differs"] == "jointly", "")
    paragraphs += ["\nColumns:", show(table.head(_MOST_LINES))]
    return Report(paragraphs, fields | {"columns": why.columns}, why)


def independence(options: SimpleNamespace) -> Report:
    table = open_table(options.file, options)
    ids = id_columns(table, options)
    rows, (xs, ys, zs) = variables(table, ids, x=options.x, y=options.y, given=options.given)
    x, y, given = rows.frame[xs], rows.frame[ys], rows.frame[zs] if zs else None
    permute = design(options, rows.frame[ids])
    result = independence_test(x, y, given=given, permute=permute, **_test_options(options))
    information = mutual_information(x, y, given=given)
    subject = " and ".join(
        names[0] if len(names) == 1 else f"({', '.join(names)})" for names in (xs, ys)
    )
    claim = f"{subject} are dependent{f' given {listed(zs)}' * bool(zs)}"
    if result.pvalue > options.alpha:
        claim = f"There is no evidence that {claim}"
    paragraphs = [
        f"{claim} ({_figures(result, options.seed)}).",
        f"Their {'conditional ' * bool(zs)}mutual information is {max(information, 0):.3f} nats.",
        rows.note,
    ]
    return Report(
        paragraphs, _test_fields(result, rows) | {"mutual_information": information}, result
    )


def screen(options: SimpleNamespace) -> Report:
    table = open_table(options.file, options)
    ids = id_columns(table, options)
    targets, given = table.names(options.target), table.names(options.given)
    frame, unread = table.frame(targets + given), {}
    for name in table.names(options.columns) or table.columns:
        if name not in targets + given + ids:
            try:
                frame[name] = table.column(name)
            except ValueError as error:
                unread[name] = str(error)
    if unread and frame.shape[1] - len(given) < 2:
        raise ValueError(next(iter(unread.values())))
    result = screen_frame(
        frame,
        target=targets or None,
        given=given or None,
        correction=options.correction,
        alpha=options.alpha,
        permute=design(options, pd.DataFrame({name: table.labels(name) for name in ids})),
        rng=options.seed,
    )
    tested = result[result["statistic"].notna()]
    incomplete = len(frame) - len(frame.dropna())
    paragraphs = [
        f"{result['reject'].sum()} of {len(tested)} pairs are dependent"
        f"{f' given {listed(given)}' * bool(given)} (n = {len(frame)}, {options.correction} at "
        f"{options.alpha:g}, seed = {options.seed}).",
        f"{incomplete} rows have missing values; each pair dropped its own." * bool(incomplete),
        "\n" + show(tested.iloc[:_MOST_LINES, :8]) if len(tested) else "",
        f"... and {len(tested) - _MOST_LINES} more; --json gives all."
        * (len(tested) > _MOST_LINES),
        *(
            f"Approximate p-values: {note}."
            for note in result["note"][result["approximate"]].unique()
        ),
        *(f"Not tested: {note}" for note in result["note"][result["statistic"].isna()].unique()),
        *(f"Not tested: {note}" for note in unread.values()),
    ]
    return Report(paragraphs, {"pairs": result, "incomplete": incomplete, "unread": unread}, result)
