"""How different are two samples, on a scale from 0 to 1?"""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import special

from ..designs.plans import Design, Plan, Serial
from ..designs.units import independent_units
from ..inputs.checks import check_shares
from ..inputs.variables import NanPolicy, Variable, pooled
from ..parallel.threads import running
from ..reduction.total_variation import Gap, largest_gap
from ..results.base import Result
from ..results.left_out import LeftOut, left_out_notes
from ..results.notes import Note, Notes, count_of, in_sentences
from ..results.phrases import UNDEFINED, interval_of, title_of
from ..results.significance import ConfidenceInterval
from ..statistics.multiscale.statistic import Multiscale
from ..temporal.order import columns_with_memory
from .missing import propagates
from .permutation_tests import Seed
from .procedure import Procedure
from .scores import column_scores, merged_score, product_scores
from .series import layout_of


@dataclass(frozen=True, eq=False, repr=False)
class Separation(Result):
    """The size of a difference between two samples.

    Attributes
    ----------
    value : float
        The share of rows that would have to change for the samples to have one distribution. It
        is 0 if no difference is clear, and 1 if the samples have nothing in common.
    confidence_interval : ConfidenceInterval
        Its ends `low` and `high`. The lower end holds for any kind of difference. The upper end
        holds only for kinds that the classifier can learn; no method can bound the others.
    n : int
        The rows that were used, over both samples.
    left_out : dict
        How many other rows there were, by the reason for which they were not used.
    design : str
        How the rows were taken to be related, as in `TestResult`.
    notes : tuple
        What the order of the rows showed. `reason` has them as one text.
    confidence_level : float
        Of the interval.
    compared : str
        What the printed form calls the columns. It is empty if they have no names.

    Examples
    --------
    >>> import numpy as np, nntests as nt
    >>> x, y = np.random.default_rng(0).normal(size=(2, 2000))
    >>> result = nt.separation(x, y + 1, rng=0)
    >>> low, high = result.confidence_interval
    >>> low < 0.383 < high
    True
    """

    value: float
    confidence_interval: ConfidenceInterval
    n: int
    left_out: LeftOut = field(default_factory=dict)
    design: str = "Independent"
    notes: Notes = ()
    confidence_level: float = 0.95
    compared: str = ""

    _derived: ClassVar[tuple[str, ...]] = ("reason",)

    @property
    def reason(self) -> str:
        """The `notes` as one text, which is empty if there are none."""
        return in_sentences(self.notes)

    def __float__(self) -> float:
        return self.value

    def _sentences(self) -> list[str | Note]:
        if np.isnan(self.value):
            return [UNDEFINED]
        columns = f" in {self.compared}" if self.compared else ""
        interval = interval_of(self.confidence_interval, self.confidence_level, ".3f")
        sentences: list[str | Note] = [
            f"The separation of the samples{columns} is {self.value:.3f} ({interval}), in "
            f"{count_of(self.n, 'row')}. It is the share of rows that would have to change for "
            "them to match."
        ]
        if not self.value:
            sentences.append("No difference is clear.")
        return [*sentences, *self.notes, *left_out_notes(self.left_out)]

    @classmethod
    def undefined(cls) -> Self:
        return cls(np.nan, ConfidenceInterval(np.nan, np.nan), 0)


