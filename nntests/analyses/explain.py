"""What makes two samples differ?"""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..display import Shown, fields_table
from ..inference.missing import propagates
from ..inference.permutation_tests import Seed
from ..inference.procedure import Procedure
from ..inputs.points import locate
from ..inputs.variables import NanPolicy, Variable, pooled
from ..parallel.threads import running
from ..resampling.designs import Design, Plan
from ..resampling.engine import evaluate_arrangements, permutation_test
from ..resampling.left_out import LeftOut
from ..resampling.result import TestResult
from ..statistics import relations
from ..statistics.contract import side_by_side
from ..statistics.data import Samples
from ..statistics.multiscale.statistic import Multiscale
from ..statistics.multiscale.terms import RESOLUTION
from ..statistics.witness import Witness
from .multiple_tests import FULL_STAGE, MultipleTests, Workers, seeded

MOST_COLUMNS = 5000
# Beside the default statistic, whose weights add up to about 100.
_RELATIONS_WEIGHT = 40


@dataclass(frozen=True, eq=False)
class Explanation(Shown):
    """Whether, in which columns and in which rows two samples differ.

    Attributes
    ----------
    pvalue : float
        That of one test of any difference.
    columns : DataFrame
        By name, strongest first: `pvalue`, `adjusted_pvalue` and `reject`; whether the column
        `differs` "alone" or only "jointly"; the unadjusted p-values `alone` and `jointly`; the
        `partner` whose relation to it changed most; and whether a p-value is `approximate`,
        being extrapolated or from clusters of unequal size.
    rows : DataFrame
        Those of x, then of y: the `sample`, the `row`'s label, the `share_of_y` among its
        neighbours in the columns that differ, that share as a z-`score`, and whether it
        `stands_out` above the largest that chance gives.
    data : DataFrame
        The same rows' values.
    left_out : dict
        How many other rows there were, by the reason for which they were not used.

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

    @classmethod
    def undefined(cls) -> Self:
        return cls(np.nan, pd.DataFrame(), pd.DataFrame(), pd.DataFrame())

    def _tables(self) -> list[pd.DataFrame]:
        left_out = {f"left out: {reason}": rows for reason, rows in self.left_out.items()}
        return [fields_table(self, "pvalue").assign(**left_out), self.columns]

    def __repr__(self) -> str:
        columns = self.columns.to_string(max_rows=20, float_format="{:.3g}".format)
        left_out = f", left_out={self.left_out}" * bool(self.left_out)
        return f"Explanation(pvalue={self.pvalue:.4g}{left_out})\n{columns}"


@propagates(Explanation.undefined)
def explain_difference(
    x: Any,
    y: Any,
    *,
    correction: str | None = "holm",
    alpha: float = 0.05,
    permute: Design | None = None,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Explanation:
    """Find the columns and the rows in which two samples differ.

    A column differs alone if its own distribution does, and jointly if its relation to the other
    columns does, as after a bad join.

    Parameters
    ----------
    x, y : array_like or table
        The samples, with the same columns. Tables' columns are matched by name.
    correction : str or None, default "holm"
        The correction over the columns: a method of statsmodels' `multipletests`, or None.
    alpha : float, default 0.05
        The family-wise error, or the false discovery rate, to hold over the columns.
    permute : Within, Clusters or Serial, optional
        What may be rearranged, if the rows are not independent.
    rng : int, SeedSequence or Generator, optional
        A seed or generator. One seed gives one result, for any `n_jobs`.
    nan_policy : {"raise", "omit", "propagate"}, default "raise"
        Whether missing values raise an error, drop their rows, or give a NaN result.
    n_jobs : int, optional
        The number of threads; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    Explanation
        An overall `pvalue`, and tables of the `columns` and the `rows`.

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> old = {"price": rng.normal(10, 1, 80), "weight": rng.normal(size=80)}
    >>> new = {"price": rng.normal(12, 1, 80), "weight": rng.normal(size=80)}
    >>> nt.explain_difference(old, new, rng=0).columns["differs"].to_dict()
    {'price': 'alone', 'weight': ''}
    """
    family, generator = MultipleTests(correction, alpha), np.random.default_rng(rng)
    variable, sizes = pooled(nan_policy, x=x, y=y)
    if len(variable.names) > MOST_COLUMNS:
        raise ValueError(
            f"explain_difference takes at most {MOST_COLUMNS:,} columns, "
            f"not {len(variable.names):,}."
        )
    procedure = Procedure(Multiscale(), permute, FULL_STAGE, nan_policy)
    with running(n_jobs, progress):
        samples, plan = procedure.arrange_samples(variable, sizes, generator)
        varying = np.flatnonzero(np.ptp(samples.raw.values, axis=0) > 0)
        samples = replace(samples, raw=samples.raw.columns(varying.tolist()))
        study = _Study(procedure, samples, plan, generator)
        pvalue = study.overall()
        columns = study.columns(family, Workers(n_jobs, progress, brief=True))
        rows = study.rows(columns.index[columns["reject"]].tolist(), pvalue <= alpha, alpha)
    labels = np.concatenate(
        [origin.index[origin.complete].to_numpy() for origin in variable.origins]
    )
    rows.insert(0, "sample", np.array(["x", "y"])[samples.labels])
    rows.insert(1, "row", labels[plan.rows])
    data = variable.rows(plan.rows).frame()
    return Explanation(pvalue, _named(columns, varying, variable), rows, data, plan.left_out)


def _run(procedure: Procedure, samples: Samples, plan: Plan, rng: Any) -> TestResult:
    return procedure.run(samples, plan, rng, "two-sample")


def _run_relations(
    procedure: Procedure, curves: np.ndarray, columns: list[int], *problem: Any
) -> TestResult:
    statistic = relations.Relations(curves[columns[0]], curves[columns[1:]])
    return _run(replace(procedure, statistic=statistic), *problem)


class _Study:
    """The three questions, for columns that vary."""

    def __init__(
        self, procedure: Procedure, samples: Samples, plan: Plan, rng: np.random.Generator
    ) -> None:
        self.procedure, self.samples, self.plan, self.rng = procedure, samples, plan, rng
        self.count = len(samples.raw.names)
        if self.count > 1:
            self.curves = self._curves(np.zeros(self.count, dtype=bool))
            self.partners = relations.closest_partners(self.curves)

    def _curves(self, aligned: np.ndarray) -> np.ndarray:
        return relations.column_curves(self.samples.raw, self.samples.labels, aligned)

    def _only(self, positions: list[int]) -> Samples:
        raw = self.samples.raw.columns(positions)
        return replace(self.samples, raw=raw, points=locate(raw, True))

    def _test(self, run: Any, *data: Any) -> Any:
        return seeded(run, self.procedure, int(self.rng.integers(2**62)), *data, self.plan)

    def overall(self) -> float:
        parts = [Multiscale().prepare(self.samples)]
        if self.count > 1:
            parts.append(
                relations.any_relation(self.samples, self.curves, self.partners, _RELATIONS_WEIGHT)
            )
        scheme = self.plan.scheme
        return permutation_test(side_by_side(parts), scheme, FULL_STAGE, self.rng, "").pvalue

    def columns(self, family: MultipleTests, workers: Workers) -> pd.DataFrame:
        ways = 1 + (self.count > 1)
        each_way = replace(family, alpha=family.alpha / ways)
        tests = [self._test(_run, self._only([position])) for position in range(self.count)]
        alone = each_way.run_separately(tests, workers)
        differs_alone = each_way.adjusted(alone["pvalue"].to_numpy()) <= each_way.alpha
        jointly, change, partner = alone.assign(pvalue=np.nan), np.zeros(self.count), None
        if self.count > 1:
            # A changed margin would leak into its partners' relations, so it is taken out.
            curves = self._curves(differs_alone)
            tests = [
                self._test(_run_relations, curves, [position, *others], self.samples)
                for position, others in enumerate(self.partners)
            ]
            jointly = each_way.run_separately(tests, workers)
            changes = relations.partner_changes(curves, self.partners, self.samples.labels)
            change, best = changes.sum(axis=1), changes.argmax(axis=1)
            partner = [
                self.samples.raw.names[p[b]] for p, b in zip(self.partners, best, strict=True)
            ]
        pvalues = np.minimum(ways * np.fmin(alone["pvalue"], jointly["pvalue"]), 1).to_numpy()
        adjusted = family.adjusted(pvalues)
        reject = adjusted <= family.alpha
        on_its_own = differs_alone | ~(jointly["pvalue"] < alone["pvalue"]).to_numpy()
        table = pd.DataFrame(
            {
                "pvalue": pvalues,
                "adjusted_pvalue": adjusted,
                "reject": reject,
                "differs": np.where(reject, np.where(on_its_own, "alone", "jointly"), ""),
                "alone": alone["pvalue"],
                "jointly": jointly["pvalue"],
                "partner": partner,
                "approximate": alone["approximate"] | jointly["approximate"],
            }
        )
        # P-values at their floor say nothing of strength, so discoveries go by their statistics.
        strength = np.where(on_its_own, alone["statistic"], change / 2)
        return table.iloc[np.lexsort((-strength, np.where(reject, 0, pvalues)))]

    def rows(self, positions: list[int], differ: bool, alpha: float) -> pd.DataFrame:
        labels = self.samples.labels
        shares, scores, limit = np.full(len(labels), labels.mean()), np.zeros(len(labels)), np.inf
        if self.count:
            points = self._only(positions).points if positions else self.samples.points
            witness = Witness(points, labels, self.rng)
            shares, scores = witness.shares, witness.scores
            if differ or positions:
                prepared = witness.largest_square(self.samples.clustering)
                squares, _ = evaluate_arrangements(prepared, self.plan.scheme, FULL_STAGE, self.rng)
                limit = np.quantile(squares, 1 - alpha, method="higher") + RESOLUTION
        return pd.DataFrame(
            {"share_of_y": shares, "score": scores, "stands_out": scores**2 > limit}
        )


def _named(columns: pd.DataFrame, varying: np.ndarray, variable: Variable) -> pd.DataFrame:
    """Put the constant columns back, last, and the names in place of positions."""
    constant = np.setdiff1d(np.arange(len(variable.names)), varying)
    order = np.append(varying[columns.index], constant)
    ones = dict.fromkeys(["pvalue", "adjusted_pvalue", "alone", "jointly"], 1.0)
    unchanged = ones | {"reject": False, "differs": "", "partner": None, "approximate": False}
    records = [*columns.to_dict("records"), *[unchanged] * len(constant)]
    names = pd.Index([variable.names[p] for p in order], name="column", tupleize_cols=False)
    return pd.DataFrame(records, names, columns.columns)
