"""The groups that `two-sample` compares, and an account of everything that it leaves out."""

from types import SimpleNamespace
from typing import NamedTuple

import pandas as pd

from ..files.table import TableFile
from ..inputs.variables import FEWEST_ROWS
from ..numerics.features import MOST_LEVELS
from .data import id_columns, incomplete_rows, listed, open_table, reading_notes
from .identifiers import are_ids

# A column that would cost a group nearly all its rows is left out, unless the user names it.
_NEARLY_EMPTY = 0.25


class Samples(NamedTuple):
    """Each group's complete rows, and the columns to compare, to adjust for and of the design."""

    groups: dict[str, pd.DataFrame]
    names: list[str]
    given: list[str]
    ids: list[str]
    left_out: list[str]
    dropped: int
    notes: list[str]


def read_samples(options: SimpleNamespace) -> Samples:
    if (len(options.files) == 1) != bool(options.by):
        raise ValueError("Give a file for each sample, or one file and --by COLUMN.")
    tables = [open_table(path, options) for path in options.files]
    first, ids = tables[0], id_columns(tables[0], options)
    by = first.names([options.by] if options.by else [])
    given = first.names(options.given)
    names = first.names(options.columns) or [c for c in first.columns if c not in by + ids + given]
    if set(given) & set(names + by + ids):
        raise ValueError("A column in --given cannot also be compared, or name the groups or rows.")
    if given and options.explain:
        raise ValueError("--explain cannot adjust for --given; pass only one of them.")
    if set(names) & set(by) or len(by) > 1:
        raise ValueError("--by takes one column, which must not be among --columns.")
    frames = {}
    for place, table in enumerate(tables):
        if not options.columns:
            first.names(table.columns)
        twins = sum(other.name == table.name for other in tables) > 1
        label = f"{table.name} ({place + 1})" if twins else table.name
        frames[label] = _frame(table, names + given, ids, by)

    groups = _split(frames, by)
    unfit = {
        name: "it only identifies the rows; name it in --columns to compare it"
        for name in ([] if options.columns else names)
        if are_ids([rows[name] for rows in groups.values()])
    }
    measured = [name for name in names if name not in unfit]
    unfit |= _empty_in_a_group(groups, measured, 0 if options.columns else _NEARLY_EMPTY)
    notes = [f"Left out column {name}: {reason}." for name, reason in unfit.items()]
    names = [name for name in names if name not in unfit]
    if not names:
        raise ValueError(" ".join(["No columns are left to compare; see --columns.", *notes]))

    frames = {label: frame.drop(columns=list(unfit)) for label, frame in frames.items()}
    complete = {label: rows.drop(columns=list(unfit)).dropna() for label, rows in groups.items()}
    groups = {label: rows for label, rows in complete.items() if len(rows) >= FEWEST_ROWS}
    notes += [
        f"Left out group {label}: it has fewer than {FEWEST_ROWS} complete rows."
        for label in complete
        if label not in groups
    ]
    for (label, frame), table in zip(frames.items(), tables, strict=True):
        notes += incomplete_rows(frame, label) + reading_notes(table)
    if not 2 <= len(groups) <= MOST_LEVELS or (options.explain and len(groups) > 2):
        wanted = "--explain takes 2" if options.explain else f"A test takes 2 to {MOST_LEVELS}"
        problem = f"{wanted} groups, but the complete rows form {len(groups)}."
        raise ValueError(" ".join([problem, *notes]))
    dropped = sum(map(len, frames.values())) - sum(map(len, groups.values()))
    return Samples(groups, names, given, ids, list(unfit), dropped, notes)


def _frame(table: TableFile, names: list[str], ids: list[str], by: list[str]) -> pd.DataFrame:
    frame = table.frame(table.names(names)).set_axis(names, axis=1)
    for name in ids:
        frame[name] = table.labels(*table.names([name]))
    for name in by:
        frame[name] = table.groups(name)
    return frame


def _split(frames: dict[str, pd.DataFrame], by: list[str]) -> dict[str, pd.DataFrame]:
    if not by:
        return frames
    (frame,) = frames.values()
    # In the file's order: sorting would let the groups' spelling change the p-value.
    groups = dict(iter(frame.groupby(by[0], sort=False)))
    if not 0 < len(groups) <= MOST_LEVELS:
        raise ValueError(
            f"A test takes 2 to {MOST_LEVELS} groups, but column {by[0]!r} names {len(groups)}."
        )
    return groups


def _empty_in_a_group(
    groups: dict[str, pd.DataFrame], names: list[str], share: float
) -> dict[str, str]:
    """Such a column would cost the group its rows. A group with no values is lost anyway."""
    filled = pd.DataFrame({label: rows[names].count() for label, rows in groups.items()})
    filled = filled.loc[:, (filled >= FEWEST_ROWS).any()]
    empty = filled < (share * filled.max()).clip(lower=FEWEST_ROWS)
    return {
        name: f"it is empty, or nearly so, in {listed(empty.columns[where])}"
        for name, where in empty.iterrows()
        if where.any()
    }
