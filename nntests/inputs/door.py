"""Checks the data arguments of every public function and returns plain float arrays."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from .columns import category_codes, read_column
from .frames import Argument, match_columns, match_rows, read

NanPolicy = Literal["raise", "omit", "propagate"]
FEWEST_ROWS = 2


class MissingValuesError(ValueError):
    """The data has missing values, and `nan_policy` does not say to drop them."""


class Origin(NamedTuple):
    """The rows of one argument as the user gave them, and which of them have no missing value."""

    index: pd.Index
    labelled: bool
    complete: np.ndarray


@dataclass(frozen=True)
class Variable:
    """Complete rows in the user's units. Categorical columns hold codes 0, 1, 2 ..."""

    values: np.ndarray
    categorical: np.ndarray
    names: tuple[Hashable, ...]
    flat: bool
    categories: tuple[np.ndarray | None, ...] = ()
    origins: tuple[Origin, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    def rows(self, chosen: np.ndarray) -> Self:
        return replace(self, values=self.values[chosen], origins=())

    def columns(self, chosen: list[int]) -> Self:
        return replace(
            self,
            values=self.values[:, chosen],
            categorical=self.categorical[chosen],
            names=tuple(self.names[position] for position in chosen),
            categories=tuple(self.categories[position] for position in chosen),
        )

    def labels(self, position: int) -> np.ndarray:
        """A column with its categories in place of their codes."""
        column, categories = self.values[:, position], self.categories[position]
        return column if categories is None else categories[column.astype(int)]

    def frame(self) -> pd.DataFrame:
        columns = {position: self.labels(position) for position in range(len(self.names))}
        return pd.DataFrame(columns).set_axis(list(self.names), axis=1)


class _Cells(NamedTuple):
    """An argument's cells as floats. Categories are 0 for now, and NaN is missing."""

    argument: Argument
    values: np.ndarray
    kinds: list[str]
    labels: dict[int, np.ndarray]


def paired(nan_policy: NanPolicy, **data: Any) -> list[Variable]:
    """Read variables that were measured on the same rows."""
    cells = [_cells(a) for a in match_rows([read(name, value) for name, value in data.items()])]
    complete = np.logical_and.reduce([_complete_rows(part, nan_policy) for part in cells])
    _require_rows(" and ".join(data), complete)
    return [_stack([part], [complete]) for part in cells]


def pooled(nan_policy: NanPolicy, **data: Any) -> tuple[Variable, tuple[int, ...]]:
    """Read samples of the same columns. Return their rows stacked, and each sample's size."""
    cells = [_cells(a) for a in match_columns([read(name, value) for name, value in data.items()])]
    complete = [_complete_rows(part, nan_policy) for part in cells]
    for part, rows in zip(cells, complete, strict=True):
        _require_rows(part.argument.name, rows)
        _require_same_kinds(cells[0], part)
    return _stack(cells, complete), tuple(int(rows.sum()) for rows in complete)


def _cells(argument: Argument) -> _Cells:
    frame = argument.frame
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes):
        return _Cells(argument, frame.to_numpy(dtype=float), ["numbers"] * frame.shape[1], {})
    cells = _Cells(argument, np.empty(frame.shape), [], {})
    for position in range(frame.shape[1]):
        kind, values = read_column(frame.iloc[:, position], argument.describe(position))
        cells.kinds.append(kind)
        if kind == "categories":
            cells.labels[position] = values
            values = np.where(pd.isna(values), np.nan, 0.0)
        cells.values[:, position] = values
    return cells


def _complete_rows(cells: _Cells, nan_policy: NanPolicy) -> np.ndarray:
    if nan_policy not in ("raise", "omit", "propagate"):
        raise ValueError(f'nan_policy must be "raise", "omit" or "propagate", not {nan_policy!r}.')
    infinite, missing = np.isinf(cells.values), np.isnan(cells.values)
    if infinite.any():
        raise ValueError(
            f"{_report(cells.argument, infinite, 'infinite')}; replace them with finite values, "
            'or with NaN and pass nan_policy="omit".'
        )
    if missing.any() and nan_policy != "omit":
        raise MissingValuesError(
            f'{_report(cells.argument, missing, "missing")}; pass nan_policy="omit" to drop '
            "those rows."
        )
    return ~missing.any(axis=1)


def _report(argument: Argument, bad: np.ndarray, adjective: str) -> str:
    row, column = np.argwhere(bad)[0]
    count = int(bad.sum())
    place = f"row {argument.frame.index[[row]].tolist()[0]!r}"
    label = argument.frame.columns.tolist()[column]
    if not argument.flat or isinstance(label, str):
        place += f", column {label!r}"
    return f"{argument.name} has {count} {adjective} value{'s' * (count > 1)} (first in {place})"


def _require_rows(name: str, complete: np.ndarray) -> None:
    if complete.sum() < FEWEST_ROWS:
        cause = "" if complete.all() else " after dropping rows with missing values"
        raise ValueError(
            f"{name} must have at least {FEWEST_ROWS} rows, not {complete.sum()}{cause}."
        )


def _require_same_kinds(first: _Cells, other: _Cells) -> None:
    for position, (wanted, found) in enumerate(zip(first.kinds, other.kinds, strict=True)):
        if wanted != found:
            raise TypeError(
                f"{first.argument.describe(position)} holds {wanted} but "
                f"{other.argument.describe(position)} holds {found}; give them the same type."
            )


def _stack(cells: list[_Cells], complete: list[np.ndarray]) -> Variable:
    parts = list(zip(cells, complete, strict=True))
    values = np.concatenate([part.values.compress(rows, axis=0) for part, rows in parts])
    categories: list[np.ndarray | None] = [None] * values.shape[1]
    for position in cells[0].labels:
        labels = np.concatenate([part.labels[position][rows] for part, rows in parts])
        values[:, position], categories[position] = category_codes(labels)
    arguments = [part.argument for part in cells]
    named = next((a for a in arguments if a.labelled_columns), arguments[0])
    return Variable(
        values,
        categorical=np.array(cells[0].kinds) == "categories",
        names=tuple(named.frame.columns),
        flat=all(argument.flat for argument in arguments),
        categories=tuple(categories),
        origins=tuple(
            Origin(part.argument.frame.index, part.argument.labelled_rows, rows)
            for part, rows in parts
        ),
    )
