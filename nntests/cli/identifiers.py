"""Tells columns of ids from measurements."""

import re

import numpy as np
import pandas as pd

from ..inputs.columns import read_column

_ID = re.compile(r"(?i:(^|[\W_])id\.?$|^id[\W_])|[a-z](Id|ID)$")
# These also end the names of measurements, such as a UV index.
_PERHAPS_ID = re.compile(r"(?i)(^|[\W_])(no|nr|index|key)\.?$")
_FEWEST_IDS = 10


def are_ids(parts: list[pd.Series]) -> bool:
    """Ids may run through all the groups, start again in each, or repeat for each subject."""
    distinct = pd.concat([part.dropna().drop_duplicates().astype(object) for part in parts])
    if _ID.search(str(parts[0].name)) and len(distinct) and distinct.is_unique:
        return not any(isinstance(value, float) and value % 1 for value in distinct)
    alike = len({part.dtype.name for part in parts}) == 1
    return all(map(_identifies_rows, parts)) or (alike and _identifies_rows(pd.concat(parts)))


def _identifies_rows(column: pd.Series) -> bool:
    """Ids, in any order: they differ between any two groups that were numbered in turn."""
    present = column.dropna()
    distinct = present.drop_duplicates()
    # A few records that were entered twice do not make ids a measurement.
    if len(present) < _FEWEST_IDS or len(distinct) < 0.95 * len(present):
        return False
    if isinstance(column.dtype, pd.CategoricalDtype):
        return not column.cat.ordered
    kind, values, remainders, _ = read_column(distinct, f"Column {column.name!r}")
    if kind == "categories" or (kind == "numbers" and (values % 1).any()):
        return kind == "categories"
    steps = np.diff(np.sort(values - values[0] + (0 if remainders is None else remainders)))
    usual = np.median(steps)
    # Months differ in length, and removed rows leave gaps; measurements have no usual step.
    regular = np.mean(np.abs(steps - usual) <= 0.11 * usual) >= 0.5 + 1 / np.sqrt(len(present)) / 2
    named = any(pattern.search(str(column.name)) for pattern in (_ID, _PERHAPS_ID))
    return bool(regular or (kind == "numbers" and named))
