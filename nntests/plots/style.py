"""What the pictures share."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes

PLAIN, MARKED, QUIET = "tab:blue", "tab:red", "0.6"
_LONGEST = 40


def literal(name: Any) -> str:
    """A user's name for something, which matplotlib must not read as mathematics."""
    text = str(name)
    return (text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…").replace("$", r"\$")


def title(ax: Axes, text: str) -> None:
    ax.set_title(textwrap.fill(text, 70).replace("$", r"\$"), fontsize="medium")


def legend(ax: Axes, entries: dict[str, Any]) -> None:
    # Handles are passed, or a name that starts with an underscore would be left out.
    ax.legend(list(entries.values()), list(entries), fontsize="small")


def bars(ax: Axes, names: Iterable[Any], values: Sequence[float], marked: Iterable[bool]) -> None:
    """Labelled bars, from the top down."""
    places = range(len(values))
    ax.barh(places, values, color=[MARKED if mark else PLAIN for mark in marked])
    ax.set_yticks(places, [literal(name) for name in names], fontsize=8 if len(values) < 26 else 6)
    ax.set_ylim(len(values) - 0.4, -0.6)


def require(present: Any) -> None:
    if not present:
        raise ValueError("There is nothing to plot: the result is empty or undefined.")
