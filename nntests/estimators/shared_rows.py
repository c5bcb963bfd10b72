"""Finds the rows that two samples share, as a subset and the whole do.

Rounded and discrete rows also match by chance. Equal rows within each sample show how often, and
only the matches beyond that count.
"""

import numpy as np

from ..inputs.ties import row_codes, tied_columns

# Independent samples pass this about once in 1,000 runs (benchmarks/run.py shared-count).
_STANDARD_ERRORS = 3
# With fewer expected coincidences than this, even one match is a shared row.
_NO_COINCIDENCE = 1e-3
# So many rows that all recur among rows without any repeat are a subset of those.
_FEWEST_IN_A_SUBSET = 4
# A value that is far commoner in one sample is a difference, and says nothing about copies.
_MOST_AGAINST = 8


def find_twins(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each row of y, the row of x that is the same record, or -1."""
    values, twins = np.concatenate([x, y]), np.full(len(y), -1)
    if not all(tied_columns(column[:, None])[0] for column in values.T):
        return twins
    codes = row_codes(values)
    parts = np.split(codes, [len(x)])
    in_x, in_y = (np.bincount(part, minlength=codes.max() + 1) for part in parts)
    if not (in_x * in_y).any():
        return twins
    distinct = np.empty((len(in_x), values.shape[1]))
    distinct[codes] = values
    # Rounding the running total gives each distinct row a whole number of twins.
    shared = np.diff(np.round(np.cumsum(_shared_counts(distinct, in_x, in_y))), prepend=0)
    if not shared.any():
        return twins

    def some_rows(part: np.ndarray) -> np.ndarray:
        # The first of several equal rows would all come from the start of a series.
        order = np.lexsort((np.random.default_rng(0).random(len(part)), part))
        cells = part[order]
        return order[np.arange(len(part)) - cells.searchsorted(cells) < shared[cells]]

    twins[some_rows(parts[1])] = some_rows(parts[0])
    return twins


def _shared_counts(distinct: np.ndarray, in_x: np.ndarray, in_y: np.ndarray) -> np.ndarray:
    """For each distinct row, how many of its occurrences in x and in y are the same records."""
    fewer, more = sorted([in_y, in_x], key=np.sum)
    ratio, totals = more.sum() / fewer.sum(), in_x + in_y
    chance = (more * (more - 1) / ratio + fewer * (fewer - 1) * ratio) / 2
    # The pairs of a common value would outweigh the rest, though they say the least.
    weights = 1 / np.maximum(totals - 1, 1)
    excess = np.sum((weights * (in_x * in_y - chance)).clip(min=-ratio - _MOST_AGAINST))
    variance = weights**2 @ (totals * (totals - 1) / 2)
    if _coincidences(distinct, in_x, in_y) < _NO_COINCIDENCE:
        # Only records that were entered twice can then match, so only those bring doubt.
        variance = min(variance, weights**2 @ (in_x * (in_x - 1) + in_y * (in_y - 1)))
    is_subset, is_clear = (fewer <= more).all(), excess > _STANDARD_ERRORS * np.sqrt(variance)
    if is_subset and (is_clear or (more.max() == 1 and fewer.sum() >= _FEWEST_IN_A_SUBSET)):
        return fewer
    if not is_clear:
        return np.zeros(len(distinct))
    share = excess / (weights @ fewer)
    # A rare match is a shared row. A common value has its share of them.
    likely = np.minimum(np.minimum(in_x, in_y), np.maximum(share * fewer, 1))
    return np.asarray(likely * min(1, excess / (weights @ likely)))


def _coincidences(distinct: np.ndarray, in_x: np.ndarray, in_y: np.ndarray) -> float:
    """How many distinct rows of x and y would match if the columns were unrelated."""
    pairs, expected = len(distinct) ** 2 / 2, float(np.count_nonzero(in_x) * np.count_nonzero(in_y))
    for column in distinct.T:
        counts = np.unique(column, return_counts=True)[1]
        expected *= min(1, float(counts @ (counts - 1) + len(distinct)) / 2 / pairs)
        if expected < _NO_COINCIDENCE:
            break
    return expected
