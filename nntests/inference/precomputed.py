"""Reads matrices of distances. A test then runs on row numbers, which stand for the matrix's rows.

Row numbers go through the usual reading, so labels, missing values, `given` and `permute` are
matched to a matrix's rows as they are to any others.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from ..designs.plans import Clusters, Design, Within
from ..inputs.frames import Argument, match_columns, match_rows, read
from ..inputs.variables import NanPolicy, paired
from ..numerics.metric_space import refuse_large_matrix
from ..numerics.metrics import tidy

_FOR_SAMPLES = (
    "pass the square matrix D of all the samples' rows with each row's label, as in "
    'two_sample_test(D, labels, metric="precomputed"); or with the sizes, as (D, (n, m)); or split '
    "into its rows, as (D[:n], D[n:])"
)
_FOR_A_PAIR = (
    'pass two square matrices, as in independence_test(Dx, Dy, metric="precomputed"), or one '
    'beside ordinary data, as in independence_test(Dx, y, metric=("precomputed", None))'
)
_ROLES = "the matrix", "the labels"
_CONDENSED = "If it comes from pdist, apply scipy.spatial.distance.squareform. "


class Grouped(NamedTuple):
    """The arguments of a test of samples, with one part of `given` and of any ids for each."""

    samples: dict[Any, Any]
    given: Any
    permute: Design | None


def square_matrix(name: str, data: Any) -> tuple[np.ndarray, Argument]:
    """One variable's distances, and its row numbers."""
    argument = _read(name, data)
    if argument.flat or len(argument.frame) != argument.frame.shape[1]:
        raise _not_square([argument], _FOR_A_PAIR)
    return _checked([argument]), _row_numbers(argument, 0)


def split_matrix(arguments: Grouped, nan_policy: NanPolicy) -> tuple[np.ndarray, Grouped]:
    """The distances between all the samples' rows, and each sample's row numbers."""
    parts = [_read(_title(name), data) for name, data in arguments.samples.items()]
    size = parts[0].frame.shape[1]
    if len(parts) == 2 and len(parts[0].frame) == size and parts[1].frame.shape[1] == 1:
        whole, grouping = (replace(p, name=n) for p, n in zip(parts, _ROLES, strict=True))
        return _checked([whole]), _by_grouping(whole, grouping, arguments, nan_policy)
    sizes = [len(part.frame) for part in parts]
    if any(part.frame.shape[1] != sum(sizes) for part in parts):
        raise _not_square(parts, _FOR_SAMPLES)
    numbers = map(_row_numbers, parts, np.cumsum([0, *sizes]))
    samples = dict(zip(arguments.samples, numbers, strict=True))
    return _checked(match_columns(parts)), arguments._replace(samples=samples)


def for_its_rows(matrix: Argument, name: str, data: Any) -> Argument:
    """A table about a matrix's rows may also list ids that the matrix lacks."""
    table = read(name, data)
    ids, listed = matrix.frame.index, table.frame.index
    if matrix.labelled_rows and table.labelled_rows and listed.is_unique and ids.isin(listed).all():
        return table.rows(listed.get_indexer(ids)) if len(listed) > len(ids) else table
    return table


def _title(name: Hashable) -> str:
    return str(name) if name in ("x", "y") else f"sample {name!r}"


def _read(name: str, data: Any) -> Argument:
    if scipy.sparse.issparse(data):
        raise TypeError(
            f"{name} is a sparse matrix, but a precomputed metric needs every distance; if the "
            f"cells that are left out are truly zero, pass {name}.toarray()."
        )
    if len(shape := getattr(data, "shape", ())) == 2:
        refuse_large_matrix(min(shape), 'metric="precomputed"', "")
    # scikit-bio's DistanceMatrix has this method, which keeps its ids.
    return read(name, data.to_data_frame() if hasattr(data, "to_data_frame") else data)


def _not_square(parts: list[Argument], right_call: str) -> ValueError:
    shapes = " and ".join(
        f"{part.name} has shape {part.frame.shape[: 2 - part.flat]}" for part in parts
    )
    whole = "its rows do not" if len(parts) == 1 else "together their rows do not"
    hint = _CONDENSED if parts[0].flat else ""
    return ValueError(
        f'With metric="precomputed", {shapes}, so {whole} form a square matrix. '
        f"{hint}To test distances, {right_call}."
    )


def _row_numbers(argument: Argument, start: int) -> Argument:
    numbers = np.arange(len(argument.frame), dtype=float) + start
    frame = pd.DataFrame(numbers, argument.frame.index)
    return Argument(argument.name, frame, argument.labelled_rows, False, True, True, argument.clock)


