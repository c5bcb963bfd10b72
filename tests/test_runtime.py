"""Numba's hazards in a library: forks, threads, Ctrl-C and caches."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import nntests as nt

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
PRELUDE = "import numpy as np, nntests as nt\nx, y = np.random.default_rng(0).random((2, 600))\n"


def python(code, **environment):
    command = [sys.executable, "-c", PRELUDE + code]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_concurrent_calls_agree(rng):
    x, y = rng.normal(size=(2, 400, 2))

    def run(statistic):
        return nt.two_sample_test(x, y, statistic=statistic, rng=0).pvalue

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, ["auto", "mmd"] * 4)) == [run("auto"), run("mmd")] * 4


@posix_only
def test_a_forked_child_can_test_after_its_parent_did():
    code = """
import multiprocessing
def run(seed): return nt.two_sample_test(x, y, rng=seed).pvalue
here = run(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(run, (0,)).get(120) == here)
"""
    assert python(code) == "True\n"


@posix_only
def test_ctrl_c_stops_a_run_that_would_take_hours():
    code = """
x, y = np.random.default_rng(0).random((2, 40_000))
nt.independence_test(x, y, statistic="dcov", n_resamples=100_000, progress=True)
"""
    command = [sys.executable, "-c", PRELUDE + code]
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        try:
            seen = b""
            while b"permutations" not in seen and process.poll() is None:
                seen += process.stderr.read1()
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


def test_progress_shows_only_when_wanted(rng, capsys):
    x, y = rng.normal(size=(2, 100))
    nt.two_sample_test(x, y, statistic="kl")
    assert capsys.readouterr().err == ""
    nt.two_sample_test(x, y, statistic="kl", progress=True)
    assert "permutations" in capsys.readouterr().err


def test_kernels_run_where_no_cache_can_be_written():
    code = """
from numba.core import caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
print(nt.two_sample_test(x, x + 1, statistic="energy", rng=0).pvalue)
"""
    assert python(code) == "0.001\n"


def test_importing_compiles_nothing():
    code = """
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    names = [getattr(nt, name) for name in nt.__all__]
print(len(recorder.buffer))
"""
    assert python(code) == "0\n"
