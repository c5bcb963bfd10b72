"""An explanation as one page. The template escapes everything that it is given."""

from collections.abc import Hashable
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from .. import __version__
from ..analyses.explanation.histogram import histogram
from ..analyses.explanation.result import Explanation
from ..results.left_out import left_out_notes

_MOST_PICTURES, _FEWEST_PICTURES = 40, 4
_MOST_POINTS, _MOST_ROWS = 600, 10
# Rows are listed only for a change that concerns less than this share of them.
_FEW_ROWS = 0.1

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("nntests.reports", "."),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def drift_page(
    result: Explanation, gate: tuple[bool, str] | None = None, notes: list[str] | None = None
) -> str:
    """`gate` is whether a check failed, and why. `notes` replace the result's own."""
    if result.rows.empty:
        raise ValueError("There is nothing to report: the result is undefined.")
    in_y = (result.rows["sample"] == "y").to_numpy()
    columns = [{"name": name, **found} for name, found in result.columns.iterrows()]
    differing = [column for column in columns if column["reject"]]
    compared = [column for column in columns if column["differs"] not in ("added", "dropped")]
    count = np.clip(sum(c["reject"] for c in compared), _FEWEST_PICTURES, _MOST_PICTURES)
    for column in compared[:count]:
        column["picture"] = _picture(result, column, in_y)
    if notes is None:
        notes = [f"Left out column {name}: {why}." for name, why in result.excluded.items()]
        notes += map(str, left_out_notes(result.left_out))
    if result.design == "Serial":
        notes = [*notes, "The rows were tested as time series.", *map(str, result.notes)]
    return _TEMPLATES.get_template("drift.html").render(
        result=result,
        differ=bool(differing) or result.pvalue <= result.alpha,
        sizes=np.bincount(in_y),
        columns=columns,
        differing=differing,
        gate=gate,
        notes=notes,
        version=__version__,
    )


def _picture(result: Explanation, column: dict[str, Any], in_y: np.ndarray) -> dict[str, Any]:
    def values(name: Hashable) -> pd.Series:
        return result.data[[name]].iloc[:, 0]

    if column["differs"] == "jointly":
        pair = values(column["partner"]), values(column["name"])
        return {"points": _points(*pair, in_y)}
    bars = histogram(values(column["name"]), in_y)
    few = column["separation"] < _FEW_ROWS
    marked = result.rows[[few and name == column["name"] for name in result.rows["column"]]]
    sample = marked["sample"].mode().iloc[0] if len(marked) else "y"
    labels = marked.loc[marked["sample"] == sample, "row"]
    return {
        "bars": bars.to_dict("records"),
        "tallest": bars[["x", "y"]].max(axis=None),
        "scale": not bars["apart"].all(),
        "rows": {
            "sample": "xy".index(sample),
            "count": len(labels),
            "first": list(labels[:_MOST_ROWS]),
        },
    }


def _points(across: pd.Series, up: pd.Series, in_y: np.ndarray) -> list[np.ndarray]:
    """For each sample, some rows' ranks from 0 to 1, with ties and blanks spread over theirs."""
    rng = np.random.default_rng(0)
    keys = [pd.factorize(side, sort=side.dtype != object)[0] for side in (across, up)]
    ranks = np.transpose([np.argsort(np.lexsort((rng.random(len(k)), k))) / len(k) for k in keys])
    count = min(_MOST_POINTS, *np.bincount(in_y))
    return [rng.permutation(ranks[own])[:count] for own in (~in_y, in_y)]
