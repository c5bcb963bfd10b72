"""What the user knows about which rows are exchangeable, and the scheme that follows from it."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ..inputs.door import NanPolicy, Origin, Variable
from ..inputs.groups import LinedUp, group_codes
from .schemes import Blocks, Scheme, Shifts, Shuffle
from .serial import memory

_CLUSTERS_PER_CLASS = 6
_FEWEST_BLOCKS = 5


class Plan(NamedTuple):
    """The rows that a test uses, how to rearrange them, and the strata that they stay within."""

    rows: np.ndarray
    scheme: Scheme
    strata: np.ndarray | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Within:
    """Rows are exchangeable only within a stratum: a batch, a site or a matched pair.

    `strata` has a value for each row. For several samples, give one array for each sample, or
    one for their rows stacked. pandas objects are matched by label.
    """

    strata: Any

    def __repr__(self) -> str:
        return "Within"

    def plan(self, data: Variable, labels: np.ndarray | None, nan_policy: NanPolicy) -> Plan:
        codes = group_codes("strata", self.strata, data.origins, nan_policy)
        rows = np.flatnonzero(codes >= 0)
        scheme = Shuffle(codes[rows], None if labels is None else labels[rows])
        if scheme.count(1) == 1:
            lacks = "two rows" if labels is None else "rows of two samples"
            raise ValueError(
                f"No stratum has {lacks}, so nothing can be rearranged; if whole groups of rows "
                "belong together, pass permute=nntests.Clusters(ids)."
            )
        return Plan(rows, scheme, codes[rows])


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    """Rows with the same id, such as one person's measurements, belong together and move together.

    `ids` is given as `strata` is for `Within`. Only clusters of one size can trade places exactly,
    so clusters of similar size are cut to the smallest among them, keeping their first rows.
    """

    ids: Any

    def __repr__(self) -> str:
        return "Clusters"

    def plan(self, data: Variable, labels: np.ndarray | None, nan_policy: NanPolicy) -> Plan:
        codes = group_codes("ids", self.ids, data.origins, nan_policy)
        rows = np.flatnonzero(codes >= 0)
        _, firsts, clusters, sizes = np.unique(codes[rows], True, True, True)
        if len(sizes) < 2:
            raise ValueError("ids names fewer than two clusters, so nothing can be rearranged.")
        owners = None if labels is None else labels[rows[firsts]]
        if labels is not None and owners is not None and (owners[clusters] != labels[rows]).any():
            raise ValueError(
                "Some id occurs in more than one sample. If the same unit was measured in each, "
                "pass permute=nntests.Within(ids); if not, give each cluster an id of its own."
            )
        classes, lengths = _size_classes(sizes, owners)
        order = np.argsort(clusters, kind="stable")
        kept = np.argsort(order) - (np.cumsum(sizes) - sizes)[clusters] < lengths[clusters]
        scheme = Blocks(clusters[kept], Shuffle(classes, owners))
        return Plan(rows[kept], scheme, classes[clusters[kept]])


def _size_classes(sizes: np.ndarray, owners: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Group clusters by size, with enough of each sample in each class to rearrange."""
    owners = np.zeros(len(sizes), dtype=int) if owners is None else owners
    samples = owners.max() + 1
    wanted = max(2, _CLUSTERS_PER_CLASS // samples)
    levels, level_of = np.unique(sizes, return_inverse=True)
    counts = np.zeros((len(levels), samples), dtype=int)
    np.add.at(counts, (level_of, owners), 1)
    firsts = [0]
    for level in range(1, len(levels)):
        so_far, left = counts[firsts[-1] : level].sum(axis=0), counts[level:].sum(axis=0)
        if min(so_far.min(), left.min()) >= wanted:
            firsts.append(level)
    classes = np.searchsorted(firsts, level_of, "right") - 1
    return classes, levels[firsts][classes]


@dataclass(frozen=True)
class Serial:
    """Rows are consecutive steps of a stationary time series.

    An independence test shifts y against x in a circle, so its smallest p-value is 1 / n. Samples
    are cut into blocks, with gaps as long as the autocorrelation lasts. A `block_length` makes
    either test rearrange adjoining blocks of that many rows.
    """

    block_length: int | None = None

    def __post_init__(self) -> None:
        length = self.block_length
        if length is not None and (not isinstance(length, Integral) or length < 1):
            raise ValueError(f"block_length must be a positive integer or None, not {length!r}.")

    def plan(self, data: Variable, labels: np.ndarray | None, nan_policy: NanPolicy) -> Plan:
        if labels is None and self.block_length is None:
            return Plan(np.arange(len(data)), Shifts(len(data)))
        sizes = np.array([len(data)]) if labels is None else np.bincount(labels)
        starts = np.cumsum(sizes) - sizes
        length, gap = self.block_length, 0
        if length is None:
            parts = np.split(data.values, starts[1:])
            gap = max(memory(part, data.categorical) for part in parts)
            period = max(1, min(3 * gap + int(np.cbrt(sizes.min())), sizes.min() // _FEWEST_BLOCKS))
            gap = min(gap, period * 2 // 3)
            length = int(period - gap)
        counts = (sizes + gap) // (length + gap)
        if counts.min() < 1 or counts.sum() < 2:
            raise ValueError(
                f"block_length={length} leaves nothing to rearrange in {sizes.min()} rows."
            )
        firsts = np.concatenate(
            [start + (length + gap) * np.arange(n) for start, n in zip(starts, counts, strict=True)]
        )
        moves = Shuffle(np.zeros(len(firsts)), None if labels is None else labels[firsts])
        blocks = np.repeat(np.arange(len(firsts)), length)
        return Plan((firsts[:, None] + np.arange(length)).ravel(), Blocks(blocks, moves))


Design = Within | Clusters | Serial


def on_subsets(
    design: Design | None, origins: tuple[Origin, ...], nan_policy: NanPolicy
) -> Callable[[np.ndarray], Design | None]:
    """Map some of the data's complete rows to the design for those rows alone."""
    check_design(design)
    if design is None or isinstance(design, Serial):
        return lambda rows: design
    ((name, ids),) = vars(design).items()
    codes = group_codes(name, ids, origins, nan_policy)
    return lambda rows: type(design)(LinedUp(codes[rows]))


def check_design(design: Design | None) -> None:
    if not isinstance(design, Design | None):
        raise TypeError(
            "permute must be None, nntests.Within(strata), nntests.Clusters(ids) or "
            f"nntests.Serial(), not {design!r}."
        )


def make_plan(
    design: Design | None, data: Variable, labels: np.ndarray | None, nan_policy: NanPolicy
) -> Plan:
    """`labels` numbers each row's sample; it is None in an independence test."""
    if design is None:
        return Plan(np.arange(len(data)), Shuffle(np.zeros(len(data)), labels))
    return design.plan(data, labels, nan_policy)
