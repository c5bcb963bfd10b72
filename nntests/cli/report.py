"""Runs a command, and delivers what it found as text, JSON and a picture."""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..extras import needs_extra
from ..inputs.errors import IN_PYTHON, MentionsOptions
from ..results.notes import Note

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from ..results.base import Result, Table
    from .options import Command

FLAGS = {
    **dict.fromkeys(IN_PYTHON, ""),
    "alternative": "--alternative ",
    "clusters": "--clusters COLUMN",
    "given": "--given",
    "independent": "--independent",
    "known_params": "--known",
    "multivariate_normal": "--family normal",
    "n_resamples": "--resamples",
    "one_metric": "--metric NAME,none or none,NAME",
    "serial": "--serial",
    "the_default": "the default, --statistic auto",
    "time": "--time COLUMN",
    "within": "--within COLUMN",
}
MOST_LINES = 30
SEED = Note("To repeat this result, pass --seed {seed}.")
NO_EFFECT = Note("{flag} has no effect, because {reason}.")


@dataclass
class Report:
    """`lines` are the text, `fields` the JSON, and `cautions` go to standard error."""

    lines: list[str | Note]
    fields: dict[str, Any]
    picture: Result | Table | None
    cautions: list[Note] = field(default_factory=list)
    status: int = 0


def deliver(command: Command) -> int:
    """Gives the exit status."""
    from ..results.plain import plain

    ax = _axes_for(command.plot) if command.plot else None
    with warnings.catch_warnings(record=True) as caught:
        try:
            report = command.run()
        except MentionsOptions as error:
            raise ValueError(with_flags(error)) from error
    if ax is not None and report.picture is not None:
        report.picture.plot(ax)
        ax.figure.savefig(command.plot, dpi=150)
    messages = [*report.cautions, *(warning.message for warning in caught)]
    cautions = list(dict.fromkeys(map(with_flags, messages)))
    if command.as_json:
        fields = report.fields | {"seed": command.seed, "warnings": cautions}
        print(json.dumps(plain(fields), allow_nan=False))
    elif report.lines:
        say(report.lines)
    for caution in cautions:
        print("Warning:", caution, file=sys.stderr)
    return report.status


def say(lines: Iterable[str | Note]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    text = "\n".join(map(with_flags, lines))
    if not encoding.lower().startswith("utf"):
        text = text.replace("→", "->")
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def with_flags(message: object) -> str:
    return message.worded(FLAGS) if isinstance(message, MentionsOptions | Note) else str(message)


def sentences(result: Result | Table) -> list[str | Note]:
    """A result's printed form."""
    return result._sentences()


def json_fields(result: Result, null: bool = False) -> dict[str, Any]:
    """A result's `to_dict`, without a test's residuals and, unless asked for, its null draws."""
    fields = result.to_dict(full=True)
    fields.pop("residuals", None)
    if not null:
        fields.pop("null_distribution", None)
    if "left_out" in fields:  # In the JSON, that name is for columns.
        fields["rows_left_out"] = fields.pop("left_out")
    return fields


def table_lines(table: pd.DataFrame, *title: str) -> list[str]:
    """An empty line, any title and the table, or nothing if it has no rows."""
    if table.empty:
        return []
    return ["", *title, table.to_string(index=False, float_format="{:.3g}".format, na_rep="-")]


def more_lines(rows: Sequence[Any]) -> list[str]:
    """What follows a table that was cut to `MOST_LINES` of these rows."""
    more = len(rows) - MOST_LINES
    return [f"... and {more} more; --json gives all."] if more > 0 else []


def check_folder(flag: str, path: Path) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{flag} cannot write to {str(path.parent)!r}, which is no folder.")


def _axes_for(path: Path) -> Axes:
    """Made before the work, so that a bad path costs no waiting."""
    from ..inputs.checks import check_name

    with needs_extra("plot", "--plot"):
        from matplotlib.figure import Figure
    figure = Figure(layout="constrained")
    check_name("picture format", path.suffix[1:].lower(), figure.canvas.get_supported_filetypes())
    check_folder("--plot", path)
    return figure.subplots()
