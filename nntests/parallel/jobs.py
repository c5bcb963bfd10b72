"""Spreads independent jobs over joblib's workers: processes by default, or a cluster."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import joblib
from joblib.parallel import (
    LokyBackend,
    MultiprocessingBackend,
    ThreadingBackend,
    get_active_backend,
)

from .threads import requested_jobs, run_tasks, running, worker_count

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def _alone(work: Callable[[Job], Outcome], job: Job) -> Outcome:
    with running(1, False):  # The cores are shared out between jobs already.
        return work(job)


def run_jobs(
    work: Callable[[Job], Outcome],
    jobs: Sequence[Job],
    label: str,
    n_jobs: int | None,
    progress: bool | None,
    brief: bool = False,
) -> list[Outcome]:
    """Each job's outcome, in order. A job carries its own seed, so it can run anywhere.

    `brief` work would be over before new processes had started, so by default it gets threads.
    """
    backend, workers = get_active_backend()[0], worker_count(n_jobs)
    if brief and isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend):
        with running(workers, progress):  # joblib would look for outcomes only every 10 ms.
            return list(run_tasks(partial(_alone, work), jobs, label))
    if requested_jobs(n_jobs) in (None, -1) and not isinstance(backend, LokyBackend):
        workers = -1  # The user chose a backend, which knows how many workers it has.
    streams = backend.supports_return_generator
    parallel = joblib.Parallel(
        workers if len(jobs) > 1 else 1, return_as="generator" if streams else "list"
    )
    # Dask would scatter plain arguments, and scattered data is lost with the worker that holds it.
    calls = (partial(_alone, work, job) for job in jobs)
    if isinstance(backend, MultiprocessingBackend):  # Its plain pickle refuses closures.
        calls = (joblib.wrap_non_picklable_objects(call, keep_wrapper=False) for call in calls)
    outcomes = iter(parallel(joblib.delayed(call)() for call in calls))
    with running(1, progress):
        return [*run_tasks(lambda _: next(outcomes), jobs, label), *outcomes]
