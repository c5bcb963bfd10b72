"""What a test returns."""

from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from .base import Result, fields_table
from .left_out import LeftOut


class ConfidenceInterval(NamedTuple):
    """The ends of an interval, named as in SciPy and in the columns of this package's tables.

    Attributes
    ----------
    low, high : float
        The lower and the upper end.

    Examples
    --------
    >>> import nntests as nt
    >>> interval = nt.ConfidenceInterval(0.2, 0.5)
    >>> low, high = interval
    >>> low, interval.high
    (0.2, 0.5)
    """

    low: float
    high: float


@dataclass(frozen=True, eq=False, repr=False)
class TestResult(Result):
    """The outcome of a test.

    Attributes
    ----------
    statistic : float
        The statistic's own value if it has one upper-tailed component; otherwise the combined
        score of its components.
    pvalue : float
        The share of arrangements, the observed one included, that are at least as extreme.
    null_distribution : ndarray
        `statistic` for each random arrangement, or for all if `enumerated`. A test that
        rearranges nothing has its null's quantiles here.
    components : DataFrame
        One row for each component, with its own `value`, a `score` that is roughly minus the log
        of its tail probability, and the `pvalue` that it would have alone, which is not adjusted
        for the other rows.
    method : str
        The test and its statistic.
    enumerated : bool
        Whether every arrangement was tried, so that `pvalue` has no sampling error.
    n : int
        The rows that were used, over all samples.
    left_out : dict
        How many other rows there were, by the reason for which they were not used.
    exact : bool
        Whether the level holds at any sample size. It is False where `pvalue` rests on a fitted
        model or an approximation.
    design : str
        How the rows were taken to be related: "Independent", "Serial", "Within" or "Clusters".
    reason : str
        What the order of the rows showed, and what was taken out of a series. It is empty if the
        rows seem to be in random order.
    explained : dict or None
        In a test with `given`, the share of each variable's variance that the confounders
        explain, from 0 to 1. For several columns it is their mean.
    residuals : DataFrame or None
        In a test with `given`, what is left of both variables after adjustment, in standard
        deviations. Of several columns, these are the two that correlate most.
    rearranged : bool
        Whether the null comes from arrangements of the rows, and not from a formula.

    Examples
    --------
    Six complete rows can be split into two samples of three in 20 ways, and all are tried.

    >>> import nntests as nt
    >>> x, y = [1, 2, 3, None], [7, 8, 9]
    >>> result = nt.two_sample_test(x, y, alternative="less", nan_policy="omit")
    >>> result.pvalue, result.enumerated, result.strongest
    (0.05, True, 'trend')
    >>> result.n, result.left_out
    (6, {'missing values': 1})
    """

    statistic: float
    pvalue: float
    null_distribution: np.ndarray
    components: pd.DataFrame
    method: str
    enumerated: bool
    n: int
    _: KW_ONLY
    left_out: LeftOut = field(default_factory=dict)
    exact: bool = True
    design: str = "Independent"
    reason: str = ""
    explained: dict[str, float] | None = None
    residuals: pd.DataFrame | None = None
    rearranged: bool = True

    __test__: ClassVar[bool] = False  # Or pytest would collect it from users' test files.

    def __post_init__(self) -> None:
        self.null_distribution.setflags(write=False)

    @classmethod
    def undefined(cls) -> Self:
        """The result that `nan_policy="propagate"` gives for data with missing values."""
        components = pd.DataFrame({"value": [], "score": [], "pvalue": []})
        return cls(np.nan, np.nan, np.empty(0), components, "missing values", False, 0)

    @property
    def strongest(self) -> str | None:
        """The name of the component with the most evidence: the scale that saw the effect."""
        return None if self.components.empty else str(self.components["score"].idxmax())

    def _tables(self) -> list[pd.DataFrame]:
        several = len(self.components) > 1
        strongest = [self.components.nlargest(5, "score")] if several else []
        shares = {f"{name} explained": share for name, share in (self.explained or {}).items()}
        why = ["reason"] * bool(self.reason)
        left_out = {f"left out: {reason}": rows for reason, rows in self.left_out.items()}
        return [
            fields_table(self, "method", "n", "statistic", "pvalue", *why).assign(
                **shares, **left_out
            ),
            *strongest,
        ]

    def __repr__(self) -> str:
        draws = f"{'all ' * self.enumerated}{len(self.null_distribution)} arrangements"
        strongest = f", strongest={self.strongest!r}" if len(self.components) > 1 else ""
        shares = ", ".join(
            f"{name!r}: {share:.2f}" for name, share in (self.explained or {}).items()
        )
        left_out = f", n={self.n}, left_out={self.left_out}" * bool(self.left_out)
        how = [draws] * self.rearranged + ["approximate"] * (not self.exact)
        return (
            f"{type(self).__name__}(statistic={self.statistic:.4g}, pvalue={self.pvalue:.4g}"
            f"{strongest}{f', explained={{{shares}}}' * bool(shares)}{left_out}, "
            f"method='{', '.join([self.method, *how])}'"
            f"{f', reason={self.reason!r}' * bool(self.reason)})"
        )
