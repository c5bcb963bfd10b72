"""Samples that share rows, and the disjoint samples that differ in the same way.

Say x has n rows and y has m, where n >= m. A shared row weighs 1/n in x and 1/m in y. In their
difference it cancels but for 1/m - 1/n, which is 1 - m/n of the weight of y's other rows. So x
loses every shared row, and y keeps that share of them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..estimators.shared_rows import find_twins
from ..inputs.groups import group_codes
from ..inputs.rounding import at_common_precision
from ..inputs.variables import FEWEST_ROWS, NanPolicy, Variable
from ..results.left_out import SHARED, LeftOut, incomplete, tally
from ..results.notes import Note, Notes, count_of
from ..statistics.data import sample_labels
from .plans import Independent, Permute, Within, on_subsets

_HARMLESS_ROUNDING = 1e-4  # Of a column's range

_SHARED = Note(
    "The samples share {rows}, beyond any that match by chance. A shared row is one observation, "
    "and no evidence that they differ."
)
_NOTHING_ELSE = Note("Too few other rows are left to differ.")


class Disjoint(NamedTuple):
    """The `pooled` rows that are left, with each sample's size and their design.

    Attributes
    ----------
    rows : ndarray
        Their places among all rows.
    shared : int
        The rows that are copies of those of another sample.
    scale : float
        For two samples, the size of any difference between them over its size in these rows.
    cancelled : bool
        Whether so few rows are left that nothing can differ. All rows then stay, as constants.
    left_out : dict
        The rows that `pooled` no longer accounts for.
    """

    pooled: Variable
    sizes: tuple[int, ...]
    permute: Permute
    rows: np.ndarray
    left_out: LeftOut
    shared: int = 0
    scale: float = 1.0
    cancelled: bool = False

    @property
    def notes(self) -> Notes:
        if not self.shared:
            return ()
        note = _SHARED(rows=count_of(self.shared, "row"))
        return (note, _NOTHING_ELSE) if self.cancelled else (note,)


def disjoint_samples(
    pooled: Variable,
    sizes: tuple[int, ...],
    permute: Permute,
    nan_policy: NanPolicy,
    given: Variable | None = None,
) -> Disjoint:
    """Samples that share no rows come back as they are. A shared row has the same `given` too."""
    labels, everything = sample_labels(sizes), np.arange(len(pooled))
    untouched = Disjoint(pooled, sizes, permute, everything, {})
    if _is_matched(permute, pooled, labels, nan_policy):
        return untouched
    values = pooled.values if given is None else np.hstack([pooled.values, given.values])
    if len(sizes) == 2:
        samples = [everything[: sizes[0]], everything[sizes[0] :]]
        rows, shared, scale = _difference(values, samples)
        # A copy that was saved with fewer digits still holds the same rows.
        if not shared and (coarse := _as_saved(values, sizes[0])) is not values:
            rows, shared, scale = _difference(coarse, samples)
            if shared:
                pooled = replace(pooled, values=coarse[:, : len(pooled.names)])
    else:
        samples = np.split(everything, np.cumsum(sizes)[:-1])
        rows = _each_once(values, samples, np.random.default_rng(0))
        shared, scale = len(pooled) - len(rows), 1.0
    if not shared:
        return untouched
    left = np.bincount(labels[rows], minlength=len(sizes))
    if left.min() < FEWEST_ROWS and len(sizes) > 2:
        return untouched._replace(shared=shared)
    if left.min() < FEWEST_ROWS:
        constant = replace(pooled.with_values(np.zeros_like(pooled.values)), origins=())
        return Disjoint(
            constant, sizes, Independent(), everything, incomplete(pooled), shared, scale, True
        )
    design = on_subsets(permute, pooled.origins, nan_policy)(rows)
    left_out = tally(incomplete(pooled), {SHARED: len(pooled) - len(rows)})
    return Disjoint(pooled.rows(rows), tuple(left.tolist()), design, rows, left_out, shared, scale)


def _is_matched(
    permute: Permute, pooled: Variable, labels: np.ndarray, nan_policy: NanPolicy
) -> bool:
    """In matched pairs an unchanged value is a finding, and the design allows for it."""
    if not isinstance(permute, Within):
        return False
    strata = group_codes("strata", permute.strata, pooled.origins, nan_policy)
    cells = (strata * (labels.max() + 1) + labels)[strata >= 0]
    return bool(pd.Index(cells).is_unique)


def _as_saved(values: np.ndarray, split: int) -> np.ndarray:
    """At the coarser sample's precision, unless that loses enough to be a difference itself."""
    coarse = at_common_precision(values, split)
    if coarse is values:
        return values
    lost = np.abs(coarse - values).max(axis=0)
    return coarse if (lost <= _HARMLESS_ROUNDING * np.ptp(values, axis=0)).all() else values


def _twins(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """The places of the shared rows in each of two sets, in an order that their values decide."""
    twins = find_twins(values[first], values[second])
    if twins.max(initial=-1) < 0:
        return [first[:0], second[:0]]
    places = first[twins[twins >= 0]], second[twins >= 0]
    order = np.lexsort(values[places[0]].T)
    return [own[order] for own in places]


def _difference(values: np.ndarray, samples: list[np.ndarray]) -> tuple[np.ndarray, int, float]:
    smaller, larger = sorted(samples, key=len)
    in_larger, in_smaller = _twins(values, larger, smaller)
    if not (shared := len(in_larger)):
        return np.arange(len(values)), 0, 1.0
    # In a subset there are no other rows to outweigh.
    spared = shared if shared == len(smaller) else round(shared * (1 - len(smaller) / len(larger)))
    dropped = np.append(in_larger, np.random.default_rng(0).permutation(in_smaller)[spared:])
    return np.delete(np.arange(len(values)), dropped), shared, 1 - shared / len(larger)


def _each_once(
    values: np.ndarray, samples: list[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """Of more than two samples, a shared row stays in one that chance picks."""
    if len(samples) == 1:
        return samples[0]
    half = len(samples) // 2
    first, second = (_each_once(values, part, rng) for part in (samples[:half], samples[half:]))
    in_first, in_second = _twins(values, first, second)
    # The smaller side keeps more of them, so that a subset is not emptied.
    stays_first = rng.random(len(in_first)) < len(second) / (len(first) + len(second))
    return np.setdiff1d(np.append(first, second), np.where(stays_first, in_second, in_first))
