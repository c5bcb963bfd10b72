"""What the user knows about which rows are exchangeable, and the scheme that follows from it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np

from ..inputs.errors import OptionError
from ..inputs.groups import LinedUp, group_codes
from ..inputs.variables import NanPolicy, Origin, Variable
from ..statistics.data import Clustering
from . import left_out as reasons
from .clusters import Trades, positions, size_classes, sorted_within, tradable
from .left_out import LeftOut, incomplete, tally
from .schemes import Blocks, Scheme, Shifts, Shuffle
from .serial import memory

_FEWEST_BLOCKS = 5
# If this share of the rows and of each sample's clusters have one size, rows trade places exactly.
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Plan:
    """The rows that a test uses, how to rearrange them, and the strata that they stay within.

    With a `clustering`, the scheme rearranges clusters.
    """

    rows: np.ndarray
    scheme: Scheme
    strata: np.ndarray | None = None
    left_out: LeftOut = field(default_factory=dict)
    clustering: Clustering | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Within:
    """Rows are exchangeable only within a stratum: a batch, a site or a matched pair.

    Pass it to a test as `permute`. A stratum with one row, or with rows of only one sample, cannot
    be rearranged and is left out.

    Parameters
    ----------
    strata : array_like
        A value for each row. For several samples, give one array for each sample, or one for
        their rows stacked; samples that are matched one to one can share an array. pandas objects
        are matched by label.

    Examples
    --------
    The same 30 subjects are measured twice, and differ far more than they change.

    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> before = rng.normal(0, 100, 30)
    >>> after = before + rng.normal(2, 1, 30)
    >>> nt.two_sample_test(before, after, permute=nt.Within(range(30)), rng=0).pvalue
    0.001
    """

    strata: Any

    def __repr__(self) -> str:
        return "Within"

    def plan(self, data: Variable, labels: np.ndarray | None, nan_policy: NanPolicy) -> Plan:
        codes = group_codes("strata", self.strata, data.origins, nan_policy)
        rows, left_out = movable_rows(codes, labels)
        if not len(rows):
            lacks = "two rows" if labels is None else "rows of two samples"
            raise OptionError(
                "No stratum has {lacks}, so nothing can be rearranged; if whole groups of rows "
                "belong together, pass {clusters}.",
                lacks=lacks,
            )
        scheme = Shuffle(codes[rows], None if labels is None else labels[rows])
        return Plan(rows, scheme, codes[rows], left_out)


def movable_rows(strata: np.ndarray, labels: np.ndarray | None) -> tuple[np.ndarray, LeftOut]:
    """The rows whose stratum can be rearranged, and why the others' cannot. -1 is no stratum."""
    _, firsts, codes, sizes = np.unique(strata, True, True, True)
    known, alone = strata >= 0, sizes[codes] == 1
    mixed = ~alone
    if labels is not None:
        mixed = np.bincount(codes, labels != labels[firsts][codes])[codes] > 0
    counts = {
        reasons.MISSING_ID: np.sum(~known),
        reasons.ALONE: np.sum(known & alone),
        reasons.ONE_SAMPLE: np.sum(known & ~alone & ~mixed),
    }
    return np.flatnonzero(known & mixed), tally(counts)


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    """Rows with the same id, such as one person's measurements, belong together and move together.

    Pass it to a test as `permute`. The default statistic uses all rows of clusters of any sizes.
    Any other needs clusters that can trade places row for row. It may therefore cut those of
    similar size to the smallest among them, and the result's `left_out` counts the rows.

    Parameters
    ----------
    ids : array_like
        Each row's cluster, given as `strata` is for `Within`.

    Examples
    --------
    Each of 20 people has a level of x and an unrelated level of y, and is measured five times.

    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> person = np.repeat(np.arange(20), 5)
    >>> x, y = rng.normal(size=(2, 20))[:, person] + rng.normal(0, 0.1, (2, 100))
    >>> nt.independence_test(x, y, permute=nt.Clusters(person), rng=0).pvalue > 0.05
    True
    """

    ids: Any

    def __repr__(self) -> str:
        return "Clusters"

    def plan(
        self, data: Variable, labels: np.ndarray | None, nan_policy: NanPolicy, whole: bool = False
    ) -> Plan:
        """`whole` says that the statistic can take a `Clustering`."""
        codes = group_codes("ids", self.ids, data.origins, nan_policy)
        rows = np.flatnonzero(codes >= 0)
        _, firsts, clusters = np.unique(codes[rows], True, True)
        if len(firsts) < 2:
            raise ValueError("ids names fewer than two clusters, so nothing can be rearranged.")
        # Numbered as they appear, the first sample's clusters come first, as its rows do.
        clusters = np.argsort(np.argsort(firsts))[clusters]
        owners = None if labels is None else labels[rows[np.sort(firsts)]]
        if labels is not None and owners is not None and (owners[clusters] != labels[rows]).any():
            raise OptionError(
                "Some id occurs in more than one sample. If the same unit was measured in each, "
                "pass {within}; if not, give each cluster an id of its own."
            )
        sizes, no_id = np.bincount(clusters), {reasons.MISSING_ID: len(codes) - len(rows)}
        classes = size_classes(sizes, owners)
        places = positions(clusters)
        if labels is not None and sorted_within(clusters, data.values[rows]):
            # Any rows stand for their cluster better than its extremes do.
            shuffle = np.random.default_rng(0).permutation(len(rows))
            places[shuffle] = positions(clusters[shuffle])
        traded, strata = tradable(clusters, places, classes)
        blocks, cut = Blocks(clusters[traded], Shuffle(classes, owners)), len(rows) - len(traded)
        if not whole or (not cut and _nearly_equal(sizes, owners)):
            left_out = tally(no_id, {reasons.CUT: cut})
            return Plan(rows[traded], blocks, classes[clusters[traded]], left_out)
        clustering = Clustering(clusters, places, traded, strata, Trades(blocks, classes))
        # With several classes, the order of one sample's clusters decides which rows trade.
        scheme = Shuffle(np.zeros(len(sizes)), None if classes.any() else owners)
        return Plan(rows, scheme, None, tally(no_id), clustering)


