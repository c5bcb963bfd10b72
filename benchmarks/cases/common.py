"""What all benchmarks share."""

import importlib.util
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import nntests as nt

ALPHA = 0.05
RESULTS = Path(__file__).parents[1] / "results"
DATA = Path(__file__).parents[3] / "shared" / "data"
_QUICK_CASES = 2


class Settings(NamedTuple):
    runs: int
    seed: int
    only: list[str]
    quick: bool = False

    def chosen(self, names):
        """The cases that were asked for. A quick run takes only the first few."""
        names = [name for name in names if not self.only or name in self.only]
        return names[:_QUICK_CASES] if self.quick else names

    def rng(self, case, run=0):
        return np.random.default_rng([self.seed, run, *case.encode()])


class Benchmark(NamedTuple):
    """`needs` are modules to import and paths of data. `figures` sums up rows of the table."""

    about: str
    measure: Callable[[Settings], pd.DataFrame]
    runs: int
    needs: tuple[str | Path, ...] = ()
    timed: bool = False
    figures: Callable[[pd.DataFrame], dict] | None = None

    def missing(self):
        return [Path(need).name for need in self.needs if not is_present(need)]


def is_present(need):
    return need.exists() if isinstance(need, Path) else bool(importlib.util.find_spec(need))


def saved(name):
    """A benchmark's table, and the facts about its run."""
    path = RESULTS / f"{name}.csv"
    heading = re.findall(r"^# (.*)$", path.read_text(encoding="utf-8"), re.MULTILINE)
    table = pd.read_csv(path, skiprows=len(heading), keep_default_na=False, na_values=[""])
    return table, dict(line.split(": ", 1) for line in heading[1:])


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
