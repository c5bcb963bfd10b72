"""Values as strict JSON has them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .notes import Note


def plain(value: Any) -> Any:
    """A table becomes a list of its rows, and NaN and infinity become None."""
    if isinstance(value, pd.DataFrame):
        named = any(name is not None for name in value.index.names)
        value = (value.reset_index() if named else value).to_dict("records")
    elif isinstance(value, pd.Series):
        value = value.to_dict()
    elif isinstance(value, np.ndarray | np.number | np.bool_):
        value = value.tolist()
    elif dataclasses.is_dataclass(value) and not isinstance(value, Note):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    if value is pd.NA or value is pd.NaT:
        return None
    return value if isinstance(value, str | int | None) else str(value)
