"""Pictures of a dependence's size, and of the columns that carry it."""

from matplotlib.axes import Axes

from ..analyses.select import Selection
from ..inference.association import Association
from .scatter import scatter_with_means
from .style import bars, column_name, require, title


def relationship(result: Association, ax: Axes) -> None:
    """The rows, and the mean of the second variable along the first."""
    require(len(result.points))
    scatter_with_means(ax, result.points.iloc[:, 0], result.points.iloc[:, 1])
    low, high = result.confidence_interval
    title(ax, f"Association {result.value:.2f} ({low:.2f} to {high:.2f}), n = {result.n:,}")


def steps(result: Selection, ax: Axes) -> None:
    """What each column added to those before it. Those that were dropped again are marked."""
    require(len(result.steps))
    table, count = result.steps, len(result.columns)
    bars(ax, map(column_name, table["column"]), table["information"].to_list(), ~table["kept"])
    ax.set_xlabel("information added (nats)")
    kept = "1 column was kept" if count == 1 else f"{count} columns were kept, in this order"
    title(ax, f"{kept}; red ones were dropped again" if count < len(table) else kept)
