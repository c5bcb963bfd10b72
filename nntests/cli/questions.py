"""The commands that test a table: two-sample, independence and screen."""

import re
from types import SimpleNamespace
from typing import Any

import pandas as pd

from ..analyses.k_sample import k_sample_test
from ..analyses.screen import screen as screen_frame
from ..inference.association import Association, association
from ..inference.permutation_tests import independence_test
from ..results.left_out import MISSING_VALUE
from ..results.significance import TestResult
from .data import (
    design,
    id_columns,
    listed,
    open_table,
    order_notes,
    reading_notes,
    row_order,
    variables,
)
from .drift import check_drift_options, with_drift
from .report import Report, fields_of, show
from .samples import group_name, read_samples

_MOST_LINES = 30
_SCREEN_COLUMNS = [
    "x",
    "y",
    "n",
    "association",
    "mutual_information",
    "pvalue",
    "adjusted_pvalue",
    "reject",
]


def _figures(result: TestResult, seed: int) -> str:
    return (
        f"n = {result.n}, statistic = {result.statistic:.4g}, p = {result.pvalue:.3g}, "
        f"seed = {seed}"
    )


def _size(size: Association, has_interval: bool) -> str:
    """The interval does not allow for strata or clusters, so a test with those leaves it out."""
    low, high = size.confidence_interval
    trend = {1: ", rising", -1: ", falling"}.get(size.sign, "")
    interval = f", 95% interval {low:.2f} to {high:.2f}" * has_interval
    return f"association {size.value:.2f}{trend}{interval}"


def _method(result: TestResult, options: SimpleNamespace) -> str:
    if not result.rearranged:
        of_what = "the residuals' covariances" if result.explained else "correlations"
        return f"test of {of_what}, seed = {options.seed}"
    name = "multiscale" if options.statistic.lower() == "auto" else options.statistic
    count = f"{'all ' * result.enumerated}{len(result.null_distribution)} permutations"
    return f"{name} test with {count}, seed = {options.seed}"


def _explained(result: TestResult, names: list[str]) -> str:
    if result.explained is None:
        return ""
    first, second = result.explained.values()
    return (
        f"The confounders explain {first:.0%} of the variance of {names[0]} and {second:.0%} of "
        f"that of {names[1]}.{' The p-value rests on a regression.' * (not result.exact)}"
    )


def _metric(text: str) -> Any:
    names = [None if name.strip().lower() == "none" else name.strip() for name in text.split(",")]
    return names[0] if len(names) == 1 else tuple(names)


def _test_options(options: SimpleNamespace) -> dict[str, Any]:
    return {
        "statistic": options.statistic,
        "metric": _metric(options.metric or "none"),
        "alternative": options.alternative,
        "n_resamples": options.resamples,
        "rng": options.seed,
    }


def _test_fields(result: TestResult, dropped: int, notes: list[str]) -> dict[str, Any]:
    return fields_of(result) | {"strongest": result.strongest, "dropped": dropped, "notes": notes}


def two_sample(options: SimpleNamespace) -> Report:
    read = read_samples(options)
    groups, names, given, ids, notes = read.groups, read.names, read.given, read.ids, read.notes
    check_drift_options(options, len(groups))
    samples = {
        label: read.dated(f"sample {label!r}", label, part[names]) for label, part in groups.items()
    }
    permute = design(options, tuple(part[ids] for part in groups.values()))
    confounders = [part[given] for part in groups.values()] if given else None
    result = k_sample_test(
        samples,
        given=confounders,
        permute=permute,
        alpha=options.alpha,
        nan_policy=read.nan_policy,
        **_test_options(options),
    )
    sizes = {label: len(groups[label]) for label in (sorted(groups) if options.by else groups)}
    called = {label: f"{group_name(label, options)} ({n} rows)" for label, n in sizes.items()}
    subject = listed(called.values())
    finding = f"{subject} differ in {listed(names)}"
    if size := {"greater": "larger", "less": "smaller"}.get(options.alternative):
        first, second = (called[label] for label in groups)
        finding = f"{listed(names)} tends to be {size} in {first} than in {second}"
    if result.pvalue > options.alpha:
        finding = f"There is no evidence that {finding}"
    how = f", by {options.metric} distances" if options.metric else ", taken together"
    finding += how * bool(options.metric or names[1:]) + f", given {listed(given)}" * bool(given)
    paragraphs = [
        f"{finding} ({_figures(result, options.seed)}).",
        _explained(result, ["the groups", listed(names)]),
        *notes,
        *order_notes(result),
    ]
    fields = _test_fields(result, read.dropped, notes)
    fields |= {"compared": names, "given": given, "left_out": list(read.left_out), "groups": sizes}
    fields["lacking"] = read.lacking
    if len(groups) > 2:
        paragraphs += ["\nPairs of groups:", show(result.pairs.iloc[:, :5])]
    report = Report(paragraphs, fields, result)
    plain = given or options.metric or len(groups) > 2
    return report if plain else with_drift(report, read, options)


