"""A smooth measure of dependence, for the part of `MI` that a mean over blocks drowns.

To first order, `MI` asks whether rows that lie far from the rest in x do so in y. To second order,
it sums squared correlations between the functions of x and of y that move the balls' edges. Blocks
keep the first part, but add noise to the second. Only the second is left if all rows of a variable
lie equally far from the rest, as on a circle.
"""

import numpy as np

from ...numerics.distances import TASK_CELLS, Space
from ...parallel.threads import run_tasks, serial_blas, spans
from ..contract import Evaluate
from .anchors import Anchors

# A row costs the square of this. With it, this component adds little to the time of the blocks.
_FUNCTIONS = 32


def squared_correlations(
    x: Space, y: Space, columns: tuple[int, int], rng: np.random.Generator
) -> Evaluate:
    """Their sum over pairs of such functions, in which the stronger functions count for more."""
    fixed, moving = (
        Anchors(space, count, 1 / 2, rng).leading_functions(_FUNCTIONS)
        for space, count in zip((x, y), columns, strict=True)
    )
    parts = spans(len(x), TASK_CELLS / _FUNCTIONS)

    def value(partners: np.ndarray) -> float:
        sums = sum(fixed[rows].T @ moving.take(partners[rows], axis=0) for rows in parts)
        return float(np.square(sums, dtype=float).sum() / len(x))

    def evaluate(batch: np.ndarray) -> np.ndarray:
        with serial_blas:
            return np.array([*run_tasks(value, [*batch])])

    return evaluate
