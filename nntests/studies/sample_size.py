"""The number of rows at which a test reaches a wanted power."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..inference.permutation_tests import Seed
from ..inputs.checks import check_shares
from ..results.base import Result
from ..results.notes import Note, count_of
from ..results.significance import ConfidenceInterval
from .power import find_scenario
from .power import power as measure_power

_RESOLUTION = 1.04


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize(Result):
    """The result of `sample_size`. It can stand wherever an integer index can.

    Attributes
    ----------
    n : int
        The smallest number of rows that was found to be enough.
    power : float
        The power that was measured at `n`.
    low, high : float
        The ends of that power's interval. `confidence_interval` has them as a pair.
    curve : PowerTable
        A row for every n that was tried.

    Examples
    --------
    >>> from scipy import stats
    >>> import nntests as nt
    >>> def shifted(n, rng):
    ...     return rng.normal(0, 1, n), rng.normal(2, 1, n)
    >>> size = nt.sample_size(stats.ttest_ind, shifted, max_n=10, runs=20, rng=0, n_jobs=1)
    >>> size.power >= 0.8, size.confidence_interval == (size.low, size.high)
    (True, True)
    """

    n: int
    power: float
    low: float
    high: float
    curve: pd.DataFrame

    @property
    def confidence_interval(self) -> ConfidenceInterval:
        """`low` and `high`, as other results give them."""
        return ConfidenceInterval(self.low, self.high)

    def __index__(self) -> int:
        return self.n

    def _tables(self) -> list[pd.DataFrame]:
        return [self.curve]

    def _sentences(self) -> list[str | Note]:
        found = self.curve[self.curve["n"] == self.n].iloc[0]
        sentences: list[str | Note] = [
            f"With {count_of(self.n, 'row')} in x, the test {found['test']!r} finds the effect of "
            f"the scenario {found['scenario']!r} with a power of {self.power:.2f} (interval "
            f"{self.low:.2f} to {self.high:.2f}).",
            f"The power is the share of {count_of(found['runs'], 'simulated data set')} in which "
            "it rejected, so the number of rows is approximate.",
        ]
        if self.n == self.curve["n"].min():
            sentences.append("No smaller number was tried, because of min_n.")
        return sentences


def sample_size(
    test: Any,
    scenario: Any,
    *,
    power: float = 0.8,
    min_n: int = 5,
    max_n: int = 5000,
    rng: Seed = None,
    **options: Any,
) -> SampleSize:
    """Find by simulation the number of rows at which a test has the wanted power, to within 4%.

    The number counts the rows of x. The search doubles or halves the scenario's own n, and then
    bisects.

    Parameters
    ----------
    test : str, Statistic or callable
        One test, as in `power`.
    scenario : str, Scenario or callable
        One scenario, as in `power`.
    power : float, default 0.8
        The power to reach.
    min_n : int, default 5
        The smallest n to try.
    max_n : int, default 5000
        The largest n to try. If that is not enough, a ValueError is raised.
    rng : int, SeedSequence or Generator, optional
        A seed or generator. One seed gives one result, for any `n_jobs`.
    **options
        Those of `power`, with one value each: `effect`, `dimension`, `runs`, `alpha`,
        `n_resamples`, `returns`, `alternative`, `confidence_level`, `n_jobs` and `progress`.

    Returns
    -------
    SampleSize
        The `n`, its measured `power`, and the `curve` of all that were tried.

    Examples
    --------
    A t-test needs 17 rows a sample for this shift. More runs would come closer to that.

    >>> from scipy import stats
    >>> import nntests as nt
    >>> def shifted(n, rng):
    ...     return rng.normal(0, 1, n), rng.normal(1, 1, n)
    >>> nt.sample_size(stats.ttest_ind, shifted, runs=50, rng=0, n_jobs=1).n
    16
    """
    check_shares(power=power)
    if not 2 <= min_n <= max_n:
        raise ValueError(f"min_n={min_n} must be at least 2 and at most max_n={max_n}.")
    source, seed = find_scenario(scenario), int(np.random.default_rng(rng).integers(2**62))
    tried = {}
    too_few, enough = None, None
    n = min(max(source.n, min_n), max_n)
    while n not in tried:
        tried[n] = table = measure_power(test, source, n=n, rng=seed, **options)
        if len(table) > 1:
            raise ValueError("sample_size takes one test, one effect and one dimension.")
        too_few, enough = (too_few, n) if table["power"].item() >= power else (n, enough)
        if enough is None:
            n = min(2 * n, max_n)
        elif too_few is None:
            n = max(n // 2, min_n)
        elif enough > _RESOLUTION * too_few:
            n = round(np.sqrt(too_few * enough))
    if enough is None:
        raise ValueError(
            f"The power is only {tried[max_n]['power'].item():.2f} at max_n={max_n}; raise max_n, "
            "or check that the scenario has an effect."
        )
    found = tried[enough].iloc[0]
    curve = pd.concat(tried.values()).sort_values("n", ignore_index=True)
    return SampleSize(enough, float(found.power), float(found.low), float(found.high), curve)