def independence(options: SimpleNamespace) -> Report:
    table = open_table(options.file, options)
    ids = id_columns(table, options)
    rows, (xs, ys, zs) = variables(table, ids, x=options.x, y=options.y, given=options.given)
    frame = table.in_steps(rows.frame)
    x, y, given = table.dated("x", rows.frame[xs]), frame[ys], frame[zs] if zs else None
    permute = design(options, frame[ids])
    result = independence_test(x, y, given=given, permute=permute, **_test_options(options))
    subject = " and ".join(
        names[0] if len(names) == 1 else f"({', '.join(names)})" for names in (xs, ys)
    )
    claim = f"{subject} are dependent"
    if trend := {"greater": "rises", "less": "falls"}.get(options.alternative):
        claim = f"{listed(ys)} {trend} with {listed(xs)}"
    claim += f" given {listed(zs)}" * bool(zs)
    if result.pvalue > options.alpha:
        claim = f"There is no evidence that {claim}"
    fields = _test_fields(result, rows.dropped, rows.notes)
    if options.metric:  # An association would be of the columns, not of the distances.
        figures = f"p = {result.pvalue:.3g}; n = {result.n}; {_method(result, options)}"
        metrics = (m.strip().lower().replace("none", "default") for m in options.metric.split(","))
        finding = f"{claim}, by {listed(metrics)} distances ({figures})."
        sizes = dict.fromkeys(["mutual_information", "association", "confidence_interval", "sign"])
        return Report([finding, rows.note, *order_notes(result)], fields | sizes, result)
    size = association(x, y, given=given, permute=row_order(options))
    has_interval = not (options.within or options.clusters)
    nats = size.mutual_information
    paragraphs = [
        f"{claim} ({_size(size, has_interval)}; p = {result.pvalue:.3g}; n = {result.n}; "
        f"{_method(result, options)}).",
        _explained(result, [listed(xs), listed(ys)]),
        f"Their {'conditional ' * bool(zs)}mutual information is {nats:.3f} nats.",
        rows.note,
        *order_notes(result),
    ]
    fields |= {"mutual_information": nats, "association": size.value}
    interval = size.confidence_interval if has_interval else None
    return Report(paragraphs, fields | {"confidence_interval": interval, "sign": size.sign}, result)


def _ambiguous_pairs(tested: pd.DataFrame) -> str:
    pairs = [f"{pair.x} with {pair.y}" for pair in tested[tested["ambiguous"]].itertuples()]
    if not pairs:
        return ""
    return (
        f"The order of the rows is ambiguous for {listed(pairs)}. Such a pair is dependent if the "
        "rows are separate cases, but not if they are steps in time, as the table takes them to "
        "be. Pass --independent, --serial or --time COLUMN to say which."
    )


def screen(options: SimpleNamespace) -> Report:
    table = open_table(options.file, options)
    ids = id_columns(table, options)
    targets, given = table.names(options.target), table.names(options.given)
    frame, unread = table.frame(targets + given), {}
    for name in table.names(options.columns) or [c for c in table.columns if c not in table.time]:
        if name not in targets + given + ids:
            try:
                frame[name] = table.column(name)
            except ValueError as error:
                unread[name] = str(error)
    if unread and frame.shape[1] - len(given) < 2:
        raise ValueError(next(iter(unread.values())))
    labels = pd.DataFrame({name: table.labels(name) for name in ids})
    result = screen_frame(
        table.dated("frame", frame),
        target=targets or None,
        given=given or None,
        statistic=options.statistic,
        correction=options.correction,
        alpha=options.alpha,
        permute=design(options, table.in_steps(labels)),
        rng=options.seed,
    )
    tested = result[result["statistic"].notna()]
    how = tested["note"].str.replace(r"(; )?left out .*", "", regex=True)
    reasons = set(re.findall(r"rows? \(([^)]*)\)", " ".join(tested["note"])))
    incomplete = len(frame) - len(frame.dropna())
    gaps, notes = listed(frame.columns[frame.isna().any()]), reading_notes(table)
    paragraphs = [
        f"{result['reject'].sum()} of {len(tested)} pairs are dependent"
        f"{f' given {listed(given)}' * bool(given)} (n = {len(frame)}, {options.correction} at "
        f"{options.alpha:g}, seed = {options.seed}).",
        f"{incomplete} rows have missing values, in {gaps}; each pair dropped its own."
        * bool(incomplete),
        *notes,
        "\n" + show(tested[_SCREEN_COLUMNS].head(_MOST_LINES)) if len(tested) else "",
        f"... and {len(tested) - _MOST_LINES} more; --json gives all."
        * (len(tested) > _MOST_LINES),
        *(
            f"Some p-values are approximate: {note}."
            for note in how[tested["approximate"] & ~tested["ambiguous"]].unique()
        ),
        _ambiguous_pairs(tested),
        *(f"Some pairs left out rows: {reason}." for reason in sorted(reasons - {MISSING_VALUE})),
        *(f"Not tested: {note}" for note in result["note"][result["statistic"].isna()].unique()),
        *(f"Not tested: {note}" for note in unread.values()),
    ]
    fields = {"pairs": result, "incomplete": incomplete, "unread": unread, "notes": notes}
    return Report(paragraphs, fields, result)
