"""Pictures of one test."""

import numpy as np
from matplotlib.axes import Axes

from ..resampling.result import TestResult
from .style import MARKED, PLAIN, QUIET, bars, binned_means, require, title

_MOST_COMPONENTS = 45
_MOST_POINTS = 5000


def null(result: TestResult, ax: Axes) -> None:
    """The statistic of the rearranged data, and of the data as observed."""
    values = result.null_distribution
    require(len(values))
    span = np.ptp(np.append(values, result.statistic)) or 1
    # A null that is narrow beside the observed value still needs bars wide enough to see.
    width = max(np.ptp(values) / 30, span / 120)
    edges = values.min() + width * np.arange(-0.5, np.ptp(values) / width + 1)
    label = f"{len(values):,} arrangements" if result.rearranged else "under the null"
    ax.hist(values, edges.tolist(), color=QUIET, label=label)
    ax.axvline(result.statistic, color=MARKED, label=f"observed, p = {result.pvalue:.3g}")
    ax.set(xlabel="statistic", ylabel="arrangements" if result.rearranged else "count")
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


def adjusted(result: TestResult, ax: Axes) -> None:
    """One variable against the other, after the confounders are taken out of both."""
    if result.residuals is None or result.explained is None:
        raise ValueError('Only a test with given= has a plot of the kind "adjusted".')
    (x_name, x), (_, y) = result.residuals.items()
    shown = slice(None, None, 1 + len(x) // _MOST_POINTS)
    by_sample = x_name == "sample"
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(x)) * by_sample
    ax.scatter((x + jitter)[shown], y[shown], s=8, color=PLAIN, alpha=0.4, linewidths=0)
    means = binned_means(x.to_numpy(), y.to_numpy())
    ax.plot(*means, "o-", color=MARKED, label="means")
    x_label, y_label = (
        f"{name}, less the {share:.0%} that is explained"
        for name, share in result.explained.items()
    )
    ax.set(xlabel="sample" if by_sample else x_label, ylabel=y_label)
    if by_sample:
        ax.set_xticks(np.unique(x))
    ax.legend(fontsize="small")
    title(ax, f"After adjustment, p = {result.pvalue:.3g}")
