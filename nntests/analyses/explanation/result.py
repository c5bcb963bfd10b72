"""What `explain_difference` returns."""

import importlib
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ...inference.separation import Separation
from ...results.base import Result, fields_table
from ...results.left_out import LeftOut

_BRIEF = ["separation", "low", "high", "adjusted_pvalue", "differs", "change"]


@dataclass(frozen=True, eq=False)
class Explanation(Result):
    """Whether, how much, in which columns and in which rows two samples differ.

    Attributes
    ----------
    pvalue : float
        That of one test of any difference in the columns that both samples have.
    columns : DataFrame
        By name, the largest of the changes first. Each column has its `separation`, from `low` to
        `high`, and its `change` in words; `pvalue`, `adjusted_pvalue` and `reject`; whether it
        `differs` "alone" or only "jointly", or is "added", "dropped" or "empty"; the unadjusted
        p-values `alone` and `jointly`; the `partner` whose relation to it changed most; whether a
        p-value is `approximate`; and the number of rows `n` on which it was judged.
    rows : DataFrame
        Those of x, then of y: the `sample`, the `row`'s label, the `share_of_y` among its
        neighbours in the columns that differ, and that share as a z-`score`. A row `stands_out` if
        its score is beyond any that chance gives, or if it has a value that the other sample
        lacks, or nearly so. `column` then names where.
    data : DataFrame
        The same rows' values.
    left_out : dict
        How many other rows there were, by the reason for which they were not used.
    separation : Separation
        The size of the whole difference, in the columns that both samples have.
    excluded : dict
        The columns that were left out, each with the reason.
    names : tuple of str
        What plots and reports call the samples.
    alpha : float
        The level at which findings were declared.
    design, reason : str
        How the rows were taken to be related, and why, as in `TestResult`.

    Examples
    --------
    A third of y lies far from all of x.

    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> x, y = rng.normal(size=(2, 90))
    >>> y[::3] += 10
    >>> why = nt.explain_difference(x, y, rng=0)
    >>> bool(why.rows.query("sample == 'y' and row % 3 == 0").stands_out.all())
    True
    """

    pvalue: float
    columns: pd.DataFrame
    rows: pd.DataFrame = field(repr=False)
    data: pd.DataFrame = field(repr=False)
    left_out: LeftOut = field(default_factory=dict)
    _: KW_ONLY
    separation: Separation = field(default_factory=Separation.undefined)
    excluded: dict[Hashable, str] = field(default_factory=dict)
    names: tuple[str, str] = ("x", "y")
    alpha: float = 0.05
    design: str = "Independent"
    reason: str = ""

    @classmethod
    def undefined(cls) -> Self:
        return cls(np.nan, pd.DataFrame(columns=_BRIEF), pd.DataFrame(), pd.DataFrame())

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Write one page with the verdict, the ranked columns, and each one before and after.

        The page has no scripts and loads nothing, so it can be mailed or kept with a CI job.

        Parameters
        ----------
        path : str or path, optional
            A file to write it to, in UTF-8.

        Returns
        -------
        str
            The page.

        Examples
        --------
        >>> import numpy as np, nntests as nt
        >>> old, new = np.random.default_rng(0).normal(size=(2, 100))
        >>> why = nt.explain_difference({"price": old}, {"price": new + 2}, rng=0)
        >>> "The samples differ" in why.to_html()
        True
        """
        # Reports are a higher layer, as plots are.
        page: str = importlib.import_module("nntests.reports.drift").drift_page(self)
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def _tables(self) -> list[pd.DataFrame]:
        size = {"separation": self.separation.value} | self.separation.confidence_interval._asdict()
        left_out = {f"left out: {reason}": rows for reason, rows in self.left_out.items()}
        excluded = [pd.DataFrame({"left out": self.excluded})] * bool(self.excluded)
        return [fields_table(self, "pvalue").assign(**size, **left_out), self.columns, *excluded]

    def __repr__(self) -> str:
        columns = self.columns[_BRIEF].to_string(max_rows=20, float_format="{:.3g}".format)
        low, high = self.separation.confidence_interval
        rest = "".join(
            f", {name}={value!r}"
            for name in ("left_out", "excluded", "reason")
            if (value := getattr(self, name))
        )
        return (
            f"Explanation(pvalue={self.pvalue:.4g}, separation={self.separation.value:.3f} "
            f"({low:.3f} to {high:.3f}){rest})\n{columns}"
        )
