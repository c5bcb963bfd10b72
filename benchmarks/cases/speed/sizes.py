"""What the tests cost as the rows grow, and what a new process costs."""

import os
import subprocess
import sys
import tempfile
from functools import partial

import pandas as pd

from ..common import Benchmark
from ..power.rivals import TESTS
from .measuring import PEAK_RESET, best_seconds, cost, normal_data

SAMPLES, PAIR = TESTS
LEVELS = 50
# The statistic, the kind of test, the rows, the columns, and whether those are categories.
SIZES = [
    *(
        ("auto", kind, rows, columns, False)
        for rows in (100, 1000, 10_000, 100_000)
        for kind in TESTS
        for columns in (1, 5)
    ),
    *(("auto", kind, 30_000, 20, True) for kind in TESTS),
    *((name, SAMPLES, rows, 5, False) for name in ("kl", "mmd") for rows in (1000, 10_000)),
    *(
        (name, PAIR, rows, columns, False)
        for name in ("mi", "hsic")
        for rows, columns in ((1000, 1), (5000, 1), (1000, 5))
    ),
]


def _costs(settings, statistic, kind, rows, columns, categories):
    """The rows of a test of samples are those of both together."""
    rng, size = settings.rng(kind), rows // 2 if kind == SAMPLES else rows
    data = normal_data(kind, size, columns, rng)
    if categories:
        codes = rng.integers(LEVELS, size=(2, size, columns))
        data = [pd.DataFrame(side).astype("category") for side in codes]
    test = partial(TESTS[kind], statistic=statistic, rng=settings.seed, progress=False)
    test(*(side[:3000] for side in data), n_resamples=19)
    work = partial(test, *data)
    first = cost(work)
    again = [best_seconds(work, settings) for _ in range(settings.runs - 1) if first.seconds < 5]
    return {
        "family": "default" if statistic == "auto" else "all pairs",
        "statistic": statistic,
        "test": kind,
        "rows": rows,
        "columns": columns,
        "data": "categories" if categories else "numbers",
        "seconds": min([first.seconds, *again]),
        "one thread": best_seconds(partial(work, n_jobs=1), settings),
        "MB": first.megabytes,
    }


def sizes(settings):
    names = settings.chosen(size[0] for size in SIZES)
    cases = [size for size in SIZES if size[0] in names][: 4 if settings.quick else None]
    return pd.DataFrame([_costs(settings, *case) for case in cases])


def time_range(table):
    least, most = table["seconds"].agg(["min", "max"])
    return {"least": least, "most": most, "least_ms": 1000 * least, "most_ms": 1000 * most}


FIRST_TEST = "import numpy as np, nntests; nntests.two_sample_test(*np.random.rand(2, 200))"
NEW_MACHINE = "the same on a new machine"
STEPS = {
    "`import nntests`": "import nntests",
    "`from nntests import two_sample_test`": "from nntests import two_sample_test",
    "that import and a first small test": FIRST_TEST,
    NEW_MACHINE: FIRST_TEST,
    "`import numba, scipy.stats`, for comparison": "import numba, scipy.stats",
}


def _seconds_in_new_process(step):
    code = f"import time; start = time.perf_counter(); {STEPS[step]}"
    code += "; print(time.perf_counter() - start)"
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if step == NEW_MACHINE else {})
        return float(subprocess.check_output([sys.executable, "-P", "-c", code], env=environment))


def start_up(settings):
    runs = range(1 if settings.quick else settings.runs)
    rows = [
        (step, min(_seconds_in_new_process(step) for _ in runs)) for step in settings.chosen(STEPS)
    ]
    return pd.DataFrame(rows, columns=["step", "seconds"])


BENCHMARKS = {
    "speed-sizes": Benchmark(
        "The tests' time and memory, from 100 rows to 100,000.",
        sizes,
        2,
        needs=(PEAK_RESET,),
        timed=True,
        figures=time_range,
    ),
    "speed-start": Benchmark("Importing, and a first test.", start_up, 3, timed=True),
}
