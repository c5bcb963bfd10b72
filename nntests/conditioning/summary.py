"""What a conditional test reports beside its p-value: what was explained, and what is left."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..inputs.variables import Variable
from ..numerics.features import common_levels, numeric_columns, standardised
from ..numerics.outliers import winsorised
from ..results.notes import name_of
from ..results.significance import TestResult
from .learning.basis import Basis


def columns_of(variable: Variable) -> np.ndarray:
    """(column, row): the numbers, then indicators of the categories. At least one, if constant."""
    columns = numeric_columns(variable.values, variable.categorical)
    varies = (columns != columns[:, :1]).any(axis=1)
    return columns[varies] if varies.any() else columns[:1]


def column_names(variable: Variable, default: str) -> list[str]:
    """A name for each of its `columns_of`, such as "age" or "city = Rome"."""
    names = []
    for place in np.argsort(variable.categorical, kind="stable").tolist():
        column, name = variable.values[:, place], name_of(variable.names, place, default)
        if (column == column[0]).all():
            continue
        if variable.categorical[place]:
            labels = variable.categories[place] if variable.categories else None
            levels = common_levels(column).astype(int)
            levels = levels if labels is None else labels[levels]
            names += [f"{name} = {'blank' if level is None else level}" for level in levels]
        else:
            names.append(name)
    return names or [default]


def residuals_within(variable: Variable, strata: np.ndarray) -> np.ndarray:
    """(column, row): each standardised column, less its strata's means."""
    return Basis.of_groups(strata).residuals(np.array([*map(winsorised, columns_of(variable))]))


def closest_pair(x: np.ndarray, y: np.ndarray) -> tuple[int, int]:
    """The places of the row of x and the row of y that correlate most."""
    return divmod(int(np.abs(standardised(x) @ standardised(y).T).argmax()), len(y))


def summarised(
    result: TestResult,
    x: np.ndarray,
    y: np.ndarray,
    explained: Sequence[float],
    /,
    **variables: Variable,
) -> TestResult:
    """Add the shares that are `explained`, and the closest pair among residuals of x and of y."""
    places = dict(zip(variables, closest_pair(x, y), strict=True))
    sides = dict(zip(variables, (x, y), strict=True))
    residuals = pd.DataFrame({key: sides[key][place] for key, place in places.items()})
    residuals.attrs["names"] = {
        key: column_names(variables[key], key)[place] for key, place in places.items()
    }
    shares = dict(zip(variables, map(float, explained), strict=True))
    return replace(result, explained=shares, residuals=residuals)


def share_explained(residuals: np.ndarray, terms: int) -> float:
    """The adjusted R² of standardised columns, after fitting so many terms."""
    free = max(1, residuals.shape[1] - terms)
    return float(np.maximum(0, 1 - np.sum(residuals**2, axis=1) / free).mean())
