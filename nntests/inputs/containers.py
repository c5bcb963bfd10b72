"""Turns any container into pandas objects that keep its names, labels, order and types."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy

from ..extras import needs_extra

MOST_SPARSE_CELLS = 50_000_000
# From here on, float64 cannot hold every integer.
EXACT_INTEGERS = 2**53


def unpack(name: str, data: Any) -> Any:
    """An array, a pandas object, or a mapping from names to columns in any container."""
    if isinstance(data, pd.MultiIndex):
        return {name: column.array for name, column in data.to_frame().items()}
    if isinstance(data, pd.Index | pd.api.extensions.ExtensionArray):
        data = pd.Series(data)
    if isinstance(data, pd.Series | pd.DataFrame):
        return _without_arrow_types(data)
    if isinstance(data, Mapping):
        return data
    if isinstance(data, np.ndarray | list | tuple):
        return _from_numpy(name, data)
    if scipy.sparse.issparse(data):
        return _dense(name, data)
    import narwhals.stable.v2 as nw  # Arrays and pandas objects need not wait for this.

    wrapped = _wrapped(data)
    if isinstance(wrapped, nw.LazyFrame):
        raise TypeError(f"{name} is a lazy table; call .collect() on it first.")
    if isinstance(wrapped, nw.DataFrame):
        return {column.name: _from_narwhals(column) for column in wrapped.iter_columns()}
    if isinstance(wrapped, nw.Series):
        if isinstance(wrapped.dtype, nw.Struct):
            return {
                f.name: _from_narwhals(wrapped.struct.field(f.name)) for f in wrapped.dtype.fields
            }
        return _from_narwhals(wrapped).rename(wrapped.name or None)
    return _from_numpy(name, data)


def _wrapped(data: Any) -> Any:
    import narwhals.stable.v2 as nw

    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if wrapped is data and any(
        hasattr(data, f"__arrow_c_{form}__") for form in ("array", "stream")
    ):
        with needs_extra("parquet", "Reading Arrow data"):
            import pyarrow as pa
        column = pa.chunked_array(data if hasattr(data, "__arrow_c_stream__") else [pa.array(data)])
        native = pa.Table.from_struct_array(column) if pa.types.is_struct(column.type) else column
        return nw.from_native(native, allow_series=True)
    return wrapped


def _from_narwhals(column: Any) -> pd.Series:
    import narwhals.stable.v2 as nw

    # Not `to_pandas`, which needs pyarrow and rounds large integers that stand beside a null.
    dtype = column.dtype
    if dtype in (nw.Categorical, nw.Enum):
        # Older Polars calls a Categorical ordered, by where its labels first appear.
        declared = dtype == nw.Enum or not column.implementation.is_polars()
        ordered = declared and nw.is_ordered_categorical(column)
        order = column.cat.get_categories().to_list() if ordered else None
        return pd.Series(pd.Categorical(column.to_list(), order, ordered))
    if dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
        filled, missing = column.fill_null(0).to_numpy(), column.is_null().to_numpy()
        return pd.Series(pd.arrays.IntegerArray(filled, missing) if missing.any() else filled)
    if dtype.is_float() or dtype in (nw.Boolean, nw.String, nw.Date, nw.Datetime, nw.Duration):
        return pd.Series(column.to_numpy())
    return pd.Series(column.to_list(), dtype=object)


def _without_arrow_types(data: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
    if isinstance(data, pd.Series):
        if not isinstance(data.dtype, pd.ArrowDtype):
            return data
        if getattr(data.dtype.pyarrow_dtype, "extension_name", "") == "pandas.period":
            periods = data.dtype.pyarrow_dtype.to_pandas_dtype()
            return pd.Series(
                periods.__from_arrow__(data.array.__arrow_array__()), data.index, name=data.name
            )
        column = _from_narwhals(_wrapped(data.array.__arrow_array__()))
        return column.set_axis(data.index).rename(data.name)
    if not any(isinstance(dtype, pd.ArrowDtype) for dtype in data.dtypes):
        return data
    columns = {place: _without_arrow_types(c) for place, (_, c) in enumerate(data.items())}
    return pd.DataFrame(columns).set_axis(data.columns, axis=1)


def _dense(name: str, matrix: Any) -> np.ndarray:
    if math.prod(matrix.shape) > MOST_SPARSE_CELLS:
        raise ValueError(
            f"{name} is a sparse matrix of {math.prod(matrix.shape):,} cells, zeros included, but "
            f"at most {MOST_SPARSE_CELLS:,} are made dense; pass fewer rows or columns, or "
            f"{name}.toarray() if you have the memory."
        )
    return _from_numpy(name, matrix.toarray())


def _from_numpy(name: str, data: Any) -> Any:
    if isinstance(data, list | tuple) and data and all(map(_is_record, data)):
        records = [row._asdict() if hasattr(type(row), "_asdict") else dict(row) for row in data]
        keys = dict.fromkeys(key for record in records for key in record)
        return {key: [record.get(key) for record in records] for key in keys}
    try:
        array = np.asanyarray(data)
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length.") from None
    if array.dtype.names and array.shape[1:] in ((), (1,)):
        return {field: array.ravel()[field] for field in array.dtype.names}
    if isinstance(data, list | tuple) and _may_have_changed(array):
        array = np.array(data, dtype=object)
    if array.ndim == 0:
        raise TypeError(f"{name} must be an array, a list or a table, not {type(data).__name__}.")
    if array.ndim > 2:
        raise ValueError(
            f"{name} has shape {array.shape}, but rows must be flat; "
            f"pass {name}.reshape(len({name}), -1)."
        )
    return array


def _is_record(row: Any) -> bool:
    if isinstance(row, pd.Series):  # As `iterrows` gives.
        return row.index.inferred_type == "string" and row.index.is_unique
    return isinstance(row, Mapping) or hasattr(row, "_asdict")


def _may_have_changed(array: np.ndarray) -> bool:
    """Given mixed types, NumPy turns numbers and NaN into text, and large integers into floats."""
    kind = array.dtype.kind
    return kind in "US" or (kind == "f" and bool((np.abs(array) >= EXACT_INTEGERS).any()))
