"""Which few columns carry the information about a target?"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ..conditioning.cache import FitCache
from ..conditioning.ranking import promise
from ..designs.choice import AmbiguousOrderError
from ..designs.plans import Design, on_subsets
from ..inference.conditional import Conditional
from ..inference.missing import propagates
from ..inference.permutation_tests import Seed
from ..inference.procedure import Procedure
from ..inputs.checks import check_counts, check_shares
from ..inputs.frames import read
from ..inputs.points import locate
from ..inputs.table import split_off
from ..inputs.variables import NanPolicy, Variable, paired
from ..parallel.threads import run_tasks, running
from ..reduction.conditional import conditional_information
from ..results.base import Result
from ..results.left_out import LeftOut, incomplete
from ..results.significance import TestResult
from ..statistics.multiscale.statistic import Multiscale
from .multiple_tests import FULL_STAGE, Workers

_STEP_COLUMNS = ["column", "information", "pvalue", "adjusted_pvalue", "kept", "design"]
# The best few by a quick score are tested in full, unless they are far behind the first.
_SHORTLIST, _CLOSE = 4, 0.6


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """The columns that `select` chose.

    Attributes
    ----------
    columns : list
        Their names, in the order in which they were chosen.
    steps : DataFrame
        A row for each step: the `column`, the `information` in nats that it added, its `pvalue`
        given the earlier columns, that `adjusted_pvalue` for the columns that were left, and
        whether it was `kept`. A column is dropped again if later ones make it redundant. `design`
        is that of its test, such as "Serial" if the rows were tested as time series.
    stopped : str
        Why no further column was chosen.
    n : int
        The rows that were used.
    left_out : dict
        How many other rows there were, by the reason for which they were not used.

    Examples
    --------
    >>> import numpy as np, pandas as pd, nntests as nt
    >>> table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
    >>> nt.select(table, table["b"] ** 2 + np.sin(np.arange(300)), rng=0).steps["kept"].tolist()
    [True]
    """

    columns: list[Hashable]
    steps: pd.DataFrame
    stopped: str
    n: int
    left_out: LeftOut = field(default_factory=dict)

    @classmethod
    def undefined(cls) -> Self:
        return cls([], pd.DataFrame(columns=_STEP_COLUMNS), "values are missing", 0)

    def _tables(self) -> list[pd.DataFrame]:
        return [self.steps]

    def __repr__(self) -> str:
        left_out = f", left_out={self.left_out}" * bool(self.left_out)
        return f"Selection(columns={self.columns}, stopped={self.stopped!r}, n={self.n}{left_out})"


@propagates(Selection.undefined)
def select(
    frame: Any,
    target: Any,
    *,
    alpha: float = 0.05,
    max_columns: int | None = None,
    permute: Design | None = None,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Selection:
    """Choose columns one by one, each for what it adds about a target to those before it.

    A copy of a chosen column adds nothing, and is skipped. A column that matters only together
    with a chosen one is found. The search stops when no column passes a conditional test.

    Parameters
    ----------
    frame : table
        The candidates: any mix of numbers, text, categories and dates.
    target : name or array
        A column's name, or data for the same rows. Numbered classes should be categorical.
    alpha : float, default 0.05
        The chance, at each step, of taking a column when none adds anything.
    max_columns : int, optional
        Stop after this many.
    permute : Within, Clusters, Serial or Independent, optional
        How the rows are related. By default they are taken to be independent, unless their order
        shows them to be time series.
    rng : int or Generator, optional
        A seed for the tests that permute. One seed gives one result, for any `n_jobs`.
    nan_policy : {"raise", "omit", "propagate"}, default "raise"
        Whether missing values are an error, are dropped with their rows, or give no columns.
    n_jobs : int, optional
        The number of workers; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    Selection
        The names of the chosen `columns`, and a table of the `steps`.

    Examples
    --------
    >>> import numpy as np, pandas as pd, nntests as nt
    >>> a, b, c, noise = np.random.default_rng(0).normal(size=(4, 400))
    >>> table = pd.DataFrame({"a": a, "like a": a + c / 2, "b": b, "y": 2 * a + a * b + noise})
    >>> nt.select(table, "y", rng=0).columns
    ['a', 'b']
    """
    check_shares(alpha=alpha)
    if max_columns is not None:
        check_counts(max_columns=max_columns)
    table, targets = split_off(read("frame", frame), "target", target)
    if not table.frame.shape[1]:
        raise ValueError("frame has no columns beside the target, so there is nothing to select.")
    candidates, y = paired(nan_policy, frame=table, target=targets)
    design = on_subsets(permute, candidates.origins, nan_policy)(np.arange(len(y)))
    procedure = Procedure(Multiscale(), design, FULL_STAGE, nan_policy)
    seed = int(np.random.default_rng(rng).integers(2**62))
    search = _Search(candidates, y, Conditional(procedure, extrapolate=True), seed, FitCache())
    workers = Workers(n_jobs, False, brief=True)
    with running(n_jobs, progress):
        steps, stopped = search.forward(alpha, max_columns or len(candidates.names), workers)
        kept = search.backward([step.column for step in steps], alpha)
    rows = [(candidates.names[s.column], *s[1:-1], s.column in kept, s.design) for s in steps]
    columns = [candidates.names[column] for column in kept]
    steps_table = pd.DataFrame(rows, columns=_STEP_COLUMNS)
    return Selection(columns, steps_table, stopped, len(y), incomplete(candidates))


class _Step(NamedTuple):
    column: int
    information: float
    pvalue: float
    adjusted_pvalue: float
    design: str


@dataclass(frozen=True)
class _Search:
    candidates: Variable
    target: Variable
    test: Conditional
    seed: int
    fits: FitCache

    def forward(self, alpha: float, most: int, workers: Workers) -> tuple[list[_Step], str]:
        steps: list[_Step] = []
        count = len(self.candidates.names)

        def advance(_: int) -> str:
            chosen = [step.column for step in steps]
            left = [column for column in range(count) if column not in chosen]
            try:
                scores = promise(self.candidates.columns(left), self.target, self._given(chosen))
                order = np.argsort(-scores, kind="stable")[:_SHORTLIST]
                close = scores[order] >= _CLOSE * scores.max()
                outcomes = []
                for places in (order[close], order[~close]):
                    jobs = [(left[place], chosen, len(left), alpha) for place in places]
                    outcomes += workers.run(self._step, jobs, "tests")
                    if passed := [step for step in outcomes if isinstance(step, _Step)]:
                        steps.append(max(passed, key=lambda step: step.information))
                        return ""
                # The order matters only if no other column passes.
                if doubt := next(filter(None, outcomes), None):
                    raise doubt
            except ValueError as error:
                if not steps:
                    raise
                return f"the next test could not be run: {error}"
            return "no other column adds anything"

        for stopped in run_tasks(advance, range(min(most, count)), "columns", threaded=False):
            if stopped:
                return steps, stopped
        return steps, "max_columns was reached" if most < count else "no column is left"

    def backward(self, chosen: list[int], alpha: float) -> list[int]:
        """Drop the columns that later ones have made redundant, such as a noisy copy of one."""
        for column in chosen[:-1]:
            others = [other for other in chosen if other != column]
            try:
                chosen = others if self._test(column, others).pvalue > alpha else chosen
            except ValueError:  # Too many columns for the rows: nothing speaks against this one.
                break
        return chosen

    def _given(self, chosen: list[int]) -> Variable:
        if chosen:
            return self.candidates.columns(chosen)
        return replace(self.target, values=np.zeros_like(self.target.values))

    def _test(self, column: int, chosen: list[int]) -> TestResult:
        variables = [self.candidates.columns([column]), self.target, self._given(chosen)]
        with self.fits.active():
            return self.test.relate(variables, np.random.default_rng([self.seed, len(chosen)]))

    def _step(self, job: tuple[int, list[int], int, float]) -> _Step | AmbiguousOrderError | None:
        column, chosen, left, alpha = job
        try:
            result = self._test(column, chosen)
        except AmbiguousOrderError as error:
            return error
        if result.pvalue * left > alpha:
            return None
        variables = self.candidates.columns([column]), self.target, self._given(chosen)
        found = conditional_information(*(locate(variable, True) for variable in variables))
        return _Step(column, found.value, result.pvalue, result.pvalue * left, result.design)