def _checked(parts: list[Argument]) -> np.ndarray:
    """A copy of the stacked rows, with the columns in the same order."""
    rows = parts[0].frame.index.append([part.frame.index for part in parts[1:]])
    columns, owners = parts[0].frame.columns, [p.name for p in parts for _ in range(len(p.frame))]
    refuse_large_matrix(len(rows), 'metric="precomputed"', "")
    matrix = np.concatenate([_numbers(part) for part in parts], out=np.empty((len(rows),) * 2))
    order = None
    if rows.is_unique and rows.isin(columns).all() and not rows.equals(columns):
        order = columns.get_indexer(rows)
    if len(parts) > 1 and np.isfinite(matrix).all() and not _looks_symmetric(matrix, order):
        order = _columns_by_zeros(matrix, order)
    if order is not None:
        matrix, columns = matrix.take(order, axis=1), columns[order]

    def cell_name(i: int, j: int) -> str:
        owner = f" of {owners[i]}" if len(parts) > 1 else ""
        return f"in row {rows.tolist()[i]!r}, column {columns.tolist()[j]!r}{owner}"

    alone = len(parts) == 1 and parts[0].name not in _ROLES
    single = parts[0].frame.dtypes.iloc[0] == np.float32
    title = f"The matrix of distances {parts[0].name}" if alone else "The matrix of distances"
    tidy(matrix, title, cell_name, single)
    return matrix


def _numbers(argument: Argument) -> np.ndarray:
    for position, dtype in enumerate([] if argument.plain else argument.frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            try:
                pd.to_numeric(argument.frame.iloc[:, position])
            except (TypeError, ValueError):
                raise TypeError(
                    f"Distances must be numbers, but {argument.describe(position)} holds others."
                ) from None
    if argument.plain:
        return np.asarray(argument.frame.to_numpy())
    return np.asarray(argument.frame.to_numpy(dtype=float, na_value=np.nan))


def _looks_symmetric(matrix: np.ndarray, order: np.ndarray | None) -> bool:
    order = np.arange(len(matrix)) if order is None else order
    some = np.arange(0, len(matrix), 1 + len(matrix) // 500)
    cells = matrix[some[:, None], order[some]]
    return np.allclose(cells, cells.T, rtol=1e-3, atol=1e-3 * np.abs(cells).mean())


def _columns_by_zeros(matrix: np.ndarray, otherwise: np.ndarray | None) -> np.ndarray | None:
    """D[mask] and D[~mask] leave the columns in their old order. A row's zero marks its own."""
    nearest = matrix <= matrix.min(axis=1, keepdims=True).clip(min=0) + 1e-6 * matrix[0].mean()
    order = scipy.sparse.csgraph.maximum_bipartite_matching(
        scipy.sparse.csr_array(nearest), perm_type="column"
    )
    return order if (order >= 0).all() and _looks_symmetric(matrix, order) else otherwise


def _by_grouping(
    whole: Argument, grouping: Argument, arguments: Grouped, nan_policy: NanPolicy
) -> Grouped:
    numbers, (_, given, permute) = _row_numbers(whole, 0), arguments
    size, grouping = len(numbers.frame), for_its_rows(numbers, grouping.name, grouping)
    if len(grouping.frame) == size:
        grouping = match_rows([numbers, grouping])[1]
        complete = paired(nan_policy, labels=grouping)[0].origins[0].complete
        codes, names = pd.factorize(grouping.frame.iloc[:, 0])
        # Rows without a label are missing rows of the first sample, and so are counted as left out.
        codes, names = codes.clip(min=0), names.tolist()
        numbers = replace(numbers, frame=numbers.frame.where(complete[:, None]))
    else:
        sizes = grouping.frame.to_numpy()[:, 0]
        if sizes.dtype.kind not in "iu" or sizes.min() < 1 or sizes.sum() != size:
            raise ValueError(
                f"The matrix has {size} rows, but the {len(sizes)} values beside it are neither a "
                f"label for each row nor sizes that add up to {size}; {_FOR_SAMPLES}."
            )
        codes, names = np.repeat(np.arange(len(sizes)), sizes), list(range(len(sizes)))

    def split(name: str, data: Any) -> Any:
        if isinstance(data, list | tuple) and len(data) == len(names) and all(map(np.ndim, data)):
            return data  # It has a part for each sample already.
        column = for_its_rows(numbers, name, data)
        if name != "given" and len(column.frame) != size:
            return data  # Ids that matched samples share, or a mistake for the design to name.
        column = match_rows([numbers, column])[1]
        return [
            replace(column.rows(codes == code), name=f"{name} of sample {label!r}")
            for code, label in enumerate(names)
        ]

    if isinstance(permute, Within | Clusters):
        ((name, ids),) = vars(permute).items()
        parts = split(name, ids)
        permute = type(permute)(parts if parts is ids else [_as_given(part) for part in parts])
    samples = dict(zip(names, split("the rows", numbers), strict=True))
    return Grouped(samples, None if given is None else split("given", given), permute)


def _as_given(argument: Argument) -> Any:
    return argument.frame if argument.labelled_rows else argument.frame.to_numpy()
