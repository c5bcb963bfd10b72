"""Numba's hazards in a library: forks, threads, Ctrl-C and caches."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import nntests as nt
from nntests.parallel.threads import serial_blas, worker_count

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


@pytest.mark.parametrize("statistic", ["auto", "kl", "mmd", "mi", "ksg", "hsic"])
@pytest.mark.parametrize("columns", [1, 3])
def test_threads_change_nothing_where_there_are_many_tasks(rng, statistic, columns):
    x, y = rng.normal(size=(2, 700, columns))
    test = nt.two_sample_test if statistic in ("kl", "mmd") else nt.independence_test
    one, three = (test(x, y, statistic=statistic, rng=0, n_jobs=jobs) for jobs in (1, 3))
    np.testing.assert_array_equal(one.null_distribution, three.null_distribution)


def test_a_second_thread_changes_nothing_in_a_small_test(rng):
    x, y = rng.normal(size=(2, 100, 5))
    one, two = (nt.independence_test(x, y, rng=0, n_jobs=jobs) for jobs in (1, 2))
    np.testing.assert_array_equal(one.null_distribution, two.null_distribution)


def test_blas_gets_its_threads_back():
    def threads():
        return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = threads()
        with serial_blas:
            assert 1 in threads() or not before
        assert threads() == before


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_calls_in_a_users_joblib_loop_share_the_cores(backend):
    parallel = joblib.Parallel(max(2, joblib.cpu_count()), backend)
    assert parallel(joblib.delayed(worker_count)(None) for _ in range(2)) == [1, 1]


def test_calls_in_a_power_study_share_the_cores():
    def rejects_if_on_one_thread(x, y):
        return 0.0 if worker_count(None) == 1 else 1.0

    table = nt.power(rejects_if_on_one_thread, "shift", n=20, runs=4, n_jobs=2, returns="pvalue")
    assert table["power"].tolist() == [1]


def share_of_a_study_run_by_its_caller():
    caller = os.getpid(), threading.get_ident()

    def rejects_if_here(x, y):
        time.sleep(0.001)
        return float((os.getpid(), threading.get_ident()) != caller)

    return nt.power(rejects_if_here, "shift", n=10, runs=40, returns="pvalue")["power"].item()


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_a_study_in_a_users_joblib_loop_stays_on_its_worker(backend):
    parallel = joblib.Parallel(max(2, joblib.cpu_count()), backend)
    study = joblib.wrap_non_picklable_objects(share_of_a_study_run_by_its_caller, False)
    assert parallel(joblib.delayed(study)() for _ in range(2)) == [1, 1]


@pytest.mark.parametrize("backend", [{}, {"backend": "loky"}, {"backend": "threading"}])
def test_parallel_config_limits_tests_and_studies(backend):
    with joblib.parallel_config(n_jobs=1, **backend):
        assert (worker_count(None), worker_count(3)) == (1, 3)
        assert share_of_a_study_run_by_its_caller() == 1


@pytest.mark.parametrize("options", [{}, {"permute": nt.Within(np.arange(40) % 2)}, {"given": [3]}])
def test_screen_runs_under_the_multiprocessing_backend(rng, options):
    values = rng.normal(size=(40, 4))
    here = nt.screen(values, rng=0, n_jobs=1, **options)
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        pd.testing.assert_frame_equal(nt.screen(values, rng=0, **options), here)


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
x, y = np.random.default_rng(0).random((2, 16_000))
nt.independence_test(x, y, statistic="dcov", n_resamples=1_000_000, progress=True)
"""
    command = [sys.executable, "-c", PRELUDE + code]
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        try:
            seen = b""
            while b"permutations" not in seen and process.poll() is None:
                seen += process.stderr.read1()
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=20)[1]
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


def test_a_first_test_does_not_wait_for_libraries_that_it_does_not_use():
    code = "x, y = x[:100], y[:100]; nt.two_sample_test(x, y, rng=0); nt.independence_test(x, y)"
    python(code)  # This fills the cache.
    loaded = python(f"import sys; {code}; print(*sys.modules)").split()
    assert {"scipy.special", "numba.core"} <= set(loaded)
    parts = ["stats", "optimize", "spatial", "sparse", "linalg", "fft"]
    unused = {"narwhals", "numba.np.arraymath", *(f"scipy.{part}" for part in parts)}
    assert not unused & set(loaded)


def test_compiling_leaves_the_garbage_collector_as_it_was(tmp_path):
    code = """
import gc
from nntests.numerics.lanes import partner_lanes
for switch, inverted in ((gc.enable, False), (gc.disable, True)):
    switch()
    partner_lanes(np.arange(5)[None], inverted)
    print(gc.isenabled())
"""
    assert python(code, NUMBA_CACHE_DIR=str(tmp_path)) == "True\nFalse\n"


def test_kernels_that_allocate_load_after_those_that_do_not():
    code = """
nt.two_sample_test(x[:100], y[:100])
print(nt.two_sample_test(x, x + 1, statistic="energy", rng=0).pvalue)
import sys
print("numba.np.arraymath" in sys.modules)
"""
    assert python(code) in ("0.001\nTrue\n", "0.001\nFalse\n")  # This may fill the cache.
    assert python(code) == "0.001\nFalse\n"  # Loading them does not import the compiler.


ONE_KERNEL = """
from nntests.numerics.lanes import partner_lanes
print(np.ravel(partner_lanes(np.arange(5)[None], False))[0])
"""


def test_a_damaged_cache_is_rebuilt(tmp_path):
    expected = python(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path))
    for pattern in ("*.nbc", "*.nbi"):
        (path,) = tmp_path.rglob(pattern)
        whole = path.stat().st_size
        path.write_bytes(path.read_bytes()[: whole // 2])
        assert python(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) == expected
        assert path.stat().st_size > 0.9 * whole


@pytest.mark.parametrize(
    "fault",
    [
        "def fail(*_): raise OSError(28, 'No space left')\ncaching.IndexDataCacheFile.save = fail",
        "import numba.core.ccallback\ndel caching.FunctionCache",
        "del caching.Cache._load_overload, caching.Cache._save_overload",
        "del cpu.CPUTargetOptions",
    ],
    ids=["a full disk", "no cache class", "no cache methods", "no private options"],
)
def test_kernels_run_without_numbas_private_parts_or_a_disk(fault, tmp_path):
    code = f"from numba.core import caching, cpu\n{fault}\n{ONE_KERNEL}"
    assert python(code, NUMBA_CACHE_DIR=str(tmp_path)) == "0\n"


def test_a_users_own_numba_code_is_left_alone():
    code = """
import gc, numba
nt.two_sample_test(x[:100], y[:100])
space = {"__name__": None}
exec("def own(a): return min(a[0], 2, 3) + max(a) + abs(-a[1]) + (a + a)[0]", space)
print(space["own"].__module__, numba.njit(space["own"])(np.array([1.0, 4.0])), gc.isenabled())
"""
    assert python(code) == "None 11.0 True\n"


def test_switching_off_the_compiler_is_named_as_the_cause():
    code = "try: nt.two_sample_test(x, y)\nexcept RuntimeError as error: print(error)"
    assert "NUMBA_DISABLE_JIT" in python(code, NUMBA_DISABLE_JIT="1")
