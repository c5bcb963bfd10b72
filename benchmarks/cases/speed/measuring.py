"""The data and the clocks of the timings."""

import ctypes
import re
import time
from pathlib import Path
from typing import NamedTuple

PEAK_RESET = Path("/proc/self/clear_refs")
ENOUGH_SECONDS = 0.3


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def normal_data(kind, rows, columns, rng):
    """Two samples of so many rows each, or two related variables."""
    x, noise = rng.normal(size=(2, rows, columns))
    return x, noise if kind == "two-sample" else 0.5 * x + noise


def seconds(work, clock=time.perf_counter):
    start = clock()
    work()
    return clock() - start


def best_seconds(work, settings):
    """The work is repeated until its runs add up to enough time."""
    times = [seconds(work)]
    while sum(times) < ENOUGH_SECONDS and not settings.quick:
        times.append(seconds(work))
    return min(times)


def cost(work, clock=time.perf_counter):
    """The time, and the rise in peak resident memory. It needs Linux and glibc."""

    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

    ctypes.CDLL(None).malloc_trim(0)  # The reuse of freed memory would not show.
    PEAK_RESET.write_text("5")
    before = peak()
    return Cost(seconds(work, clock), peak() - before)
