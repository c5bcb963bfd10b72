"""How the time and memory of every public function grow, from a usual size to ten times that."""

import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd
from threadpoolctl import threadpool_limits

from ..common import Benchmark
from .calls import CALLS, KINDS, check_complete, run, table, title
from .measuring import PEAK_RESET, cost

# Less memory than this is within what the allocator holds back.
LEAST_MEGABYTES = 5


def _costs(settings, name):
    """On numbers at both sizes, and at the larger on the kind of column that takes the longest."""
    usual = 90 if settings.quick else CALLS[name][0]

    def measured(kind, rows):
        data = table(kind, rows, settings)
        return cost(partial(run, name, kind, data, n_jobs=1, n_resamples=199), time.process_time)

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        measured("numbers", max(300, usual // 2))  # Loads the code.
        before, after = measured("numbers", usual), measured("numbers", 10 * usual)
        larger = {"numbers": after}
        for kind in [*KINDS][1:]:
            try:
                measured(kind, max(300, usual // 5))
                larger[kind] = measured(kind, 10 * usual)
            except (ValueError, TypeError):  # Some functions refuse the other kinds.
                continue
    slowest = max(larger, key=larger.get)
    return {
        "work": title(name),
        "rows": 10 * usual,
        "seconds": after.seconds,
        "growth": after.seconds / before.seconds,
        "memory growth": max(after.megabytes, LEAST_MEGABYTES)
        / max(before.megabytes, LEAST_MEGABYTES),
        "slowest kind": slowest,
        "its seconds": larger[slowest].seconds,
        "MB": max(found.megabytes for found in larger.values()),
    }


def growth(settings):
    """Each function has a fresh process, which has to touch its memory for the first time."""
    check_complete()
    names = settings.chosen(sorted(CALLS, key=str.lower))
    if settings.quick:
        return pd.DataFrame([_costs(settings, name) for name in names])
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as pool:
        runs = pd.DataFrame(pool.map(partial(_costs, settings), names * settings.runs))
    # What new memory costs varies severalfold from run to run on a virtual machine.
    ranks = runs.groupby("work")["growth"].rank(method="first")
    middle = runs[ranks == (settings.runs + 1) // 2]
    return middle.sort_values("work", key=lambda works: works.str.replace("`", "").str.lower())


BENCHMARKS = {
    "speed-growth": Benchmark(
        "Every function at ten times its usual size.", growth, 3, needs=(PEAK_RESET,), timed=True
    )
}
