"""What the user knows about which rows are exchangeable, and the scheme that follows from it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np

from ..inputs.errors import OptionError
from ..inputs.groups import LinedUp, group_codes
from ..inputs.variables import NanPolicy, Origin, Variable
from ..resampling.schemes import Blocks, Scheme, Shuffle
from ..results import left_out as reasons
from ..results.left_out import LeftOut, incomplete, tally
from ..results.notes import Notes
from ..statistics.data import Clustering
from .clusters import Trades, positions, size_classes, sorted_within, tradable

# If this share of the rows and of each sample's clusters have one size, rows trade places exactly.
# Otherwise the test is approximate (benchmarks/run.py cluster-samples and cluster-pairs).
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Plan:
    """The rows that a test uses, how to rearrange them, and the strata that they stay within.

    With a `clustering`, the scheme rearranges clusters. `design` is the one that was passed or that
    the order of the rows called for, and the `notes` say what was seen in that order, if anything.
    """

    rows: np.ndarray
    scheme: Scheme
    strata: np.ndarray | None = None
    left_out: LeftOut = field(default_factory=dict)
    clustering: Clustering | None = None
    design: "Design | None" = None
    notes: Notes = ()

    @property
    def design_name(self) -> str:
        return type(self.design or Independent()).__name__

    @property
    def exact(self) -> bool:
        return not (self.clustering or isinstance(self.design, Serial))


@dataclass(frozen=True, repr=False)
class Independent:
    """The rows are independent, whatever their order suggests.

    Pass it to a test as `permute`, to turn off the check for time series. The rows are then
    shuffled freely, and the test is exact.

    Examples
    --------
    The days of ten years were drawn independently, and then sorted by their date.

    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> day = np.sort(rng.uniform(0, 10 * 365, 300))
    >>> heat, ice_cream = np.sin(2 * np.pi * day / 365) + rng.normal(0, 0.5, (2, 300))
    >>> nt.independence_test(heat, ice_cream, permute=nt.Independent(), rng=0).pvalue
    0.001
    """

    def __repr__(self) -> str:
        return "Independent"

    def plan(self, data: Variable, labels: np.ndarray | None, nan_policy: NanPolicy) -> Plan:
        return Plan(np.arange(len(data)), Shuffle(np.zeros(len(data)), labels))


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


@dataclass(frozen=True, repr=False)
class Serial:
    """Rows are consecutive steps of a time series.

    A test chooses this design by itself if its rows have dates, or are unmistakably a series. Pass
    it as `permute` for a series without dates that is short, or only a trend in noise.

    An independence test takes out seasons, and moves a few long pieces of y against x. It compares
    the series' innovations, and also their levels unless both trend or wander. A test of samples
    widens the null of each column by as much as that column's memory calls for.

    Parameters
    ----------
    block_length : int, optional
        Makes either test rearrange adjoining blocks of this many rows instead, and take nothing
        out of the series.

    Examples
    --------
    >>> from scipy.signal import lfilter
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x, y = lfilter([1], [1, -0.9], rng.normal(size=(2, 200)))
    >>> nt.independence_test(x, y, permute=nt.Serial(), rng=0).pvalue > 0.05
    True
    >>> nt.independence_test(x, 3 * x + y, permute=nt.Serial(), rng=0).pvalue < 0.005
    True
    """

    block_length: int | None = None

    def __post_init__(self) -> None:
        length = self.block_length
        if length is not None and (not isinstance(length, Integral) or length < 1):
            raise ValueError(f"block_length must be a positive integer or None, not {length!r}.")

    def __repr__(self) -> str:
        return f"Serial({self.block_length})" if self.block_length else "Serial"

    def plan(self, data: Variable, labels: np.ndarray | None, nan_policy: NanPolicy) -> Plan:
        """Rows after the last whole block move singly. Without blocks, a test has its own null."""
        rows, length = np.arange(len(data)), self.block_length
        if length is None:
            return Plan(rows, Shuffle(np.zeros(len(data)), labels))
        samples = np.zeros(len(data), dtype=int) if labels is None else labels
        sizes, order = np.bincount(samples), data.own_clock().order
        if sizes.min() < length or np.sum(sizes // length) < 2:
            raise ValueError(
                f"block_length={length} leaves nothing to rearrange in {sizes.min()} rows."
            )
        places = np.empty_like(rows)
        places[order] = positions(samples[order])
        single = places >= (sizes - sizes % length)[samples]
        keys = samples * len(rows) + np.where(single, places, places - places % length)
        _, firsts, blocks = np.unique(keys, return_index=True, return_inverse=True)
        moves = Shuffle(1 * single[firsts], None if labels is None else labels[firsts])
        return Plan(rows, Blocks(blocks, moves), 1 * single if single.any() else None)


Design = Independent | Within | Clusters | Serial


@dataclass(frozen=True)
class Presumed:
    """No stated design, but the one to take where the order of the rows is ambiguous."""

    design: Independent | Serial


Permute = Design | Presumed | None
# The convention of scikit-learn and causal-learn. It is typed to pass as any function's `permute`.
PRESUMED_INDEPENDENT: Any = Presumed(Independent())


def on_subsets(
    design: Permute, origins: tuple[Origin, ...], nan_policy: NanPolicy
) -> Callable[[np.ndarray], Permute]:
    """Map some of the data's complete rows to the design for those rows alone."""
    check_design(design)
    if not isinstance(design, Within | Clusters):
        return lambda rows: design
    ((name, ids),) = vars(design).items()
    codes = group_codes(name, ids, origins, nan_policy)
    return lambda rows: type(design)(LinedUp(codes[rows]))


def check_design(design: Permute) -> None:
    if not isinstance(design, Permute):
        raise TypeError(
            "permute must be None, nntests.Within(strata), nntests.Clusters(ids), "
            f"nntests.Serial() or nntests.Independent(), not {design!r}."
        )


def check_order_only(design: Design | None) -> None:
    """For functions that can allow for time series, but not for strata, clusters or set blocks."""
    if not isinstance(design, Independent | Serial | None) or getattr(design, "block_length", None):
        raise TypeError(
            f"permute must be None, nntests.Serial() or nntests.Independent() here, not {design!r}."
        )


def make_plan(
    design: Design,
    data: Variable,
    labels: np.ndarray | None,
    nan_policy: NanPolicy,
    whole_clusters: bool,
) -> Plan:
    """`labels` numbers each row's sample; it is None in an independence test."""
    if isinstance(design, Clusters):
        plan = design.plan(data, labels, nan_policy, whole_clusters)
    else:
        plan = design.plan(data, labels, nan_policy)
    return replace(plan, left_out=tally(incomplete(data), plan.left_out), design=design)
