"""Reads a table a column at a time, so that one bad column does not stop the rest."""

from collections.abc import Hashable, Sized
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .checks import check_name
from .frames import Argument, match_rows, read
from .variables import Variable, paired


def with_gaps(name: str, data: Any) -> Variable:
    """A variable with all its rows, and NaN in those that are incomplete."""
    (variable,) = paired("omit", **{name: data})
    values = np.full((len(variable.origins[0].complete), len(variable.names)), np.nan)
    values[variable.origins[0].complete] = variable.values
    return replace(variable, values=values, origins=(), clock=None)


def read_or_explain(name: Hashable, column: pd.Series) -> Variable | str:
    """The column, or why it cannot be tested."""
    try:
        variable = with_gaps(f"column {name!r}", column)
    except (TypeError, ValueError) as error:
        return str(error)
    categories = variable.categories[0]
    if variable.categorical[0] and categories is not None and len(categories) == column.count():
        return f"column {name!r} has a different label in every row."
    return variable


def split_off(table: Argument, name: str, choice: Any) -> tuple[Argument, pd.DataFrame]:
    """`choice` names columns of the table, which then loses them, or is data for the same rows."""
    frame = table.frame
    names = choice if isinstance(choice, Sized) and not isinstance(choice, str) else [choice]
    if isinstance(choice, tuple) and choice in frame.columns:
        names = [choice]
    if isinstance(names, list | tuple | pd.Index) and len(names) < len(frame):
        for column in names:
            check_name("column", column, frame.columns)
        return replace(table, frame=frame.drop(columns=list(names))), frame[list(names)]
    other = match_rows([table, read(name, choice)])[1]
    table, chosen = (
        replace(table, clock=table.clock or other.clock),
        other.frame.set_axis(frame.index),
    )
    if other.labelled_columns or isinstance(chosen.columns[0], str):
        copies = [c for c in chosen if c in frame.columns and _same(chosen[c], frame[c])]
        return replace(table, frame=frame.drop(columns=copies)), chosen
    # A column taken from an Arrow table or a record array has lost its name, but not its values.
    copies, labels = [], [name] if other.flat else [f"{name}{c}" for c in chosen]
    for place, (_, column) in enumerate(chosen.items() if table.labelled_columns else ()):
        found = (c for c in frame if c not in copies and _same(column, frame[c]))
        if (copy := next(found, None)) is not None:
            labels[place] = copy
            copies.append(copy)
    return replace(table, frame=frame.drop(columns=copies)), chosen.set_axis(labels, axis=1)


def _same(first: pd.Series, second: pd.Series) -> bool:
    """Whether two columns hold the same values, whatever their dtypes."""
    present = first.notna().to_numpy()
    if not np.array_equal(present, second.notna()):
        return False
    try:
        return first[present].tolist() == second[present].tolist()
    except ValueError:  # Cells that hold arrays.
        return False
