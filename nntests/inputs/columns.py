"""Reads one column as numbers or as categories."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_DATES = {"datetime64", "datetime", "date"}
_DURATIONS = {"timedelta64", "timedelta"}
# A few digit strings ("1" to "5") are plausibly labels; more are a number column read as text.
_MOST_NUMERIC_LABELS = 12


class Column(NamedTuple):
    """Floats with NaN for missing values or, for categories, the labels themselves."""

    kind: str
    values: np.ndarray


def read_column(series: pd.Series, where: str) -> Column:
    """Classify a column. Dates and durations become seconds."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return Column("categories", series.to_numpy(dtype=object))
    if series.dtype == object:
        series = series.where(series.notna(), None)
    inferred = types.infer_dtype(series, skipna=True)
    if inferred in _NUMBERS:
        return Column("numbers", series.to_numpy(dtype=float, na_value=np.nan))
    if inferred == "period":
        series, inferred = series.dt.to_timestamp(), "datetime64"
    if inferred in _DATES:
        return Column(
            "dates", _seconds(pd.to_datetime(series, utc=True) - pd.Timestamp(0, tz="UTC"))
        )
    if inferred in _DURATIONS:
        return Column("durations", _seconds(pd.to_timedelta(series)))
    if inferred == "time":
        return Column("durations", _seconds(pd.to_timedelta(series.map(str, na_action="ignore"))))
    if inferred in ("string", "bytes"):
        _refuse_numbers_as_text(series, where)
        return Column("categories", series.to_numpy(dtype=object))
    kinds = sorted({type(value).__name__ for value in series.dropna()})
    raise TypeError(
        f"{where} holds values of type {' and '.join(kinds)}; "
        "each column must be all real numbers, all dates or all text."
    )


def _seconds(durations: pd.Series) -> np.ndarray:
    return durations.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)


def _refuse_numbers_as_text(series: pd.Series, where: str) -> None:
    labels = pd.Series(series.dropna().unique(), dtype=object)
    numeric = labels[pd.to_numeric(labels, errors="coerce").notna()]
    if len(numeric) > max(_MOST_NUMERIC_LABELS, len(labels) / 2):
        raise TypeError(
            f"{where} holds numbers stored as text, such as {numeric.iloc[0]!r}; convert them "
            'with pandas.to_numeric or, if they are labels, with .astype("category").'
        )


def category_codes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes, and the category of each code, in an order that the rows do not affect."""
    codes, categories = pd.factorize(labels)
    order = np.argsort([str(category) for category in categories])
    return np.argsort(order)[codes].astype(float), categories[order]
