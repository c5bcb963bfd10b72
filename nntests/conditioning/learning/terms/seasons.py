"""Periodic terms, whose period is read from a periodogram of the residuals."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
import scipy

from ....temporal.seasons import strongest_wave
from .state import FitState, Term, search_cost

_HARMONICS, _FEWEST_ROWS, _REFINEMENTS = 12, 4, 2
# Values are put on a grid with so many steps for each row, and a wave takes at least four.
_STEPS_PER_ROW, _FASTEST = 3, 0.25


def seasons(state: FitState) -> Iterator[Term]:
    """The strongest period in any column, with its harmonics."""
    numbers, scores = state.covariates.numbers, state.scores
    if not len(numbers) or len(scores) < _FEWEST_ROWS:
        return
    bins = scipy.fft.next_fast_len(_STEPS_PER_ROW * len(scores), real=True) - 1
    positions = (numbers.T - numbers.min(axis=1)) / np.ptp(numbers, axis=1)
    peaks = [strongest_wave(scores, (p * bins + 0.5).astype(int), _FASTEST) for p in positions.T]
    source = int(np.argmax([height for _, height in peaks]))
    frequency, height = peaks[source]
    cost = search_cost(len(numbers) * bins / 2) + 2
    if 2 * height * len(scores) < cost - 2:
        return
    angles, cycles = 2 * np.pi * (positions[:, source] - 0.5), frequency * bins
    lowest, highest = cycles - 0.5, cycles + 0.5
    for _ in range(_REFINEMENTS):  # Newton's steps to the top of the peak
        terms = np.exp(1j * cycles * angles) * scores
        total, slope, bend = terms.sum(), 1j * (terms @ angles), -(terms @ angles**2)
        if (curvature := abs(slope) ** 2 + (bend * total.conjugate()).real) < 0:
            cycles = min(
                max(cycles - (slope * total.conjugate()).real / curvature, lowest), highest
            )
    first = np.exp(1j * cycles * angles)
    harmonics = accumulate([first] * _HARMONICS, np.multiply)
    # A wave times the position corrects a small error in the period.
    waves = [next(harmonics), first * angles, *harmonics]
    yield Term(
        np.array([part for wave in waves for part in (wave.real, wave.imag)]), cost, [source]
    )
