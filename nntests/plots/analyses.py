"""Pictures of many tests."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..analyses.explain import Explanation
from ..analyses.k_sample import KSampleResult
from .style import QUIET, bars, legend, literal, positions, require, title

_MOST_BARS = 30
_MOST_NAMES = 40
_MOST_POINTS = 5000


def _pvalue_bars(ax: Axes, names: pd.Index, table: pd.DataFrame, subject: str) -> None:
    require(len(table))
    shown = table.head(_MOST_BARS)
    bars(ax, names[:_MOST_BARS], (-np.log10(shown["adjusted_pvalue"])).to_list(), shown["reject"])
    ax.set_xlabel("-log10 of the adjusted p-value")
    title(ax, f"{table['reject'].sum()} of {len(table)} {subject} differ (red)")


def pairs(result: KSampleResult, ax: Axes) -> None:
    table = result.pairs.sort_values("pvalue")
    names = [f"{a} and {b}" for a, b in zip(table["x"], table["y"], strict=True)]
    _pvalue_bars(ax, pd.Index(names), table, "pairs")


def columns(result: Explanation, ax: Axes) -> None:
    _pvalue_bars(ax, result.columns.index, result.columns, "columns")


def rows(result: Explanation, ax: Axes) -> None:
    """The rows in the leading column and its companion. Those that stand out are ringed."""
    require(len(result.columns))
    table, shown = result.columns, result.rows
    shown = shown.sample(min(len(shown), _MOST_POINTS), random_state=0)
    names = list(table.index[:2])
    if table["differs"].iloc[0] == "jointly":
        names[1] = table["partner"].iloc[0]
    sides = [result.data.loc[shown.index, [name]].iloc[:, 0] for name in names]
    places = [
        positions(side, axis) for side, axis in zip(sides, (ax.xaxis, ax.yaxis), strict=False)
    ]
    if len(places) == 1:
        places.append(shown["share_of_y"].to_numpy())
        ax.set_ylabel("share of y among the neighbours")
    across, up = places
    entries = {}
    for sample, colour, marker in (("x", "tab:blue", "o"), ("y", "tab:orange", "^")):
        own = (shown["sample"] == sample).to_numpy()
        entries[f"sample {sample}"] = ax.scatter(
            across[own], up[own], 10, colour, marker=marker, alpha=0.6
        )
    out = shown["stands_out"].to_numpy()
    entries["where they differ"] = ax.scatter(
        across[out], up[out], 50, facecolors="none", edgecolors="black", linewidths=0.5
    )
    legend(ax, entries)
    title(ax, f"Where the samples differ, p = {result.pvalue:.3g}")


def heat_map(table: pd.DataFrame, ax: Axes) -> None:
    """Mutual information, with a dot on each discovery, for the most related columns."""
    require(len(table))
    ranked = table.sort_values(["reject", "mutual_information"], ascending=False)
    against_target = set(table["x"]).isdisjoint(table["y"])
    if against_target:
        down, across = (ranked[side].unique()[:_MOST_NAMES] for side in "xy")
    else:
        down = across = pd.unique(ranked[["x", "y"]].to_numpy().ravel())[:_MOST_NAMES]
        ranked = pd.concat([ranked, ranked.rename(columns={"x": "y", "y": "x"})])
    i, j = pd.Index(down).get_indexer(ranked["x"]), pd.Index(across).get_indexer(ranked["y"])
    kept = (i >= 0) & (j >= 0)
    cells = np.full((len(down), len(across)), np.nan)
    cells[i[kept], j[kept]] = ranked["mutual_information"].clip(lower=0)[kept]
    ax.set_facecolor(QUIET)
    image = ax.imshow(cells, cmap="Blues", vmin=0, aspect="auto")
    found = kept & ranked["reject"].to_numpy()
    ax.scatter(j[found], i[found], 200 / max(len(down), 8), "white", edgecolors="black")
    size = 9 if len(down) <= 20 else 6
    turn = {"rotation": 45, "ha": "right"} if len(across) > 3 else {}
    ax.set_xticks(range(len(across)), [literal(name) for name in across], fontsize=size, **turn)
    ax.set_yticks(range(len(down)), [literal(name) for name in down], fontsize=size)
    ax.figure.colorbar(image, ax=ax, label="mutual information (nats)")
    title(ax, f"{table['reject'].sum()} of {len(table)} pairs are dependent (dots)")
