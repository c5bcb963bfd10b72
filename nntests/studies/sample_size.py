"""The number of rows at which a test reaches a wanted power."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..display import Shown, fields_table
from ..inference.permutation_tests import Seed
from ..inputs.checks import check_shares
from ..resampling.result import ConfidenceInterval
from .power import find_scenario
from .power import power as measure_power

_RESOLUTION = 1.04


@dataclass(frozen=True, eq=False)
class SampleSize(Shown):
    """The smallest `n` found to be enough, its measured `power`, and that power's interval.

    `curve` has a row for every n that was tried.
    """

    n: int
    power: float
    low: float
    high: float
    curve: pd.DataFrame = field(repr=False)

    @property
    def confidence_interval(self) -> ConfidenceInterval:
        """`low` and `high`, as other results give them."""
        return ConfidenceInterval(self.low, self.high)

    def __index__(self) -> int:
        return self.n

    def _tables(self) -> list[pd.DataFrame]:
        return [fields_table(self, "n", "power", "low", "high")]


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
    """Find by simulation the n at which `test` has the wanted `power`, to within 4%.

    n counts the rows of x. The search doubles or halves the scenario's own n, then bisects.
    `test`, `scenario` and the `options` (effect, dimension, runs, alpha, n_resamples, n_jobs,
    progress) are those of `power`, with one value each.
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