@propagates(Separation.undefined)
def separation(
    x: Any,
    y: Any,
    *,
    confidence_level: float = 0.95,
    permute: Design | None = None,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Separation:
    """Measure how different two samples are from 0 to 1, with a confidence interval.

    The value is the total variation distance between their distributions: the share of rows that
    would have to change. A classifier finds the region where y has more than its share, and the
    value is the gap between the samples' shares there, on rows that it did not learn from.

    Parameters
    ----------
    x, y : array_like or table
        The samples, with the same columns. Tables' columns are matched by name.
    confidence_level : float, default 0.95
        Of the interval. Each end is wrong in at most half of the remaining runs.
    permute : Within, Clusters, Serial or Independent, optional
        Which rows belong together, as in `two_sample_test`. The interval allows for that.
    rng : int, SeedSequence or Generator, optional
        A seed or generator, for dealing the rows. One seed gives one result, for any `n_jobs`.
    nan_policy : {"raise", "omit", "propagate", "include"}, default "raise"
        Whether missing values raise an error, drop their rows, give NaN, or count as a value.
    n_jobs : int, optional
        The number of threads; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    Separation
        The `value` and its `confidence_interval`.

    Examples
    --------
    A fifth of y has moved far away.

    >>> import numpy as np, nntests as nt
    >>> x, y = np.random.default_rng(0).normal(size=(2, 1000, 3))
    >>> nt.separation(x, y, rng=0).value
    0.0
    >>> y[:200] += 10
    >>> round(nt.separation(x, y, rng=0).value, 1)
    0.2
    """
    check_shares(confidence_level=confidence_level)
    generator = np.random.default_rng(rng)
    procedure = Procedure(Multiscale(), permute, 999, nan_policy)
    with running(n_jobs, progress):
        variable, sizes = pooled(nan_policy, x=x, y=y)
        plan = procedure.planned_samples(variable, sizes, generator)[1]
        size = measure(variable, sizes, plan, generator, confidence_level)
    return replace(size, compared=title_of(variable.names, ""))


def gap_between(
    variable: Variable, sizes: tuple[int, ...], plan: Plan, rng: np.random.Generator
) -> Gap:
    rows, units = independent_units(plan, sizes, variable.own_clock())
    if plan.design == Serial():
        return _gap_of_series(variable, sizes, units, rng)
    return largest_gap(variable.rows(rows), rows >= sizes[0], units, rng)


def _gap_of_series(
    variable: Variable, sizes: tuple[int, ...], units: np.ndarray, rng: np.random.Generator
) -> Gap:
    """A gap in columns with memory is only as clear as the test for series finds it.

    A slow column can fill the region by chance, so the columns without memory and the one with the
    most evidence are also tried alone. The gap with the highest lower end stands.
    """
    layout, in_y = layout_of(variable, sizes), np.arange(len(variable)) >= sizes[0]
    slow, width = columns_with_memory(variable, layout.stretches), len(variable.names)

    def gap(places: list[int], tables: list[pd.DataFrame], tries: int = 1) -> Gap:
        # Each table's clearest component has a design effect, and the largest of those counts.
        best = pd.concat([table.nlargest(1, "score") for table in tables])
        effect = np.max(best["value"].to_numpy() / _z(best["score"].to_numpy()) ** 2, initial=1)
        z = _z(merged_score(pd.concat(tables)) - np.log(tries))
        found = largest_gap(variable.columns(places), in_y, units, rng)
        return found.of_series(np.divide(sizes, effect), z)

    tables = {place: column_scores(variable, layout, [place]) for place in slow}
    if width == 1:
        return gap(slow, [tables[0]])
    clearest = max(slow, key=lambda place: merged_score(tables[place]))
    gaps = [
        gap(list(range(width)), [*tables.values(), product_scores(variable, layout, slow)]),
        gap([clearest], [tables[clearest]], len(slow)),
    ]
    if quick := [place for place in range(width) if place not in slow]:
        gaps.append(largest_gap(variable.columns(quick), in_y, np.arange(len(in_y)), rng))
    return max(gaps, key=lambda each: (each.interval(0.95)[0], each.is_clear))


def _z(score: Any) -> Any:
    """The two-sided z-score whose p-value has minus this log."""
    return -special.ndtri_exp(-np.maximum(score, 0.01) - np.log(2))


def measure(
    variable: Variable,
    sizes: tuple[int, ...],
    plan: Plan,
    rng: np.random.Generator,
    confidence_level: float,
    known_to_differ: bool = False,
) -> Separation:
    """If a test has already shown a difference, its size is given however unclear it is."""
    gap = gap_between(variable, sizes, plan, rng)
    low, high = gap.interval(confidence_level)
    value = gap.size if known_to_differ or gap.is_clear else 0.0
    ends = ConfidenceInterval(min(low, value), high)
    return Separation(
        value, ends, len(plan.rows), plan.left_out, plan.design_name, plan.notes, confidence_level
    )


def unseen(sizes: tuple[int, ...], confidence_level: float) -> Separation:
    """For independent rows in which a test has found no sign of a difference."""
    ends = Gap(np.full(2, 0.5), np.array(sizes), sum(sizes) - 2).interval(confidence_level)
    return Separation(0.0, ConfidenceInterval(*ends), sum(sizes), confidence_level=confidence_level)
