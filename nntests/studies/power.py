"""How often tests reject, and how many rows they need."""

import copy
import inspect
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from statsmodels.stats.proportion import proportion_confint

from ..designs.plans import Presumed, Serial
from ..inference.permutation_tests import Seed, independence_test, two_sample_test
from ..inputs.checks import by_name, check_counts, check_name, check_shares, name_of, several
from ..inputs.errors import OptionError
from ..parallel.jobs import run_jobs
from ..parallel.threads import spans
from ..resampling.engine import check_resamples
from ..results.base import Table, warn_caller
from ..results.notes import Note, count_of
from ..statistics import lookup
from ..statistics.alternatives import Alternative, check_alternative, takes_alternative
from .catalogue import scenarios
from .scenario import Scenario

_RUNS_PER_JOB = 10
_RESAMPLES = 999


class PowerTable(Table):
    """The result of `power`: a DataFrame whose `.plot()` draws curves with their bands.

    It has a row for each scenario, setting and test, and the columns below.

    Attributes
    ----------
    scenario, test : Series
        Their names.
    n, dimension, effect : Series
        The scenario's settings.
    runs : Series
        The number of data sets.
    power : Series
        The share of them on which the test rejected.
    low, high : Series
        The ends of that share's Wilson interval.

    Examples
    --------
    >>> import nntests as nt
    >>> table = nt.power("energy", "shift", effect=3, runs=10, n_resamples=99, rng=0, n_jobs=1)
    >>> table[["test", "runs", "power", "low", "high"]].round(2)
         test  runs  power   low  high
    0  energy    10    1.0  0.72   1.0
    """

    drawn_columns: ClassVar[set[str]] = {
        "scenario", "n", "dimension", "effect", "test", "power", "low", "high",
    }  # fmt: skip


