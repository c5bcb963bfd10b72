"""Pictures of time series: their changes, and the lags that link them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from ..inputs.time import as_times
from ..series.changes.table import ChangePoints
from .style import (
    MARKED,
    MOST_TICKS,
    PLAIN,
    QUIET,
    column_name,
    legend,
    literal,
    literals,
    name_ticks,
    require,
    title,
)

_MOST_POINTS, _MOST_LINE = 5000, 400


def segments(table: ChangePoints, ax: Axes) -> None:
    """The columns that changed most, with each segment's quartiles and a line at each change."""
    require(table.drawn_rows is not None)
    assert table.drawn_rows is not None
    rows, places = table.drawn_rows, table.drawn_rows.index.get_level_values(0)
    times = _times(rows.index)
    cuts = places.searchsorted(table["position"].sort_values())
    alone = rows.shape[1] == 1
    for lane, (name, column) in enumerate(rows.items()):
        numeric = pd.api.types.is_numeric_dtype(column)
        values, levels = (column.to_numpy(float), []) if numeric else pd.factorize(column)
        if alone:
            ax.set_ylabel(literal(name) if isinstance(name, str) else "value")
            if not numeric:
                name_ticks(ax.yaxis, levels)
        else:
            low, high = np.quantile(values, [0.002, 0.998])
            values = lane - 0.8 * ((values.clip(low, high) - low) / (high - low or 1) - 0.5)
        _draw_column(ax, times, values, cuts, numeric)
    if not alone:
        name_ticks(ax.yaxis, map(column_name, rows.columns), 24)
        ax.set_ylim(rows.shape[1] - 0.5, -0.5)
    for cut in cuts:
        ax.axvline(times[cut], color=MARKED, linewidth=1)
    if 0 < len(cuts) <= MOST_TICKS:
        labels = literals(_labels(table.sort_values("position")["label"]), 20)
        top = ax.secondary_xaxis("top")
        top.set_xticks(ax.convert_xunits(times[cuts]), labels, color=MARKED, fontsize="small")
    if times.dtype.kind == "M":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set_xlabel(literal(rows.index.names[1] or ("time" if times.dtype.kind == "M" else "row")))
    title(ax, f"{len(cuts) or 'No'} change{'s' * (len(cuts) != 1)} in {len(rows):,} rows")


def _labels(labels: pd.Series) -> pd.Series:
    """Dates lose their time zone, and their seconds if all of those are zero."""
    if labels.dtype.kind != "M":
        return labels.astype(str)
    texts = labels.dt.tz_localize(None).astype(str)
    return texts.str[:-3] if texts.str.endswith(":00").all() else texts


def _times(index: pd.MultiIndex) -> np.ndarray:
    """The rows' dates or numbers if they have them, and otherwise their positions."""
    times = as_times(index.get_level_values(1))
    if isinstance(times, pd.PeriodIndex):
        times = times.to_timestamp()
    if isinstance(times, pd.DatetimeIndex):
        return times.tz_localize(None).to_numpy()
    plain = times is not None and times.dtype.kind in "iuf"
    return index.get_level_values(int(plain)).to_numpy()


def _draw_column(
    ax: Axes, times: np.ndarray, values: np.ndarray, cuts: np.ndarray, numeric: bool
) -> None:
    shown = slice(None, None, 1 + len(values) // _MOST_POINTS)
    style = "-" if numeric and len(values) <= _MOST_LINE else "."
    ax.plot(times[shown], values[shown], style, color=PLAIN, linewidth=0.8, markersize=1.5)
    if numeric:
        for span, part in zip(np.split(times, cuts), np.split(values, cuts), strict=True):
            low, middle, high = np.quantile(part, [0.25, 0.5, 0.75])
            band = ax.fill_between(span[[0, -1]], low, high, color="0.3", alpha=0.2, lw=0, zorder=3)
            line = ax.hlines(middle, span[0], span[-1], color="0.15", linewidth=1.2, zorder=3)
        legend(ax, {"median": line, "quartiles": band})


def by_lag(table: pd.DataFrame, ax: Axes) -> None:
    """A bar for each lag, with a dot on those that were found."""
    require(table["lag"].notna().any())
    found = table[table["reject"]]
    colours = [MARKED if reject else PLAIN for reject in table["reject"]]
    ax.axvline(0, color=QUIET, linewidth=0.8, linestyle=":", zorder=0)
    ax.bar(table["lag"], table["transfer_entropy"], color=colours)
    ax.plot(found["lag"], found["transfer_entropy"], "o", color="black", clip_on=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    # Without a floor on the scale, noise around zero would fill the picture.
    ax.set_ylim(0, max(1.08 * table["transfer_entropy"].max(), 0.05))
    x, y = literals(table.attrs.get("names", "xy"), 20)
    ax.set_xlabel(f"← {y} leads        lag        {x} leads →")
    ax.set_ylabel("transfer entropy (nats)")
    title(ax, f"Lags that add information of their own (red): {len(found)} of {len(table)}")
