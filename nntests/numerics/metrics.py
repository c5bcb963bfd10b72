"""The distances between a variable's rows, under one of SciPy's metrics or a user's function."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from ..inputs.variables import Variable
from ..parallel.threads import run_tasks, serial_blas, spans
from .distances import TASK_OPERATIONS
from .metric_space import MetricSpace, refuse_large_matrix
from .whitening import Whitening

Distance = Callable[[Any, Any], Any]
# Names a row for an error message, such as "row 3 of x".
RowName = Callable[[int], str]

MOST_FUNCTION_ROWS = 5_000
# A distance may differ from its mirror image, or from zero, by this share of a large one.
_ROUNDING, _SINGLE_ROUNDING = 1e-5, 3e-4
# Rows this close point the same way. What is left is rounding, which would show their lengths.
_SAME_DIRECTION = 1e-24
# These count any value but zero as present.
OF_PRESENCE = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
# These ignore a row's length, so they see nothing in one column.
OF_PROFILES = ("correlation", "cosine", "jensenshannon")
# Each of these is this power of the Euclidean distance between some vectors, and needs no matrix.
_POWERS = {"cosine": 2, "correlation": 2, "sqeuclidean": 2}
_POWERS |= {"euclidean": 1, "mahalanobis": 1, "seuclidean": 1}
_OTHERS = ("braycurtis", "canberra", "chebyshev", "cityblock", "hamming", "jensenshannon")
SYNONYMS = {"l1": "cityblock", "manhattan": "cityblock", "matching": "hamming"}
SYNONYMS |= {"l2": "euclidean", "minkowski": "euclidean"}
NAMES = (*_POWERS, *_OTHERS, *OF_PRESENCE, *SYNONYMS)

_CHECKED_ROWS = 20
_BLOCK_CELLS = 2**20
_LARGEST = 1e140


def named_space(
    variable: Variable, metric: str, row_name: RowName, rng: np.random.Generator
) -> MetricSpace:
    values = variable.values
    if variable.categorical.any() and metric != "hamming":
        raise ValueError(
            f"The metric {metric!r} needs numbers, but column "
            f"{variable.names[variable.categorical.argmax()]!r} holds categories; leave it out, or "
            "use the metric 'hamming'."
        )
    _check_rows(values, metric, row_name)
    if metric in _POWERS:
        space = MetricSpace.of_vectors(_vectors(values, metric), _POWERS[metric], rng)
        space = replace(space, resolution=_SAME_DIRECTION * (metric in OF_PROFILES))
    else:
        refuse_large_matrix(len(values), f"The metric {metric!r}", "'cosine', 'euclidean' or ")
        matrix = _matrix(values != 0 if metric in OF_PRESENCE else values, metric, row_name)
        space = MetricSpace.of_matrix(matrix, np.arange(len(values)), rng)
    return in_range(space)


def function_space(
    variable: Variable, function: Distance, row_name: RowName, rng: np.random.Generator
) -> MetricSpace:
    """Each pair is measured once, and a few both ways."""
    size = len(variable)
    refuse_large_matrix(size, "A function as metric", "a named metric or ", MOST_FUNCTION_ROWS)
    rows, matrix = _as_given(variable), np.zeros((size, size))
    # In random order, so that a function with a slight asymmetry still leaves the test exact.
    space = MetricSpace.of_matrix(matrix, np.arange(size), rng)
    order = np.argsort(space.lots)

    def measure(place: int) -> np.ndarray:
        row, others = order[place], order[: max(place, _CHECKED_ROWS * (place < _CHECKED_ROWS))]
        found = [function(rows[row], rows[other]) for other in others]
        try:
            return np.array(found, dtype=float).reshape(len(others))
        except (TypeError, ValueError):
            raise TypeError(
                "The metric must return one number for two rows, but for "
                f"{row_name(row)} and another it gave {found[0]!r}."
            ) from None

    # One thread: nothing says that the function is safe to call from several.
    for place, found in enumerate(run_tasks(measure, range(size), "distances", False)):
        matrix[order[place], order[: len(found)]] = found
        if place >= _CHECKED_ROWS:
            matrix[order[:place], order[place]] = found
    tidy(matrix, "The metric", lambda i, j: f"from {row_name(i)} to {row_name(j)}")
    return in_range(space)


def tidy(
    matrix: np.ndarray, subject: str, cell_name: Callable[[int, int], str], single: bool = False
) -> None:
    """Refuse a square matrix that holds no distances. In one that does, undo rounding errors.

    Those are larger if it was computed in `single` precision.
    """
    size = len(matrix)
    blocks = spans(size, _BLOCK_CELLS / size)

    def cell(i: int, j: int) -> str:
        return f"{matrix[i, j]:.7g} {cell_name(i, j)}"

    def first(bad: Callable[[slice], np.ndarray]) -> tuple[int, int] | None:
        for rows in blocks:
            if (found := bad(rows)).any():
                row, column = divmod(int(found.argmax()), size)
                return rows.start + row, column
        return None

    if place := first(lambda rows: ~np.isfinite(matrix[rows])):
        raise ValueError(
            f"{subject} must be finite, but is {cell(*place)}; give every pair a distance, or "
            "leave out one of those two rows."
        )
    slack = (_SINGLE_ROUNDING if single else _ROUNDING) * np.median(
        np.abs(matrix[:: 1 + size // 100]).max(axis=1)
    )
    if (wrong := np.abs(matrix.diagonal()) > slack).any():
        row = int(wrong.argmax())
        raise ValueError(
            f"{subject} must be zero on the diagonal, between a row and itself, but is "
            f"{cell(row, row)}; if it is a similarity or a kernel, turn it into a distance, such "
            "as 1 - similarity."
        )
    if place := first(lambda rows: matrix[rows] < -slack):
        raise ValueError(f"{subject} must not be negative, but is {cell(*place)}.")
    if place := first(lambda rows: np.abs(matrix[rows] - matrix[:, rows].T) > slack):
        raise ValueError(
            f"{subject} must be symmetric, but is {cell(*place)} and {cell(*place[::-1])}; if "
            "both directions count, use their mean."
        )
    for rows in blocks:
        mean = matrix[rows, : rows.stop] / 2 + matrix[: rows.stop, rows].T / 2
        matrix[rows, : rows.stop] = np.maximum(mean, 0, out=mean)
        matrix[: rows.stop, rows] = mean.T
    np.fill_diagonal(matrix, 0)


def in_range(space: MetricSpace) -> MetricSpace:
    """The same space, if the squares of its distances can be held."""
    found = space.some_distances()
    if len(found) and not 1 / _LARGEST < found.max() < _LARGEST:
        raise ValueError(
            f"Distances of size {found.max():.0e} cannot be computed with; change their units."
        )
    return space


def _check_rows(values: np.ndarray, metric: str, row_name: RowName) -> None:
    def refuse(bad: Any, fault: str) -> None:
        if count := int(bad.sum()):
            raise ValueError(
                f"The metric {metric!r} is undefined for {row_name(int(bad.argmax()))}, which "
                f"{fault}; leave out the {count} such row{'s' * (count > 1)}, or change the metric."
            )

    if metric == "correlation":
        refuse((values == values[:, :1]).all(axis=1), "has one value in all its columns")
    elif metric in OF_PROFILES:
        refuse(~values.any(axis=1), "is all zeros")
    if metric == "jensenshannon":
        refuse((values < 0).any(axis=1), "has a negative value")


def _vectors(values: np.ndarray, metric: str) -> np.ndarray:
    if metric in ("euclidean", "sqeuclidean"):
        return values
    if metric in ("cosine", "correlation"):
        if metric == "correlation":
            values = values - values.mean(axis=1, keepdims=True)
        vectors = values / np.abs(values).max(axis=1, keepdims=True)
        vectors /= np.sqrt(2 * np.einsum("ij,ij->i", vectors, vectors))[:, None]
        return vectors
    varying = values[:, (values != values[0]).any(axis=0)]
    # Squares could leave the range of floats. A power of two changes no digit.
    varying = np.ldexp(varying, -np.frexp(np.abs(varying).max(axis=0, initial=0))[1])
    vectors = (varying - varying.mean(axis=0)) / varying.std(axis=0, ddof=1)
    if metric == "seuclidean" or not vectors.size:
        return vectors
    if len(vectors) <= vectors.shape[1] + 1:
        raise ValueError(
            f"The metric 'mahalanobis' needs more than {vectors.shape[1] + 1} rows for "
            f"{vectors.shape[1]} columns, not {len(vectors)}; use 'seuclidean'."
        )
    with serial_blas:
        covariances = vectors.T @ vectors / (len(vectors) - 1)
        whitening = Whitening.of(covariances, 1e-12 * np.linalg.norm(covariances, 2))
        return vectors @ whitening.matrix()[::-1].T


def _matrix(values: np.ndarray, metric: str, row_name: RowName) -> np.ndarray:
    size, values = len(values), np.ascontiguousarray(values)
    matrix, empty = np.empty((size, size)), np.count_nonzero(values, axis=1) == 0

    def fill(rows: slice) -> None:
        block = scipy.spatial.distance.cdist(values[rows], values[: rows.stop], metric)
        # SciPy gives NaN for some rows that are alike: two that are empty, or two in proportion.
        i, j = np.nonzero(np.isnan(block))
        alike = (metric == "jensenshannon") | (empty[rows.start + i] & empty[j])
        block[i[alike], j[alike]] = 0
        matrix[rows, : rows.stop], matrix[: rows.stop, rows] = block, block.T

    step = min(_BLOCK_CELLS, TASK_OPERATIONS / 8 / values.shape[1]) / size
    list(run_tasks(fill, spans(size, step), "distances"))
    np.fill_diagonal(matrix, 0)
    tidy(matrix, f"The metric {metric!r}", lambda i, j: f"from {row_name(i)} to {row_name(j)}")
    return matrix


def _as_given(variable: Variable) -> list[Any]:
    """Each row as an array, with labels in place of codes; or one column's labels themselves."""
    columns = [variable.labels(position) for position in range(len(variable.names))]
    labelled = any(categories is not None for categories in variable.categories)
    if labelled and len(columns) == 1:
        return list(columns[0])
    rows = np.array(columns, dtype=object if labelled else float).T.copy()
    rows.flags.writeable = False
    return list(rows)
