"""The default estimates of information and divergence against known values, in nats."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import nntests as nt

from ..common import Benchmark
from ..repeats import means, repeated
from .damage import real_table
from .held_out import HELD_OUT

# benchmarks/draw_tasks.py fills this folder.
TASKS = Path(__file__).parents[3] / "build" / "information-tasks"


def beside_ksg(settings, tasks):
    def trial(draw, rng):
        x, y, truth = draw(rng, 300 if settings.quick else 10_000)
        ours, ksg = (nt.mutual_information(x, y, estimator=e) - truth for e in ("auto", "ksg"))
        return {
            "truth": truth,
            "bias": ours,
            "error": abs(ours),
            "ksg_bias": ksg,
            "ksg_error": abs(ksg),
        }

    return means(settings, tasks, trial)


def over_tasks(table):
    worst = table.loc[table["error"].idxmax()]
    return {
        "mean_error": table["error"].mean(),
        "mean_ksg_error": table["ksg_error"].mean(),
        "worst_task": worst["case"],
        "worst_bias": worst["bias"],
        "most_behind": (table["error"] - table["ksg_error"]).max(),
    }


def tuned(settings):
    def read(path, rng, n):
        with np.load(path) as task:
            return task["x"][:n], task["y"][:n], float(task["truth"])

    return beside_ksg(settings, {p.stem: partial(read, p) for p in sorted(TASKS.glob("*.npz"))})


def _confounded(link, rho, rng, n):
    z, (u, v) = rng.normal(size=(n, 5)), rng.normal(size=(2, n))
    x, y = link(z) + u, link(z) + rho * u + np.sqrt(1 - rho**2) * v
    return nt.mutual_information(x, y, given=z), np.log(1 / (1 - rho**2)) / 2


def _line(z):
    return 3 * z.sum(axis=1)


def _curves(z):
    return 2 * np.sin(2 * z[:, 0]) + 2 * z[:, 1] * z[:, 2] + z[:, 3] ** 2 + z[:, 4]


def _shifted(truth, rng, n):
    x, y = rng.normal(size=(2, n, 10))
    return nt.kl_divergence(x + np.sqrt(truth / 5), y), truth


def _equal_levels(rng, n):
    return nt.kl_divergence(*map(pd.Categorical, rng.integers(1000, size=(2, 2 * n)))), 0


def _of_halves(estimate, name, rng, n):
    rows = real_table(name).dropna().sample(2 * n, random_state=rng)
    return estimate(*(half.reset_index(drop=True) for half in (rows[:n], rows[n:]))), 0


# Each takes a generator and a number of rows, and gives the estimate and its true value.
OTHERS = {
    "information given 5 linear confounders, no link": partial(_confounded, _line, 0),
    "information given 5 linear confounders, a link": partial(_confounded, _line, 0.6),
    "information given 5 curved confounders, no link": partial(_confounded, _curves, 0),
    "information given 5 curved confounders, a link": partial(_confounded, _curves, 0.6),
    "divergence in 10 columns, no shift": partial(_shifted, 0),
    "divergence in 10 columns, a shift": partial(_shifted, 0.5),
    "divergence in 10 columns, twice that shift": partial(_shifted, 2),
    "divergence of 1,000 equal levels, 4,000 rows": _equal_levels,
    "divergence of random halves of `flights`": partial(_of_halves, nt.kl_divergence, "flights"),
    "divergence of random halves of `fair`": partial(_of_halves, nt.kl_divergence, "fair"),
    "information of unrelated rows of `flights`": partial(
        _of_halves, nt.mutual_information, "flights"
    ),
    "information of unrelated rows of `fair`": partial(_of_halves, nt.mutual_information, "fair"),
}


def others(settings):
    def trial(case, rng):
        estimate, truth = case(rng, 200 if settings.quick else 2000)
        return {"truth": float(truth), "error": abs(estimate - truth)}

    runs = repeated(settings, OTHERS, trial).groupby("case", sort=False)
    return runs.mean().assign(largest=runs["error"].max()).reset_index()


BENCHMARKS = {
    "information-held-out": Benchmark(
        "Mutual information on ten tasks that it was not tuned on, beside KSG.",
        partial(beside_ksg, tasks=HELD_OUT),
        3,
        figures=over_tasks,
    ),
    "information-tuned": Benchmark(
        "Mutual information on the 40 tasks of Czyż et al., beside KSG.",
        tuned,
        1,
        (TASKS,),
        figures=over_tasks,
    ),
    "information-others": Benchmark("Conditional information and divergence.", others, 10),
}
