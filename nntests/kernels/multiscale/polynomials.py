"""Orthonormal polynomials of a column, by Stieltjes' recurrence."""

import math

import numpy as np

from ..compile import bare_kernel, inlined


@inlined
def _fill_next(
    out: np.ndarray, last: np.ndarray, x: np.ndarray, centre: float, spread: float
) -> tuple[float, float]:
    """Turn the last curve but one into the next, not yet standardised: its mean and variance."""
    total = squares = 0.0
    for i in range(len(out)):
        out[i] = value = (x[i] - centre) * last[i] - spread * out[i]
        total, squares = total + value, squares + value * value
    return total / len(out), squares / len(out) - (total / len(out)) ** 2


@inlined
def _standardise(
    curve: np.ndarray, copy: np.ndarray, x: np.ndarray, mean: float, scale: float
) -> float:
    """This returns the mean of x times the curve's square."""
    total = 0.0
    for i in range(len(curve)):
        curve[i] = copy[i] = value = (curve[i] - mean) * scale
        total += x[i] * value * value
    return total / len(curve)


@bare_kernel
def fill_polynomials(
    curves: np.ndarray, first: int, variables: np.ndarray, room: np.ndarray
) -> None:
    """Fill (degree, column, row) `curves` from the `first` column on, for each of the `variables`.

    They start at degree 1, and end where a variable's values allow no more. `room` is (2, row).
    """
    for column in range(len(variables)):
        x, before, last, centre, spread = variables[column], room[0], room[1], 0.0, 0.0
        for i in range(len(x)):
            before[i], last[i] = 0.0, 1.0
        for degree in range(len(curves)):
            mean, variance = _fill_next(before, last, x, centre, spread)
            if variance <= 1e-12:
                break
            before, last, spread = last, before, math.sqrt(variance)
            centre = _standardise(last, curves[degree, first + column], x, mean, 1 / spread)
