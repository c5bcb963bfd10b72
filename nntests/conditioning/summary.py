"""What a conditional test reports beside its p-value: what was explained, and what is left."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..inputs.variables import Variable
from ..numerics.features import numeric_columns, standardised
from ..resampling.result import TestResult
from .learning.axes import winsorised
from .learning.basis import Basis


def columns_of(variable: Variable) -> np.ndarray:
    """(column, row): the numbers, then indicators of the categories. At least one, if constant."""
    columns = numeric_columns(variable.values, variable.categorical)
    varies = (columns != columns[:, :1]).any(axis=1)
    return columns[varies] if varies.any() else columns[:1]


def residuals_within(variable: Variable, strata: np.ndarray) -> np.ndarray:
    """(column, row): each standardised column, less its strata's means."""
    return Basis.of_groups(strata).residuals(np.array([*map(winsorised, columns_of(variable))]))


def closest_pair(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row of x and the row of y that correlate most."""
    closeness = np.abs(standardised(x) @ standardised(y).T)
    first, second = np.unravel_index(closeness.argmax(), closeness.shape)
    return x[first], y[second]


def summarised(
    result: TestResult,
    x: np.ndarray,
    y: np.ndarray,
    explained: Sequence[float],
    names: Sequence[str] = ("x", "y"),
) -> TestResult:
    """Add the shares that are `explained`, and the closest pair among residuals of x and of y."""
    return replace(
        result,
        explained=dict(zip(names, map(float, explained), strict=True)),
        residuals=pd.DataFrame(dict(zip(names, closest_pair(x, y), strict=True))),
    )


def share_explained(residuals: np.ndarray, terms: int) -> float:
    """The adjusted R² of standardised columns, after fitting so many terms."""
    free = max(1, residuals.shape[1] - terms)
    return float(np.maximum(0, 1 - np.sum(residuals**2, axis=1) / free).mean())
