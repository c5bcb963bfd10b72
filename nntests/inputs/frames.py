"""Turns whatever container the user has into a DataFrame, and lines frames up by their labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True)
class Argument:
    """One data argument of a public function, and which of its labels are the user's own."""

    name: str
    frame: pd.DataFrame
    labelled_rows: bool
    labelled_columns: bool
    flat: bool

    def describe(self, column: int) -> str:
        """Name a column in an error message."""
        if self.flat:
            return self.name
        return f"column {self.frame.columns.tolist()[column]!r} of {self.name}"


def read(name: str, data: Any) -> Argument:
    """Accept an array, a list, a mapping of columns, or a pandas or polars object."""
    labelled_rows = isinstance(data, pd.DataFrame | pd.Series)
    if type(data).__module__.startswith("polars"):
        data = _from_polars(name, data)
    if isinstance(data, Mapping):
        data = pd.DataFrame(dict(data))
    labelled_columns = isinstance(data, pd.DataFrame)
    if not isinstance(data, pd.DataFrame | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        data = _as_array(name, data)
    frame = pd.DataFrame(data)
    if frame.empty:
        raise ValueError(f"{name} is empty: it has {len(frame)} rows and {frame.shape[1]} columns.")
    return Argument(name, frame, labelled_rows, labelled_columns, flat=data.ndim == 1)


def _from_polars(name: str, data: Any) -> Any:
    # Column by column, because polars' own to_pandas needs pyarrow.
    def column(series: Any) -> pd.Series:
        categorical = type(series.dtype).__name__ in ("Categorical", "Enum")
        return pd.Series(series.to_numpy(), dtype="category" if categorical else None)

    if hasattr(data, "get_columns"):
        return {series.name: column(series) for series in data.get_columns()}
    if hasattr(data, "to_numpy"):
        return column(data)
    raise TypeError(f"{name} is a polars {type(data).__name__}; call .collect() on it first.")


def _as_array(name: str, data: Any) -> np.ndarray:
    if sparse.issparse(data):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray().")
    try:
        array = np.asanyarray(data)
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length.") from None
    if array.dtype.kind in "US" and not isinstance(data, np.ndarray):
        array = np.array(data, dtype=object)  # Or NumPy turns numbers and NaN into text.
    if array.ndim == 0:
        raise TypeError(f"{name} must be an array, a list or a table, not {type(data).__name__}.")
    if array.ndim > 2:
        raise ValueError(
            f"{name} has shape {array.shape}, but rows must be flat; "
            f"pass {name}.reshape(len({name}), -1)."
        )
    return array


def match_rows(arguments: list[Argument]) -> list[Argument]:
    """Pair rows by label among pandas objects, and by position otherwise."""
    first = arguments[0]
    for other in arguments[1:]:
        if len(other.frame) != len(first.frame):
            raise ValueError(
                f"{first.name} has {len(first.frame)} rows but {other.name} has "
                f"{len(other.frame)}; their rows must be paired."
            )
    labelled = [argument for argument in arguments if argument.labelled_rows]
    unlabelled = [argument.name for argument in arguments if not argument.labelled_rows]
    matched = []
    for argument in arguments:
        if argument.labelled_rows and not argument.frame.index.equals(labelled[0].frame.index):
            order = _order_of(labelled[0], argument, "index")
            if unlabelled:
                raise ValueError(
                    f"{labelled[0].name} and {argument.name} list their rows in different orders, "
                    f"and {unlabelled[0]} has no labels to say which it follows; give it an index."
                )
            argument = replace(argument, frame=argument.frame.iloc[order])
        matched.append(argument)
    return matched


def match_columns(arguments: list[Argument]) -> list[Argument]:
    """Match columns by name among tables, and by position otherwise."""
    first = next((a for a in arguments if a.labelled_columns), arguments[0])
    width = first.frame.shape[1]
    matched = []
    for argument in arguments:
        columns = argument.frame.columns
        by_name = argument.labelled_columns and max(width, len(columns)) > 1
        if by_name and not columns.equals(first.frame.columns):
            order = _order_of(first, argument, "columns")
            argument = replace(argument, frame=argument.frame.iloc[:, order])
        elif len(columns) != width:
            raise ValueError(
                f"{first.name} has {width} columns but {argument.name} has {len(columns)}; "
                "samples must have the same columns, with one observation in each row."
            )
        matched.append(argument)
    return matched


def _order_of(first: Argument, other: Argument, axis: str) -> np.ndarray:
    """Where each of the first argument's labels stands in the other."""
    wanted, present = getattr(first.frame, axis), getattr(other.frame, axis)
    noun = "row" if axis == "index" else "column"
    way_out = f"pass .to_numpy() to match {noun}s by position"
    for has, lacks, stray in (
        (first, other, wanted[~wanted.isin(present)]),
        (other, first, present[~present.isin(wanted)]),
    ):
        if len(stray):
            raise ValueError(
                f"{has.name} has the {noun} label {stray.tolist()[0]!r} but {lacks.name} does not; "
                f"give both the same labels, or {way_out}."
            )
    if not (wanted.is_unique and present.is_unique):
        raise ValueError(
            f"{first.name} and {other.name} have repeated {noun} labels in different orders, "
            f"so they cannot be matched; {way_out}."
        )
    return present.get_indexer(wanted)
