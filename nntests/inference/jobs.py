"""Spreads independent jobs over joblib's workers: processes by default, or a cluster."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import joblib
from joblib.parallel import LokyBackend, get_active_backend

from ..kernels.threads import run_tasks, running, worker_count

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
    workers = worker_count(n_jobs)
    if n_jobs is None and not isinstance(get_active_backend()[0], LokyBackend):
        workers = -1  # The user chose a backend, which knows how many workers it has.
    parallel = joblib.Parallel(
        workers if len(jobs) > 1 else 1, return_as="generator", prefer="threads" if brief else None
    )
    # Dask would scatter plain arguments, and scattered data is lost with the worker that holds it.
    outcomes = parallel(joblib.delayed(partial(_alone, work, job))() for job in jobs)
    with running(1, progress):
        return [*run_tasks(lambda _: next(outcomes), jobs, label), *outcomes]
