"""Pictures of one test."""

import numpy as np
from matplotlib.axes import Axes

from ..resampling.result import TestResult
from .style import MARKED, QUIET, bars, require, title

_MOST_COMPONENTS = 45


def null(result: TestResult, ax: Axes) -> None:
    """The statistic of the rearranged data, and of the data as observed."""
    values = result.null_distribution
    require(len(values))
    span = np.ptp(np.append(values, result.statistic)) or 1
    # A null that is narrow beside the observed value still needs bars wide enough to see.
    width = max(np.ptp(values) / 30, span / 120)
    edges = values.min() + width * np.arange(-0.5, np.ptp(values) / width + 1)
    ax.hist(values, edges.tolist(), color=QUIET, label=f"{len(values):,} arrangements")
    ax.axvline(result.statistic, color=MARKED, label=f"observed, p = {result.pvalue:.3g}")
    ax.set(xlabel="statistic", ylabel="arrangements")
    ax.legend(fontsize="small")
    title(ax, result.method)


def scales(result: TestResult, ax: Axes) -> None:
    """The evidence in each component."""
    scores = result.components["score"]
    require(len(scores))
    scores = scores[scores.rank(ascending=False, method="first") <= _MOST_COMPONENTS]
    bars(ax, scores.index, scores.to_list(), scores.index == result.strongest)
    ax.set_xlabel("evidence: about -log of the tail probability")
    title(ax, f"Evidence by scale; together, p = {result.pvalue:.3g}")
