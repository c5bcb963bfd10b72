"""Runs a command, and delivers what it found as text, JSON and a picture."""

import dataclasses
import json
import secrets
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..extras import needs_extra
from ..inputs.checks import check_name, check_shares
from ..inputs.errors import IN_PYTHON, MentionsOptions

_FLAGS = {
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


class Report(NamedTuple):
    """`fields` go into the JSON. `picture` is anything with a `.plot(ax)`."""

    paragraphs: list[str]
    fields: dict[str, Any]
    picture: Any
    status: int = 0


def fields_of(result: Any) -> dict[str, Any]:
    """All but a test's residuals, which are as long as the data."""
    names = (field.name for field in dataclasses.fields(result) if field.name != "residuals")
    # In the JSON of two-sample, left_out lists columns.
    return {name.replace("left_out", "rows_left_out"): getattr(result, name) for name in names}


def show(table: pd.DataFrame) -> str:
    return table.to_string(index=False, float_format="{:.3g}".format, na_rep="-")


def deliver(work: Callable[[SimpleNamespace], Report], options: SimpleNamespace) -> int:
    """Gives the exit status."""
    if options.seed is None:
        options.seed = secrets.randbelow(10**6)
    check_shares(alpha=getattr(options, "alpha", 0.05))
    ax = _axes_for(options.plot) if options.plot else None
    with warnings.catch_warnings(record=True) as caught:
        try:
            report = work(options)
        except MentionsOptions as error:
            raise ValueError(_with_flags(error)) from error
    if ax is not None:
        report.picture.plot(ax)
        ax.figure.savefig(options.plot, dpi=150)
    cautions = list(dict.fromkeys(_with_flags(warning.message) for warning in caught))
    if options.as_json:
        fields = report.fields | {"seed": options.seed, "warnings": cautions}
        print(json.dumps(_plain(fields), allow_nan=False))
    elif report.paragraphs:
        say(report.paragraphs)
    for caution in cautions:
        print("Warning:", caution, file=sys.stderr)
    return report.status


def say(paragraphs: list[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    text = "\n".join(filter(None, paragraphs))
    if not encoding.lower().startswith("utf"):
        text = text.replace("→", "->")
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _with_flags(message: object) -> str:
    return message.worded(_FLAGS) if isinstance(message, MentionsOptions) else str(message)


def _axes_for(path: Path) -> Any:
    """Made before the work, so that a bad path costs no waiting."""
    with needs_extra("plot", "--plot"):
        from matplotlib.figure import Figure
    figure = Figure(layout="constrained")
    check_name("picture format", path.suffix[1:].lower(), figure.canvas.get_supported_filetypes())
    check_folder("--plot", path)
    return figure.subplots()


def check_folder(flag: str, path: Path) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{flag} cannot write to {str(path.parent)!r}, which is no folder.")


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity: they become null."""
    if isinstance(value, pd.DataFrame):
        value = (value.reset_index() if value.index.name else value).to_dict("records")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
