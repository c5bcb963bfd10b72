"""Which of a table's columns are related?"""

import copy
import itertools
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from ..conditioning.cache import FitCache
from ..designs.choice import AmbiguousOrderError, choose_design
from ..designs.plans import Clusters, Design, Independent, Permute, Serial, Within, on_subsets
from ..estimators.information import ksg_information
from ..inference.conditional import Conditional
from ..inference.permutation_tests import Seed
from ..inference.procedure import Procedure
from ..inputs.frames import read
from ..inputs.points import Points, locate
from ..inputs.table import read_or_explain, split_off, with_gaps
from ..inputs.time import Clock
from ..inputs.variables import Origin, Variable
from ..parallel.threads import spans
from ..reduction.conditional import conditional_information
from ..reduction.information import quick_information
from ..reduction.scale import as_correlation
from ..results.base import Table
from ..results.left_out import MISSING_VALUE, in_words, tally
from ..results.significance import TestResult
from ..statistics.contract import capabilities
from ..statistics.lookup import StatisticLike, find_statistic
from ..statistics.multiscale.statistic import MOST_ROWS
from ..temporal.order import Order, Ordering, order_of_pair
from .multiple_tests import (
    EXTRAPOLATED,
    FULL_STAGE,
    MultipleTests,
    Test,
    Trial,
    Workers,
    ambiguity,
    joined,
    seeded,
)
from .shared_null import Ranked, SharedPair, shared_trials

MOST_PAIRS = 2_000_000
_FEWEST_ROWS = 3
_FEWEST_SHARING = 3
# With fewer rows a pair's arrangements can be enumerated.
_FEWEST_SHARED_ROWS = 10
_BRIEF_PAIRS = 500
_PAIRS_PER_JOB = 100


class ScreenTable(Table):
    """The result of `screen`: a DataFrame whose `.plot()` is a heat map.

    It has a row for each pair, strongest first, and the columns below.

    Attributes
    ----------
    x, y : Series
        The names of the pair's columns.
    n : Series
        The number of rows that were used.
    mutual_information : Series
        The estimate in nats, which noise can make negative.
    association : Series
        The size from 0 to 1, as `association` measures it. Without `given` it uses only the
        correlation and the neighbours, so a faint curve can read 0.
    pvalue, adjusted_pvalue, reject : Series
        The p-value before and after the correction, and the verdict at alpha.
    statistic : Series
        The test's statistic. It is NaN for a pair that was not tested, and such a pair does not
        count in the correction.
    approximate : Series
        Whether the p-value is extrapolated, or rests on a regression, on unequal clusters or on
        time series.
    note : Series
        Why it is approximate, such as "tested as time series"; which rows were left out; or why
        the pair was not tested.
    ambiguous : Series
        Whether a single test of the pair would raise `AmbiguousOrderError`. `pvalue` is then that
        for time series, and `note` has the one for independent rows.

    Examples
    --------
    >>> import nntests as nt
    >>> table = nt.screen({"a": [1, 2, 3, 4], "b": [7, 7, 7, 7]}, rng=0)
    >>> table[["x", "y", "pvalue", "note"]]
       x  y  pvalue                     note
    0  a  b     1.0  column 'b' is constant.
    """

    drawn_columns: ClassVar[set[str]] = {"x", "y", "mutual_information", "reject"}


class _Column(NamedTuple):
    name: Hashable
    data: Variable | str  # Or why it cannot be tested.


