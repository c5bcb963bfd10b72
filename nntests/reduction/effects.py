"""Small additions to the log odds that a row is from y, each kept only as far as it is clear.

An effect is fitted to the residuals of the training rows and returned for all rows. Many weak
effects of one kind are shrunk together, and a few strong ones are kept whole. Its `threshold`
is minus the log of the chance that one kind of effect is kept by mistake.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy.special import xlogy

from ..numerics.features import standardised
from ..numerics.whitening import Whitening

_RIDGE, _NONE = 1e-3, 1e-7
_MOST_VOTE = 3
# About this many rectangles overlap so much that they count as one try.
_ALIKE_BOXES = 20
_MOST_PRODUCT_COLUMNS = 48
# A part whose rows are all from one sample is treated as if it also held this many usual rows.
_USUAL_ROWS = 0.5
_Y_TALLY = 2.0**26
_SUREST = 700  # Log odds whose exponential is still finite
_MOST_REMEMBERED = 256


class Training:
    """By row, as 0 or 1: whether it `trains`, and whether it trains and is `in_y`."""

    def __init__(self, in_y: np.ndarray, trains: np.ndarray) -> None:
        self.trains, self.in_y = trains * 1.0, (in_y & trains) * 1.0
        self.tallies = tallies = self.trains + _Y_TALLY * self.in_y  # One sum counts both.
        self.counts = _by_identity(lambda cells: untallied(np.bincount(cells, tallies)))


class BoostingState:
    """The `chances` so far that each training row is from y, and 0 for the other rows.

    Few effects are kept, so most see the same state, and share its sums.
    """

    def __init__(self, training: Training, scores: np.ndarray) -> None:
        self.training = training
        self.chances = chances = training.trains / (1 + np.exp(-scores.clip(min=-_SUREST)))
        self.residuals, self.weights = training.in_y - chances, chances * (1 - chances)
        self.expected = _by_identity(lambda cells: np.bincount(cells, chances))

    @cached_property
    def single(self) -> tuple[np.ndarray, np.ndarray]:
        """The residuals and the weights, in single precision."""
        return self.residuals.astype(np.float32), self.weights.astype(np.float32)


def _by_identity(work: Callable[[np.ndarray], Any]) -> Callable[[np.ndarray], Any]:
    """Remembers the outcome for the last few arrays that were passed."""
    known: dict[int, tuple[np.ndarray, Any]] = {}

    def remembered(array: np.ndarray) -> Any:
        if id(array) not in known:
            if len(known) == _MOST_REMEMBERED:
                del known[next(iter(known))]
            known[id(array)] = array, work(array)  # Holding the array keeps its id its own.
        return known[id(array)][1]

    return remembered


def untallied(tallies: np.ndarray) -> np.ndarray:
    """From sums of `Training.tallies`: the rows, and those of them that are from y."""
    ys = np.floor(tallies / _Y_TALLY)
    return np.array([tallies - ys * _Y_TALLY, ys])


class Increment(NamedTuple):
    """The largest threshold at which something would be kept, and by row what is kept, if any."""

    evidence: float
    values: np.ndarray | None


class _Shrinkage:
    """From squared z-scores: which effects are `strong`, and the `variance` of the weak ones."""

    def __init__(self, squares: np.ndarray, information: np.ndarray, threshold: float) -> None:
        live = information > 10 * _NONE
        singly = squares * live / 2 - np.log(live.sum() or 1)
        self.strong = live & (singly >= threshold)
        weak = live & ~self.strong
        count, total = np.count_nonzero(weak), float(squares[weak].sum())
        # Laurent and Massart's bound on the tail of chi-squared, nearly.
        together = max(0, max(total, 0.0) ** 0.5 - int(count) ** 0.5) ** 2
        clear = together >= threshold
        self.variance = (total - count) / information[weak].sum() if clear else 0.0
        self.evidence = max(together, singly.max())
        self.keeps_any = clear or self.strong.any()

    def coefficients(self, slopes: np.ndarray, information: np.ndarray) -> np.ndarray:
        shrunk = self.variance / (1 + self.variance * information)
        return slopes * np.where(self.strong, 1 / information, shrunk).astype(np.float32)


class Partition:
    """An effect for each part of the rows, such as a bin, a label or a cell of two columns.

    Each row is in one of some `cells`. These are the parts, unless `parts` has that of each cell.
    """

    def __init__(self, cells: np.ndarray, parts: np.ndarray | None = None) -> None:
        self._cells, self._parts = cells, parts

    def __call__(self, fit: BoostingState, threshold: float) -> Increment:
        (rows, ys), expected = fit.training.counts(self._cells), fit.expected(self._cells)
        if (parts := self._parts) is not None:
            parts = parts[: len(rows)]
            rows, ys, expected = (np.bincount(parts, sums) for sums in (rows, ys, expected))
        xs, expected = rows - ys, expected.clip(1e-9, rows + 1e-9)
        rest = (rows - expected).clip(min=1e-9)
        share = expected / (expected + rest)
        # The deviance, unlike Pearson's z², is not large by chance for a part with few rows.
        squares = 2 * (xlogy(ys, ys / expected) + xlogy(xs, xs / rest))
        pearson = (ys - expected) ** 2 / (information := expected * (1 - share) + _NONE)
        kept = _Shrinkage(np.minimum(squares, pearson), information, threshold)
        if not kept.keeps_any:
            return Increment(kept.evidence, None)
        usual = np.where(
            kept.strong, _USUAL_ROWS, 1 / (kept.variance * share * (1 - share) + 1e-12)
        )
        gain = np.log((ys + usual * share) / (expected + usual * share))
        loss = np.log((xs + usual * (1 - share)) / (rest + usual * (1 - share)))
        by_cell = gain - loss if parts is None else (gain - loss)[parts]
        return Increment(kept.evidence, by_cell[self._cells])


class Boxes:
    """An effect for the most telling rectangle of the `cells` of two columns, each `width` bins."""

    def __init__(self, cells: np.ndarray, width: int) -> None:
        self._cells, self._width = cells, width

    def __call__(self, fit: BoostingState, threshold: float) -> Increment:
        runs, width = _runs_of_bins(self._width), self._width
        sums, information = (
            runs
            @ np.bincount(self._cells, by_row, width**2).reshape(width, -1).astype(np.float32)
            @ runs.T
            for by_row in (fit.residuals, fit.weights)
        )
        shares = information / information.max()
        sums -= shares * sums.flat[shares.argmax()]
        best = np.argmax(sums**2 / (information * (1 - shares) + 1))
        inside = np.outer(runs[best // len(runs)], runs[best % len(runs)]).astype(np.intp).ravel()
        penalty = np.log(len(runs) ** 2 / _ALIKE_BOXES)
        evidence, step = Partition(self._cells, inside)(fit, threshold + penalty)
        return Increment(evidence - penalty, step)


@cache
def _runs_of_bins(width: int) -> np.ndarray:
    """(run, bin): 1 where a run of neighbouring bins has the bin."""
    (starts, stops), bins = np.triu_indices(width + 1, 1), np.arange(width)
    return ((starts[:, None] <= bins) & (bins < stops[:, None])).astype(np.float32)


class Votes:
    """An effect for each mix of the samples among a row's (row, k) `neighbours`.

    Rows are first parted by how `far` those are: a row beside a tight cluster is not in it.
    """

    def __init__(self, neighbours: np.ndarray, far: np.ndarray) -> None:
        starts = np.arange(0, neighbours.size + 1, neighbours.shape[1])
        links = np.ones(neighbours.size), neighbours.ravel(), starts
        self._neighbours, self._far = scipy.sparse.csr_array(links, shape=(len(far),) * 2), far

    def __call__(self, fit: BoostingState, threshold: float) -> Increment:
        trains, in_y = untallied(self._neighbours @ fit.training.tallies)
        chances = self._neighbours @ fit.chances
        spread = np.sqrt(chances * (trains - chances) / trains.clip(min=1) + 0.1)
        votes = np.round((in_y - chances) / spread).clip(-_MOST_VOTE, _MOST_VOTE) + _MOST_VOTE
        # A row's near copy in the other sample votes against it. Going against the votes would
        # then tell the samples apart, though they are alike.
        if fit.residuals @ (votes - _MOST_VOTE) < 0:
            return Increment(0.0, None)
        return Partition(self._far * (2 * _MOST_VOTE + 1) + votes.astype(np.intp))(fit, threshold)


class Lines:
    """An effect for each of some standardised (function, row) values."""

    def __init__(self, functions: np.ndarray) -> None:
        self._functions = functions.astype(np.float32)
        self._squares = self._functions**2

    def __call__(self, fit: BoostingState, threshold: float) -> Increment:
        residuals, weights = fit.single
        information = self._squares @ weights + _NONE
        slopes = self._functions @ residuals
        kept = _Shrinkage(slopes**2 / information, information, threshold)
        if not kept.keeps_any:
            return Increment(kept.evidence, None)
        return Increment(kept.evidence, kept.coefficients(slopes, information) @ self._functions)


class Interactions:
    """An effect for each product of two uncorrelated functions, or for a square of one."""

    def __init__(self, functions: np.ndarray) -> None:
        self._functions = functions[:_MOST_PRODUCT_COLUMNS].astype(np.float32)
        self._squares = self._functions**2

    def __call__(self, fit: BoostingState, threshold: float) -> Increment:
        (residuals, weights), functions = fit.single, self._functions
        upper = np.triu_indices(len(functions))
        slopes, sums = ((functions * by_row) @ functions.T for by_row in (residuals, weights))
        means = sums[upper] / weights.sum()
        information = ((self._squares * weights) @ self._squares.T)[upper] - means * sums[upper]
        slopes, information = slopes[upper] - means * residuals.sum(), information.clip(min=_NONE)
        kept = _Shrinkage(slopes**2 / information, information, threshold)
        if not kept.keeps_any:
            return Increment(kept.evidence, None)
        matrix = np.zeros_like(sums)
        matrix[upper] = kept.coefficients(slopes, information)
        return Increment(kept.evidence, np.einsum("fi,fi->i", matrix @ functions, functions))


def decorrelated(functions: np.ndarray) -> np.ndarray:
    """Uncorrelated functions: each as near as can be to its original, or else the leading ones."""
    whitening = Whitening.of(functions @ functions.T / functions.shape[1], 1e-6)
    matrix = whitening.matrix(_RIDGE)
    if len(functions) <= _MOST_PRODUCT_COLUMNS:
        matrix = whitening.axes.T @ matrix
    return standardised(matrix @ functions)