def power(
    tests: Any,
    scenario: Any,
    *,
    n: Any = None,
    dimension: Any = None,
    effect: Any = None,
    null: bool = False,
    runs: int = 500,
    alpha: float = 0.05,
    n_resamples: int | None = None,
    returns: Literal["pvalue", "statistic"] | None = None,
    alternative: Alternative = None,
    confidence_level: float = 0.95,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> PowerTable:
    """Estimate how often each test rejects, giving all tests the same data sets.

    Parameters
    ----------
    tests : str, Statistic, callable, list or dict
        One test, a list, or a dict by name. A test is a statistic, its name, or a function of x
        and y that returns a result with `.pvalue`, as SciPy's tests and ours do. A function with
        an `rng` parameter gets a generator.
    scenario : str, Scenario, callable or list
        One or a list of: a name from `scenarios()`, a `Scenario`, a `pilot`, or a function
        `generate(n, rng)` that returns x and y.
    n : int or sequence of int, optional
        The numbers of rows; by default the scenario's own.
    dimension : int or sequence of int, optional
        Likewise for columns.
    effect : float or sequence of float, optional
        Likewise for the effect's size. All combinations of the three are run.
    null : bool, default False
        Whether to draw from the scenario's null, so that "power" is the test's real level.
    runs : int, default 500
        The number of data sets for each combination.
    alpha : float, default 0.05
        A test rejects if its p-value is at most this.
    n_resamples : int, optional
        Random arrangements to try. Statistics get 999 by default. A function that is a test of its
        own gets this if it has a parameter of this name; if no test can use it, there is a warning.
    returns : {"pvalue", "statistic"}, optional
        What the functions among `tests` give. It is needed if they return bare numbers: a "pvalue"
        is used as it is, and a "statistic" goes into a permutation test.
    alternative : {"two-sided", "greater", "less"}, optional
        As in `two_sample_test`. A function that is a test of its own must have a parameter of this
        name.
    confidence_level : float, default 0.95
        That of the Wilson interval from `low` to `high`.
    rng : int, SeedSequence or Generator, optional
        A seed or generator. One seed gives one result, for any `n_jobs`.
    n_jobs : int, optional
        The number of worker processes; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    PowerTable
        A DataFrame with a row for each scenario, setting and test.

    Examples
    --------
    >>> import nntests as nt
    >>> few = {"runs": 10, "n_resamples": 99, "rng": 0, "n_jobs": 1}
    >>> nt.power(["auto", "hsic"], "circle", n=400, **few)[["test", "n", "power"]]
       test    n  power
    0  auto  400    1.0
    1  hsic  400    1.0
    """
    check_shares(alpha=alpha, confidence_level=confidence_level)
    if n_resamples is not None:
        check_resamples(n_resamples)
    check_counts(runs=runs)
    check_alternative(alternative)
    if returns not in (None, "pvalue", "statistic"):
        raise ValueError(f'returns must be None, "pvalue" or "statistic", not {returns!r}.')
    runner = _Runner(n_resamples, alpha, returns, alternative)
    named = by_name(tests, "tests")
    runner.check_options_are_used(list(named.values()))
    grid = list(
        itertools.product(
            several(n, "n"), several(dimension, "dimension"), several(effect, "effect")
        )
    )
    cells = [
        find_scenario(source).at(n=size, dimension=columns, effect=strength)
        for source in several(scenario, "scenario")
        for size, columns, strength in grid
    ]
    seed = int(np.random.default_rng(rng).integers(2**62))
    jobs = [
        _Runs(
            cell,
            {name: runner.runnable(test, cell) for name, test in named.items()},
            returns == "pvalue",
            null,
            seed,
            place,
            part,
        )
        for place, cell in enumerate(cells)
        for part in spans(runs, _RUNS_PER_JOB)
    ]
    pvalues = np.concatenate(run_jobs(_Runs.pvalues, jobs, "data sets", n_jobs, progress))
    rejections = (pvalues <= alpha).reshape(len(cells), runs, -1).sum(axis=1).ravel()
    table = PowerTable(
        [(c.name, c.n, c.dimension, c.effect, name, runs) for c in cells for name in named],
        columns=["scenario", "n", "dimension", "effect", "test", "runs"],
    )
    low, high = proportion_confint(rejections, runs, 1 - confidence_level, method="wilson")
    table = table.assign(power=rejections / runs, low=low, high=high)
    table.attrs["n"] = sorted({cell.n for cell in cells})
    return table.summarised(*_findings(table, null, alpha, confidence_level))


def _findings(table: PowerTable, null: bool, alpha: float, confidence_level: float) -> list[Note]:
    meaning = Note(
        "The power is the share of {runs} in which a test rejected at the {level:g}% level, with "
        "a {confidence:g}% interval from low to high."
    )
    runs = count_of(table["runs"].iloc[0], "simulated data set")
    notes = [meaning(runs=runs, level=100 * alpha, confidence=100 * confidence_level)]
    if null:
        notes.append(Note("The data has no effect, so every rejection is a false alarm."))
    means = table.groupby("test", sort=False)["power"].mean()
    settings = len(table) // len(means)
    if settings == 1:
        where = f"On {table['scenario'].iloc[0]} with {count_of(table['n'].iloc[0], 'row')},"
    else:
        where = f"On average over {settings:,} settings,"
    powers = [f"{share:.2f} for {test}" for test, share in means.items()]
    found = Note("{where} the {share} is {powers}.")
    return [
        found(where=where, share="rate of false alarms" if null else "power", powers=powers),
        *notes,
    ]


def find_scenario(source: Any) -> Scenario:
    if isinstance(source, Scenario):
        return source
    if callable(source):
        return Scenario(source, name=name_of(source))
    known = scenarios()
    if not isinstance(source, str):
        raise TypeError(
            f"scenario must be a name, a Scenario or a function, not {type(source).__name__}; "
            "for pilot data, pass nntests.pilot(x, y, kind)."
        )
    check_name("scenario", source, known)
    return known[source]


@dataclass(frozen=True)
class _Runner:
    """Turns whatever was passed as a test into a function of x and y that runs it."""

    n_resamples: int | None
    alpha: float
    returns: str | None
    alternative: Alternative

    def check_options_are_used(self, tests: list[Any]) -> None:
        if self.returns and not any(map(lookup.is_function, tests)):
            raise ValueError(
                f"returns={self.returns!r} says what the functions among the tests give, but none "
                "of the tests is a function; leave it out."
            )
        unused = all(self._is_own_test(test) and not _takes_resamples(test) for test in tests)
        if self.n_resamples is not None and unused:
            warn_caller(
                f"n_resamples={self.n_resamples} has no effect, because every test is a function "
                "without a parameter of that name; leave it out."
            )

    def _is_own_test(self, test: Any) -> bool:
        return self.returns != "statistic" and lookup.is_function(test)

    def runnable(self, test: Any, scenario: Scenario) -> Callable[..., Any]:
        if self._is_own_test(test):
            own = self._with_alternative(test)
            if self.n_resamples is not None and _takes_resamples(test):
                return partial(own, n_resamples=self.n_resamples)
            return own
        resamples = self.n_resamples or _RESAMPLES
        if self.alpha < 1 / (resamples + 1):
            raise OptionError(
                "With {n_resamples}={count} no p-value can reach alpha={alpha}; raise "
                "{n_resamples}.",
                count=resamples,
                alpha=self.alpha,
            )
        kind = scenario.kind or lookup.kind_of(test)
        statistic = lookup.find_statistic(test, kind, self.alternative)
        run = two_sample_test if kind == "two-sample" else independence_test
        # A run whose order is ambiguous has found nothing.
        design: Any = Presumed(Serial())
        return partial(run, statistic=statistic, n_resamples=resamples, permute=design)

    def _with_alternative(self, test: Callable[..., Any]) -> Callable[..., Any]:
        if self.alternative is None:
            return test
        if takes_alternative(test):
            return partial(test, alternative=self.alternative)
        if self.alternative == "two-sided":
            return test
        raise ValueError(
            f"alternative={self.alternative!r} cannot be passed to {name_of(test)!r}, which has no "
            'such parameter; give it one, or pass returns="statistic" to run it as a statistic.'
        )


def _takes_resamples(test: Callable[..., Any]) -> bool:
    return "n_resamples" in inspect.signature(test).parameters


@dataclass(frozen=True)
class _Runs:
    scenario: Scenario
    tests: dict[str, Callable[..., Any]]
    bare_pvalues: bool
    null: bool
    seed: int
    cell: int
    runs: slice

    def pvalues(self) -> np.ndarray:
        """(run, test). Neither the data nor a test's seed depends on the other tests."""
        rows = []
        for run in range(self.runs.start, self.runs.stop):
            data_seed, test_seed = np.random.SeedSequence([self.seed, self.cell, run]).spawn(2)
            data = self.scenario.sample(data_seed, null=self.null)
            rows.append([self._pvalue(name, copy.deepcopy(data), test_seed) for name in self.tests])
        return np.array(rows)

    def _pvalue(self, name: str, data: tuple[Any, Any], seed: np.random.SeedSequence) -> float:
        test, where = self.tests[name], f"scenario {self.scenario.name!r} at n={self.scenario.n}"
        seeded = "rng" in inspect.signature(test).parameters
        try:
            result = test(*data, rng=np.random.default_rng(seed)) if seeded else test(*data)
        except Exception as error:
            shapes = " and ".join(str(getattr(part, "shape", "?")) for part in data)
            error.add_note(f"This happened in the test {name!r}, on {where}, with shapes {shapes}.")
            raise
        if not (self.bare_pvalues or hasattr(result, "pvalue")):
            raise ValueError(
                f"The function {name!r} gave {result!r}, which could be a statistic or a p-value. "
                'Pass returns="statistic" to run it in a permutation test, or returns="pvalue".'
            )
        pvalue = np.squeeze(getattr(result, "pvalue", result))
        if pvalue.ndim or pvalue.dtype.kind not in "iuf" or not 0 <= pvalue <= 1:
            raise ValueError(
                f"The test {name!r} gave {result!r} on {where}; it must give one p-value."
            )
        return float(pvalue)
