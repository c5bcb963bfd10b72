"""Samples can be compared at equal confounders only where their confounders overlap."""

from collections.abc import Sequence

import numpy as np

from ..statistics.features import standardised
from .residuals import Adjusted

# A sample is apart if a threshold on its fitted label misplaces at most this share of its rows.
_MISPLACED = 0.02


def check_overlap(members: np.ndarray, fits: Sequence[Adjusted]) -> None:
    """`members` has an indicator of each sample, and `fits` its regression on the confounders."""
    for inside, fit in zip(members, fits, strict=True):
        fitted = (standardised(inside) - fit.plain).round(7)
        levels = np.unique(fitted, return_inverse=True)[1]
        below = np.cumsum(np.bincount(levels, inside))
        above = np.sum(1 - inside) - np.cumsum(np.bincount(levels, 1 - inside))
        if np.min(below + above) <= _MISPLACED * min(inside.sum(), np.sum(1 - inside)):
            raise no_overlap()


def no_overlap() -> ValueError:
    return ValueError(
        "The samples' confounders do not overlap: given alone tells which sample a row is from, so "
        "no rows are comparable. Leave out of given any column that defines the samples."
    )
