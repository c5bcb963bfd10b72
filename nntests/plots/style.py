"""What the pictures share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D

PLAIN, MARKED, QUIET = "tab:blue", "tab:red", "0.6"
# In characters: the longest name of an axis, and the longest of a tick or a legend's entry.
_LONGEST, _LONGEST_TICK = 40, 30
# In points: the size of a tick's name, and the height that its row needs.
_NAME_SIZE, _ROW_HEIGHT = 8, 13
_FEWEST_ROWS, MOST_TICKS, _MOST_ENTRIES = 3, 200, 16
_MARKERS, _DASHES = "os^Dv", ["-", "--", ":", "-."]


def _escaped(text: str) -> str:
    """matplotlib must not read a user's name for something as mathematics."""
    return text.replace("$", r"\$")


def shortened(names: Iterable[Any], longest: int) -> list[str]:
    """Long names lose their middles or, if that makes two of them alike, what those share."""
    texts = [f"{name:.12g}" if isinstance(name, float) else str(name) for name in names]
    tail = longest // 2
    short = [t if len(t) <= longest else f"{t[: longest - tail - 1]}…{t[-tail:]}" for t in texts]
    counts = Counter(dict(zip(texts, short, strict=True)).values())
    for place, (text, form) in enumerate(zip(texts, list(short), strict=True)):
        if counts[form] > 1:
            shared = max(_shared_start(text, other) for other in texts if other != text)
            start = max(0, shared - tail // 2)
            short[place] = f"{text[: longest - tail - 2]}…{text[start : start + tail]}…"
    return short


def _shared_start(first: str, second: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def literals(names: Iterable[Any], longest: int = _LONGEST_TICK) -> list[str]:
    return [_escaped(text) for text in shortened(names, longest)]


def literal(name: Any, longest: int = _LONGEST) -> str:
    return literals([name], longest)[0]


def column_name(name: Any) -> str:
    """The columns of an array have only numbers."""
    return f"column {name}" if pd.api.types.is_integer(name) else str(name)


def name_ticks(axis: Axis, names: Iterable[Any], longest: int = _LONGEST_TICK) -> None:
    """Names at 0, 1, 2 and so on. Of very many, only some are named."""
    names = list(names)
    step = -(-len(names) // MOST_TICKS)
    texts = literals(names[::step], longest)
    axis.set_ticks(range(0, len(names), step), texts, fontsize=_NAME_SIZE)


def rows_that_fit(ax: Axes) -> int:
    rows = ax.bbox.height * 72 / ax.figure.dpi / _ROW_HEIGHT
    return int(min(max(rows, _FEWEST_ROWS), MOST_TICKS))


def top_shown(shown: int, total: int) -> str:
    """The end of a title, for a picture that has no room for everything."""
    return f"; the top {shown} are shown" if shown < total else ""


def title(ax: Axes, text: str) -> None:
    ax.set_title(_escaped(text), fontsize="medium")


def legend(ax: Axes, entries: dict[str, Any]) -> None:
    if (extra := len(entries) - _MOST_ENTRIES) > 0:
        more = {f"and {extra + 1} more": Line2D([], [], linestyle="")}
        entries = dict(list(entries.items())[: _MOST_ENTRIES - 1]) | more
    # Handles are passed, or a name that starts with an underscore would be left out.
    ax.legend(list(entries.values()), list(entries), fontsize="small")


def line_style(colour: int, variant: int = 0) -> dict[str, Any]:
    """Lines differ in colour by one thing, such as the test, and in dash and marker by another."""
    variant += colour // 10
    return {
        "color": f"C{colour % 10}",
        "linestyle": _DASHES[variant % len(_DASHES)],
        "marker": _MARKERS[variant % len(_MARKERS)],
        "markersize": 4,
    }


def bars(ax: Axes, names: Iterable[Any], values: Sequence[float], marked: Iterable[bool]) -> None:
    """Labelled bars, from the top down."""
    ax.barh(range(len(values)), values, color=[MARKED if mark else PLAIN for mark in marked])
    name_ticks(ax.yaxis, names, _LONGEST)
    ax.set_ylim(max(len(values), _FEWEST_ROWS) - 0.4, -0.6)


def require(present: Any) -> None:
    if not present:
        raise ValueError("There is nothing to plot: the result is empty or undefined.")
