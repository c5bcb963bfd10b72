"""Values that mislead direction scores: outliers, and piles of equal values."""

import numpy as np

from ..inputs.points import edge_before_gap
from ..inputs.ties import FEW_LEVELS, point_masses

# An outlier is this many times as far from the median as the rest, and among this share of rows.
_OUTLIER_GAP, _OUTLIER_SHARE = 2, 0.01
_FEWEST_ROWS = 10
_FEWEST_IN_PILE = 3
# Shares of the rows from which a pile moves the score: any pile, and a spike at an end.
_PILE, _END_SPIKE = 0.009, 0.002
_SPIKE_HEIGHT = 3


def find_outliers(column: np.ndarray) -> np.ndarray:
    """The few values beyond a wide gap. Even drawn in, one of them can outweigh all the rest."""
    wild = np.zeros(len(column), dtype=bool)
    # Looking again without them makes the outcome that of data which never had them.
    while (size := np.sum(~wild)) > _FEWEST_ROWS:
        distances = np.abs(column - np.median(column[~wild]))
        farthest = np.sort(distances[~wild])[-1 - max(1, int(_OUTLIER_SHARE * size)) :]
        if (edge := edge_before_gap(farthest.tolist(), _OUTLIER_GAP)) is None:
            break
        wild |= distances > edge
    return wild


def has_filled_values(column: np.ndarray) -> bool:
    """Whether many rows share one value inside the range, as when blanks get a default."""
    inside = (column > column.min()) & (column < column.max())
    return bool(point_masses(column[:, None])[inside].any())


def is_coarse(column: np.ndarray) -> bool:
    """Whether the column has few levels, or its rows pile up at an end or in a spike.

    Such a variable is not a smooth function plus noise, so it scores as the cause even when it is
    a coarse record of the effect.
    """
    counts = np.unique(column, return_counts=True)[1]
    shares, padded = counts / len(column), np.pad(counts, 1)
    spike = counts > _SPIKE_HEIGHT * np.maximum(padded[2:], padded[:-2])
    end = np.isin(np.arange(len(counts)), [0, len(counts) - 1])
    # Where nothing else ties, two equal values at an end are no accident of rounding.
    fewest = _FEWEST_IN_PILE if (counts[1:-1] > 1).any() else 2
    piles = (counts >= fewest) & (shares >= np.where(spike & end, _END_SPIKE, _PILE))
    return bool((piles & (spike | end)).any() or shares @ shares > 1 / FEW_LEVELS)