def _nearly_equal(sizes: np.ndarray, owners: np.ndarray | None) -> bool:
    usual = sizes == np.bincount(sizes).argmax()
    samples = [usual] if owners is None else [usual[owners == s] for s in np.unique(owners)]
    return bool(min(np.average(usual, weights=sizes), *map(np.mean, samples)) >= _NEARLY_ALL)


@dataclass(frozen=True)
class Serial:
    """Rows are consecutive steps of a stationary time series.

    Pass it to a test as `permute`. An independence test shifts y against x in a circle, so its
    smallest p-value is 1 / n. Samples are cut into blocks, with gaps as long as the
    autocorrelation lasts.

    Parameters
    ----------
    block_length : int, optional
        Makes either test rearrange adjoining blocks of this many rows instead.

    Examples
    --------
    >>> from scipy.signal import lfilter
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x, y = lfilter([1], [1, -0.9], rng.normal(size=(2, 200)))
    >>> nt.independence_test(x, y, permute=nt.Serial(), rng=0).pvalue > 0.05
    True
    >>> nt.independence_test(x, 3 * x + y, permute=nt.Serial(), rng=0).pvalue
    0.005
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
        rows, gaps = (firsts[:, None] + np.arange(length)).ravel(), int(gap * np.sum(counts - 1))
        left_out = tally({reasons.GAP: gaps, reasons.LEFTOVER: len(data) - len(rows) - gaps})
        return Plan(rows, Blocks(blocks, moves), None, left_out)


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
    design: Design | None,
    data: Variable,
    labels: np.ndarray | None,
    nan_policy: NanPolicy,
    whole_clusters: bool,
) -> Plan:
    """`labels` numbers each row's sample; it is None in an independence test."""
    if design is None:
        plan = Plan(np.arange(len(data)), Shuffle(np.zeros(len(data)), labels))
    elif isinstance(design, Clusters):
        plan = design.plan(data, labels, nan_policy, whole_clusters)
    else:
        plan = design.plan(data, labels, nan_policy)
    return replace(plan, left_out=tally(incomplete(data), plan.left_out))
