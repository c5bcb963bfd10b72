"""Pictures of power studies."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..studies.sample_size import SampleSize
from .style import MARKED, legend, line_style, literal, name_ticks, require, title

_SETTINGS = {"n": "rows (n)", "dimension": "columns (dimension)", "effect": "effect"}


def curves(table: pd.DataFrame, ax: Axes) -> None:
    """Power and its interval against the setting that varies most, or else by scenario."""
    require(len(table))
    levels = table.groupby("scenario")[list(_SETTINGS)].nunique().max()
    if levels.max() <= 1:
        return _by_scenario(table, ax)
    along, several = levels.idxmax(), table["scenario"].nunique() > 1
    others = [setting for setting in _SETTINGS if setting != along and levels[setting] > 1]
    tests, cases = (
        table.groupby(by, sort=False).ngroup() for by in ("test", ["scenario", *others])
    )
    colours, variants = (tests, cases) if tests.any() else (cases, tests)
    lines = table.assign(colour=colours, variant=variants).groupby(
        ["test", "scenario", *others], sort=False
    )
    entries, opacity = {}, min(0.2, 0.8 / len(lines))
    for (test, scenario, *values), part in lines:
        part = part.sort_values(along)
        style = line_style(part["colour"].iloc[0], part["variant"].iloc[0])
        (line,) = ax.plot(part[along], part["power"], **style)
        ax.fill_between(
            part[along], part["low"], part["high"], color=style["color"], alpha=opacity, lw=0
        )
        settings = [f"{name} = {value:g}" for name, value in zip(others, values, strict=True)]
        names = [test, scenario] if several else [test]
        entries[", ".join([*map(literal, names), *settings])] = line
    ax.set(xlabel=_SETTINGS[along], ylabel="power", ylim=(-0.02, 1.02))
    legend(ax, entries)
    title(ax, "" if several else str(table["scenario"].iloc[0]))


def _by_scenario(table: pd.DataFrame, ax: Axes) -> None:
    scenarios, count, entries = pd.Index(table["scenario"].unique()), table["test"].nunique(), {}
    for place, (test, part) in enumerate(table.groupby("test", sort=False)):
        heights = scenarios.get_indexer(part["scenario"]) + 0.6 * ((place + 0.5) / count - 0.5)
        reach = np.abs(part[["low", "high"]].to_numpy().T - part["power"].to_numpy())
        entries[literal(test)] = ax.errorbar(part["power"], heights, xerr=reach, fmt="o", ms=4)
    name_ticks(ax.yaxis, scenarios)
    ax.set(xlabel="power", xlim=(-0.02, 1.02), ylim=(len(scenarios) - 0.5, -0.5))
    legend(ax, entries)


def search(result: SampleSize, ax: Axes) -> None:
    curves(result.curve, ax)
    if len(result.curve) > 1:
        ax.axvline(result.n, color=MARKED, linestyle="--")
    title(ax, f"n = {result.n} gives a power of {result.power:.2f}")
