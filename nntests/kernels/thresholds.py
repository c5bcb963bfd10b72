"""The threshold whose indicator would improve a least-squares fit the most."""

import numpy as np

from .compile import kernel


@kernel
def best_threshold(
    columns: np.ndarray,
    orders: np.ndarray,
    choices: np.ndarray,
    inside: np.ndarray,
    residuals: np.ndarray,
    basis: np.ndarray,
    cost: float,
) -> tuple[float, int, float, int]:
    """Cut the rows `inside` along one of the `choices` of columns, and keep one side.

    `basis` is (row, function), orthonormal and centred. The gain is the fall in the sum of squares,
    less `cost` times the residual variance. Returns the gain, the column, the threshold, and +1 to
    keep the values up to it or -1 to keep those from it on.
    """
    size, rank = basis.shape
    best, sums, overall = (-np.inf, 0, 0.0, 0), np.empty(rank), np.mean(residuals * residuals)
    for column in choices:
        values, order = columns[column], orders[column]
        for side in (1, -1):
            sums[:] = 0
            count, total, squares, last, fitted = 0, 0.0, 0.0, 0.0, 0.0
            for step in range(size + 1):
                row = order[min(step, size - 1) if side > 0 else max(size - 1 - step, 0)]
                if step < size and not inside[row]:
                    continue
                length = count - count * count / size - fitted
                if (step == size or values[row] != last) and length > 0.1:
                    gain = total * total / length - cost * max(squares / count, overall)
                    if gain > best[0]:
                        best = (gain, column, last, side)
                count, last, fitted = count + 1, values[row], 0.0
                total += residuals[row]
                squares += residuals[row] ** 2
                for k in range(rank):
                    sums[k] += basis[row, k]
                    fitted += sums[k] * sums[k]
    return best