def screen(
    frame: Any,
    *,
    target: Any = None,
    given: Any = None,
    learner: Any = None,
    statistic: StatisticLike = "auto",
    correction: str | None = "fdr_bh",
    alpha: float = 0.05,
    extrapolate: bool = False,
    permute: Design | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> ScreenTable:
    """Test all pairs of a table's columns for dependence, or each column against a target.

    Each pair uses the rows where it is complete, and gets as many permutations as the correction
    needs.

    Parameters
    ----------
    frame : table or array_like
        Any mix of numbers, text, categories and dates.
    target : name, list of names or array_like, optional
        What to test every other column against: columns of `frame`, or data for the same rows.
    given : name, list of names or array_like, optional
        Confounders, named or passed in the same ways.
    learner : scikit-learn regressor, optional
        Helps to adjust for `given`, as in `independence_test`.
    statistic : str, Statistic or callable, default "auto"
        As in `independence_test`. Only the default shares one null between pairs, so the others
        are much slower.
    correction : str or None, default "fdr_bh"
        A method of statsmodels' `multipletests`, such as "holm", or None.
    alpha : float, default 0.05
        The false discovery rate, or the family-wise error, to hold.
    extrapolate : bool, default False
        Whether to estimate how small a p-value is that no permutation reached, even if the
        correction does not need it.
    permute : Within, Clusters, Serial or Independent, optional
        How the rows are related. By default they are taken to be independent, unless their order
        shows them to be time series.
    rng : int, SeedSequence or Generator, optional
        A seed or generator. One seed gives one result, for any `n_jobs`.
    n_jobs : int, optional
        The number of workers; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    ScreenTable
        A DataFrame with a row for each pair, strongest first.

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> rng = np.random.default_rng(0)
    >>> a, b, noise = rng.normal(size=(3, 100))
    >>> table = nt.screen({"a": a, "b": b, "c": a**2 + 0.3 * noise}, rng=0)
    >>> table.loc[table.reject, ["x", "y", "n"]]
       x  y    n
    0  a  c  100
    """
    family, table = MultipleTests(correction, alpha), read("frame", frame)
    chosen = find_statistic(statistic, "independence")
    test = Conditional.checked(Procedure(chosen, None, FULL_STAGE, "omit"), given, learner)
    if not table.frame.columns.is_unique:
        repeated = table.frame.columns[table.frame.columns.duplicated()].tolist()[0]
        raise ValueError(f"frame has several columns named {repeated!r}; rename them.")
    origin = Origin(table.frame.index, table.labelled_rows, np.ones(len(table.frame), dtype=bool))
    condition, targets = None, None
    if target is not None:
        table, targets = split_off(table, "target", target)
    if given is not None and not (isinstance(given, list | tuple) and not given):
        table, confounders = split_off(table, "given", given)
        condition = with_gaps("given", confounders)
    clock = table.own_clock()
    condition = condition and replace(condition, clock=clock)
    pairs = _pairs(table.frame, targets, clock)
    brief = len(pairs) < _BRIEF_PAIRS  # Brief work runs on threads.
    workers = Workers(
        1 if brief and not capabilities(chosen).threads else n_jobs, progress, brief=brief
    )
    jobs = [(pairs[part], condition) for part in spans(len(pairs), _PAIRS_PER_JOB)]
    result = pd.DataFrame(
        [row for part in workers.run(_describe, jobs, "estimates") for row in part],
        columns=["n", "mutual_information", "association", "pvalue", "note"],
    )
    places = np.flatnonzero(result["note"] == "")
    design_for = on_subsets(permute, (origin,), "omit")
    testable, generator = [pairs[place] for place in places], np.random.default_rng(rng)
    designs: list[Permute] = [permute] * len(testable)
    doubts = [""] * len(testable)
    if not isinstance(permute, Design) and condition is None:
        procedure = replace(test.procedure, permute=permute)
        designs, doubts = _designs(testable, procedure, workers, copy.deepcopy(generator))
    tests = _Tests(testable, condition, designs, design_for, test)
    tested = tests.run_stages(family, workers, generator, extrapolate)
    if any(doubts):
        tested["note"] = [*map(joined, doubts, tested["note"])]
        tested["ambiguous"] = [*map(bool, doubts)]
    return _assembled(pairs, result, tested.set_axis(places), family, len(table.frame))


def _pairs(
    frame: pd.DataFrame, targets: pd.DataFrame | None, clock: Clock
) -> list[tuple[_Column, _Column]]:
    def of_table(name: Hashable, data: Variable | str) -> _Column:
        return _Column(name, data if isinstance(data, str) else replace(data, clock=clock))

    width = frame.shape[1]
    count = width * (width - 1) // 2 if targets is None else width * targets.shape[1]
    if not 1 <= count <= MOST_PAIRS or len(frame) > MOST_ROWS:
        raise ValueError(
            f"screen takes from 1 to {MOST_PAIRS:,} pairs of columns and at most {MOST_ROWS:,} "
            f"rows, not {count:,} pairs and {len(frame):,} rows."
        )
    columns = [of_table(name, read_or_explain(name, column)) for name, column in frame.items()]
    if targets is None:
        return list(itertools.combinations(columns, 2))
    wanted = [of_table(name, with_gaps(f"target {name!r}", data)) for name, data in targets.items()]
    return list(itertools.product(columns, wanted))


def _complete(*variables: Any) -> tuple[list[Variable], np.ndarray]:
    present = [variable for variable in variables if variable is not None]
    rows = np.flatnonzero(~np.any([np.isnan(v.values).any(axis=1) for v in present], axis=0))
    return [variable.rows(rows) for variable in present], rows


def _designs(
    pairs: list[tuple[_Column, _Column]],
    procedure: Procedure,
    workers: Workers,
    rng: np.random.Generator,
) -> tuple[list[Permute], list[str]]:
    """What a test of each pair would choose, and a note where it would find the order ambiguous.

    One look at each column settles nearly all pairs of independent rows.
    """
    columns = {id(data): data for pair in pairs for _, data in pair}
    orderings = {key: Ordering(_complete(data)[0][0]) for key, data in columns.items()}
    orders = [order_of_pair(orderings[id(x.data)], orderings[id(y.data)]) for x, y in pairs]
    places = [place for place, order in enumerate(orders) if order is not Order.RANDOM]
    jobs = [(procedure, pairs[p], orders[p], rng.integers(2**62)) for p in places]
    designs: list[Permute] = [Independent()] * len(pairs)
    doubts = [""] * len(pairs)
    for place, found in zip(places, workers.run(_design, jobs, "order of the rows"), strict=True):
        designs[place], doubts[place] = found
    return designs, doubts


def _design(job: tuple[Procedure, tuple[_Column, _Column], Order, int]) -> tuple[Design, str]:
    procedure, (x, y), order, seed = job

    def test(design: Design, rng: np.random.Generator) -> TestResult:
        first, second = _complete(x.data, y.data)[0]
        return replace(procedure, permute=design).relate(first, second, rng)

    try:
        return choose_design(
            procedure.permute, lambda: order, test, np.random.default_rng(seed)
        ).design, ""
    except AmbiguousOrderError as error:
        return Serial(), ambiguity(error)


def _describe(job: tuple[list[tuple[_Column, _Column]], Variable | None]) -> list[tuple]:
    return [_describe_pair(x, y, job[1]) for x, y in job[0]]


def _describe_pair(x: _Column, y: _Column, condition: Variable | None) -> tuple:
    """n, mutual information, association, any p-value that needs no test, and what bars a test."""
    for column in (x, y):
        if isinstance(column.data, str):
            return 0, np.nan, np.nan, np.nan, column.data
    variables, rows = _complete(x.data, y.data, condition)
    if len(rows) < _FEWEST_ROWS:
        return len(rows), np.nan, np.nan, np.nan, f"only {len(rows)} rows are complete."
    first, second, *rest = (locate(variable, True) for variable in variables)
    for column, points in ((x, first), (y, second)):
        if not points.dimension:
            return len(rows), 0.0, 0.0, 1.0, f"column {column.name!r} is constant."
    given = rest[0] if rest else Points.none(len(rows))
    estimate = ksg_information(first, second, given, None)
    if given.dimension:
        nats = conditional_information(first, second, given).value
    else:
        nats = quick_information(first, second, estimate)
    return len(rows), estimate, as_correlation(nats, first, second), np.nan, ""


def _relate(
    procedure: Procedure,
    test: Conditional,
    data: tuple[Any, ...],
    design_for: Any,
    fits: FitCache,
    rng: np.random.Generator,
) -> TestResult:
    variables, rows = _complete(*data)
    if isinstance(procedure.permute, Within | Clusters):
        procedure = replace(procedure, permute=design_for(rows))
    with fits.active():
        return replace(test, procedure=procedure).relate(variables, rng)


@dataclass(frozen=True)
class _Tests:
    pairs: list[tuple[_Column, _Column]]
    condition: Variable | None
    designs: list[Permute]
    design_for: Callable[[np.ndarray], Permute]
    test: Conditional

    def run_stages(
        self,
        family: MultipleTests,
        workers: Workers,
        rng: np.random.Generator,
        extrapolate: bool,
    ) -> pd.DataFrame:
        seed, *seeds = rng.integers(2**62, size=len(self.pairs) + 1).tolist()
        shares = self.condition is None and capabilities(self.test.procedure.statistic).shared_null
        shared = self._sharing(rng) if shares else {}
        fits = FitCache()

        def alone(place: int, test: Conditional = self.test) -> Test:
            x, y = self.pairs[place]
            data = x.data, y.data, self.condition
            procedure = replace(test.procedure, permute=self.designs[place])
            rest = self.design_for, fits
            return seeded(_relate, procedure, seeds[place], test, data, *rest)

        def stage(chosen: np.ndarray, resamples: int) -> list[Trial]:
            together = [shared[place] for place in chosen if place in shared]
            apart = [alone(place) for place in chosen if place not in shared]
            first = iter(
                shared_trials(self.test.procedure.statistic, together, resamples, seed, workers)
            )
            second = iter(workers.trials(apart, resamples))
            return [next(first if place in shared else second) for place in chosen]

        table = family.run_stages(
            stage, np.array([p not in shared for p in range(len(self.pairs))])
        )
        wanted = extrapolate | (family.adjusted(table["pvalue"].to_numpy()) > family.alpha)
        places = np.flatnonzero(table["at_floor"] & wanted).tolist()
        finer = [alone(place, replace(self.test, extrapolate=True)) for place in places]
        for place, trial in zip(places, workers.trials(finer, FULL_STAGE), strict=True):
            if not trial.exact and trial.pvalue < table.at[place, "pvalue"]:
                note = joined(EXTRAPOLATED, table.at[place, "note"])
                table.loc[place, ["pvalue", "approximate", "note"]] = trial.pvalue, True, note
        return table

    def _sharing(self, rng: np.random.Generator) -> dict[int, SharedPair]:
        free = {p: pair for p, pair in enumerate(self.pairs) if self.designs[p] == Independent()}
        columns: dict[int, Any] = {id(data): data for pair in self.pairs for _, data in pair}
        ranked = {key: Ranked.of(data, rng) for key, data in columns.items() if free}
        pairs = {
            place: SharedPair.of(ranked[id(x.data)], ranked[id(y.data)])
            for place, (x, y) in free.items()
        }
        counts = Counter(pair.shapes for pair in pairs.values())
        return {
            place: pair
            for place, pair in pairs.items()
            if counts[pair.shapes] >= _FEWEST_SHARING and pair.shapes[0].rows >= _FEWEST_SHARED_ROWS
        }


def _assembled(
    pairs: list[tuple[_Column, _Column]],
    result: pd.DataFrame,
    tested: pd.DataFrame,
    family: MultipleTests,
    rows: int,
) -> ScreenTable:
    adjusted = pd.Series(family.adjusted(tested["pvalue"].to_numpy()), tested.index)
    adjusted = adjusted.reindex(result.index).fillna(result["pvalue"])
    gaps = [in_words(tally({MISSING_VALUE: rows - n})) for n in result["n"][tested.index].tolist()]
    ran = tested["statistic"].notna()
    tested = tested.assign(note=tested["note"].mask(ran, [*map(joined, tested["note"], gaps)]))
    tested, was_tested = tested.reindex(result.index), result["note"] == ""
    note = tested["note"].where(was_tested, result["note"])
    table = ScreenTable(
        {
            "x": [x.name for x, _ in pairs],
            "y": [y.name for _, y in pairs],
            "n": tested["n"].where(tested["n"] > 0, result["n"]).astype(int),
            "mutual_information": result["mutual_information"],
            "pvalue": tested["pvalue"].fillna(result["pvalue"]),
            "adjusted_pvalue": adjusted,
            "reject": adjusted <= family.alpha,
            "statistic": tested["statistic"],
            "approximate": tested["approximate"].eq(True),
            "note": note,
            "association": result["association"],
            "ambiguous": tested["ambiguous"].eq(True),
        }
    )
    return table.sort_values(
        ["pvalue", "mutual_information"], ascending=[True, False], ignore_index=True
    )
