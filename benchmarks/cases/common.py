"""What all benchmarks share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import nntests as nt

ALPHA = 0.05


class Settings(NamedTuple):
    runs: int
    seed: int
    only: list[str]

    def chosen(self, names):
        return [name for name in names if not self.only or name in self.only]

    def rng(self, case, run=0):
        return np.random.default_rng([self.seed, run, *case.encode()])


class Benchmark(NamedTuple):
    about: str
    measure: Callable[[Settings], pd.DataFrame]
    runs: int


def outcome(test, *data, **options):
    """Whether a test rejects, raises because the order is ambiguous, and chooses `Serial`."""
    try:
        result = test(*data, n_jobs=1, **options)
    except ValueError as error:
        if not isinstance(error, getattr(nt, "AmbiguousOrderError", ())):
            raise
        return {"rejected": False, "raised": True, "serial": False}
    return {
        "rejected": result.pvalue <= ALPHA,
        "raised": False,
        "serial": result.design == "Serial",
    }


def rows_of(work, cases):
    """One table of the rows that `work` gives for each case."""
    parts = Parallel()(delayed(work)(case) for case in cases)
    return pd.DataFrame([row for part in parts for row in part])
