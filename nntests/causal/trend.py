"""The strength of links across conditions or times, as in Figure 1 of Gao et al. (2016)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ..inference.estimates import mutual_information
from ..inference.missing import propagates
from ..inference.permutation_tests import Seed
from ..inputs.checks import by_name, check_counts, check_name, check_shares, several
from ..inputs.frames import read
from ..inputs.variables import NanPolicy, check_nan_policy, paired, refuse_including
from ..parallel.jobs import run_jobs
from ..results.base import Result
from ..results.left_out import MISSING_GROUP, MISSING_VALUE, LeftOut, left_out_notes, tally
from ..results.notes import Note, count_of
from ..results.phrases import UNDEFINED
from ..results.plain import plain
from .baselines import dremi
from .strength import capacity, uniform_mutual_information

MEASURES = {
    "umi": uniform_mutual_information,
    "capacity": capacity,
    "dremi": dremi,
    "mi": mutual_information,
}
_FEWEST_ROWS = 8
_MOST_PRINTED = 6

_LinkRows = tuple[Hashable, str, pd.DataFrame]


@dataclass(frozen=True, eq=False, repr=False)
class StrengthTrend(Result):
    """Strengths in each condition, and how much data it takes to order them.

    Attributes
    ----------
    strengths : DataFrame
        On all the rows: a row for each condition, and a column for each measure and link.
    recovery : DataFrame
        For each `measure`, `link` and `fraction` of the rows, the share of subsamples with the
        `same_order` of conditions as the full data and with the `same_peak`, and the mean share of
        `agreeing_pairs` of conditions.
    n : int
        The rows that at least one link used.
    left_out : dict
        How many other rows there were, by the reason for which they were not used.

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> day, a = np.repeat([0, 1], 100), rng.random(200)
    >>> table = {"day": day, "a": a, "b": 20 * day * a + rng.normal(size=200)}
    >>> options = {"measures": "mi", "fractions": 0.5, "repeats": 5, "rng": 0, "n_jobs": 1}
    >>> nt.strength_trend(table, [("a", "b")], by="day", **options).recovery
      measure    link  fraction  same_order  same_peak  agreeing_pairs
    0      mi  a -> b       0.5         1.0        1.0             1.0
    """

    strengths: pd.DataFrame
    recovery: pd.DataFrame
    n: int
    left_out: LeftOut = field(default_factory=dict)

    @classmethod
    def undefined(cls) -> Self:
        return cls(pd.DataFrame(), pd.DataFrame(), 0)

    def _plain(self, name: str) -> Any:
        if name != "strengths":
            return super()._plain(name)
        return plain(
            [
                {"measure": measure, "link": link, "condition": condition, "strength": value}
                for (measure, link), column in self.strengths.items()
                for condition, value in column.items()
            ]
        )

    def _tables(self) -> list[pd.DataFrame]:
        return [self.strengths, self.recovery] if self.n else []

    def _sentences(self) -> list[str | Note]:
        if not self.n:
            return [UNDEFINED]
        by, fraction = self.strengths.index.name, self.recovery["fraction"].max()
        same_peak = self.recovery[self.recovery["fraction"] == fraction].set_index(
            ["measure", "link"]
        )["same_peak"]
        sentences: list[str | Note] = [
            f"Compared {count_of(len(self.strengths), 'value')} of {by}, in "
            f"{count_of(self.n, 'row')}, and again in subsamples of {100 * fraction:g}% of them."
        ]
        for (measure, link), column in self.strengths.iloc[:, :_MOST_PRINTED].items():
            sentences.append(
                f"By {measure}, {link} is strongest where {by} is {column.idxmax()} "
                f"({column.max():.2f}) and weakest where it is {column.idxmin()} "
                f"({column.min():.2f}). Of the subsamples, {same_peak[measure, link]:.0%} agree on "
                "the strongest."
            )
        if (more := self.strengths.shape[1] - _MOST_PRINTED) > 0:
            sentences.append(f"The table `strengths` has {more:,} more.")
        return [*sentences, *left_out_notes(self.left_out)]


@propagates(StrengthTrend.undefined)
def strength_trend(
    frame: Any,
    links: Sequence[tuple[Hashable, Hashable]],
    *,
    by: Hashable,
    measures: Any = ("umi", "capacity", "dremi"),
    fractions: Any = (0.1, 0.25, 0.5),
    repeats: int = 100,
    rng: Seed = None,
    nan_policy: NanPolicy = "omit",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> StrengthTrend:
    """Measure each link in each condition, and see how often subsamples give the same ordering.

    This is the analysis in Figure 1 of Gao et al.

    Parameters
    ----------
    frame : table
        The measurements, with a column that names each row's condition.
    links : sequence of tuple
        (cause, effect) pairs of column names.
    by : name
        The column that names the condition or time.
    measures : str, callable or a sequence of them, default ("umi", "capacity", "dremi")
        One or several of "umi", "capacity", "dremi", "mi" and functions of x and y.
    fractions : float or sequence of float, default (0.1, 0.25, 0.5)
        The shares of each condition's rows to draw, without replacement.
    repeats : int, default 100
        The number of subsamples for each fraction.
    rng : int, SeedSequence or Generator, optional
        A seed or generator. One seed gives one result, for any `n_jobs`.
    nan_policy : {"omit", "raise", "propagate"}, default "omit"
        Whether missing values drop their rows from the links that they are in, raise an error, or
        give empty tables.
    n_jobs : int, optional
        The number of worker processes; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    StrengthTrend
        The `strengths`, and the `recovery` of their order by subsamples.

    References
    ----------
    W. Gao, S. Kannan, S. Oh and P. Viswanath (2016), "Conditional dependence via Shannon capacity:
    axioms, estimators and applications".

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> minute, a = np.repeat([0, 1, 2], 100), rng.random(300)
    >>> b = np.array([1, 20, 5])[minute] * a + rng.normal(size=300)
    >>> table = {"minute": minute, "a": a, "b": b}
    >>> options = {"measures": "umi", "repeats": 2, "rng": 0, "n_jobs": 1}
    >>> trend = nt.strength_trend(table, [("a", "b")], by="minute", **options)
    >>> trend.strengths["umi", "a -> b"].rank().tolist()
    [1.0, 3.0, 2.0]
    """
    check_counts(repeats=repeats)
    check_nan_policy(nan_policy)
    refuse_including(nan_policy)
    fractions, named = several(fractions, "fractions"), by_name(measures, "measures")
    for fraction in fractions:
        check_shares(fraction=fraction)
    for name, measure in named.items():
        if not callable(measure):
            check_name("measure", measure, MEASURES)
            named[name] = MEASURES[measure]
    data, links = read("frame", frame).frame, several(links, "links")
    _check_columns(data, links, by, nan_policy)
    parts = _parts(data, links, by, min(fractions))
    shares = [1.0, *np.repeat(fractions, repeats)]
    jobs = list(
        zip(shares, np.random.default_rng(rng).integers(2**62, size=len(shares)), strict=True)
    )
    full, *drawn = run_jobs(partial(_strengths, parts, named), jobs, "subsamples", n_jobs, progress)
    upper = np.triu_indices(len(full), 1)

    def orders(table: pd.DataFrame) -> np.ndarray:
        return np.sign(table.to_numpy()[upper[0]] - table.to_numpy()[upper[1]])

    records = {}
    for place, (fraction, table) in enumerate(zip(shares[1:], drawn, strict=True)):
        agree = orders(table) == orders(full)
        records[fraction, place] = pd.DataFrame(
            {
                "same_order": agree.all(axis=0),
                "same_peak": table.idxmax() == full.idxmax(),
                "agreeing_pairs": agree.mean(axis=0),
            }
        )
    stacked = pd.concat(records, names=["fraction", "repeat"])
    recovery = stacked.groupby(["measure", "link", "fraction"]).mean().reset_index()
    grouped = data[by].notna().to_numpy()
    complete = np.any([data[list(link)].notna().all(axis=1) for link in links], axis=0)
    left_out = tally({MISSING_GROUP: np.sum(~grouped), MISSING_VALUE: np.sum(grouped & ~complete)})
    return StrengthTrend(full.rename_axis(by), recovery, int(np.sum(grouped & complete)), left_out)


def _check_columns(
    frame: pd.DataFrame, links: list[Any], by: Hashable, nan_policy: NanPolicy
) -> None:
    if not all(isinstance(link, tuple | list) and len(link) == 2 for link in links):
        raise ValueError(f"links must be a list of (cause, effect) pairs, not {links!r}.")
    for name in (by, *(name for link in links for name in link)):
        check_name("column", name, frame.columns)
        if nan_policy != "omit":
            paired(nan_policy, frame=frame[[name]])
    if frame[by].nunique() < 2:
        raise ValueError(f"Column {by!r} must name at least two conditions.")


def _parts(frame: pd.DataFrame, links: list[Any], by: Hashable, fraction: float) -> list[_LinkRows]:
    parts = [
        (condition, f"{cause} -> {effect}", rows[[cause, effect]].dropna())
        for condition, rows in frame.groupby(by, observed=True)
        for cause, effect in links
    ]
    for condition, link, rows in parts:
        if len(rows) * fraction < _FEWEST_ROWS:
            raise ValueError(
                f"{link} has {len(rows)} rows where {by!r} is {condition!r}, too few to draw a "
                f"fraction of {fraction}; a subsample needs {_FEWEST_ROWS}."
            )
    return parts


def _strengths(
    parts: list[_LinkRows], measures: dict[str, Any], job: tuple[float, int]
) -> pd.DataFrame:
    rng = np.random.default_rng(job[1])
    columns: dict[tuple[str, str], dict[Hashable, float]] = {}
    for condition, link, rows in parts:
        drawn = rows.sample(frac=job[0], random_state=rng)
        for name, measure in measures.items():
            value = float(measure(drawn.iloc[:, 0], drawn.iloc[:, 1]))
            columns.setdefault((name, link), {})[condition] = value
    return pd.DataFrame(columns).rename_axis(columns=["measure", "link"])
