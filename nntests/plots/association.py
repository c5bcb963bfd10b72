"""Pictures of a dependence's size, and of the columns that carry it."""

import pandas as pd
from matplotlib.axes import Axes

from ..analyses.select import Selection
from ..inference.association import Association
from .style import MARKED, PLAIN, bars, binned_means, positions, require, title

_MOST_POINTS = 5000


def relationship(result: Association, ax: Axes) -> None:
    """The rows, and the mean of the second variable along the first."""
    require(len(result.points))
    shown = result.points[:: 1 + len(result.points) // _MOST_POINTS]
    x, y = positions(shown.iloc[:, 0], ax.xaxis), positions(shown.iloc[:, 1], ax.yaxis)
    ax.scatter(x, y, s=8, color=PLAIN, alpha=0.4, linewidths=0)
    if all(map(pd.api.types.is_numeric_dtype, shown.dtypes)):
        ax.plot(*binned_means(x, y), "o-", color=MARKED, label="means")
        ax.legend(fontsize="small")
    low, high = result.confidence_interval
    title(ax, f"Association {result.value:.2f} ({low:.2f} to {high:.2f}), n = {result.n:,}")


def steps(result: Selection, ax: Axes) -> None:
    """What each column added to those before it. Those that were dropped again are marked."""
    require(len(result.steps))
    bars(ax, result.steps["column"], result.steps["information"].to_list(), ~result.steps["kept"])
    ax.set_xlabel("information added (nats)")
    title(ax, f"{len(result.columns)} columns were kept, in this order")
