"""The default tests against their rivals, which see the same data sets."""

import inspect
from functools import partial

import pandas as pd

import nntests as nt

from ..common import Benchmark
from .extra_scenarios import EXTRA
from .fresh_cases import FRESH
from .rivals import ALL_RIVALS, RIVALS, affordable_rivals

RESAMPLES = 199
SMALL = [scenario for scenario in nt.scenarios().values() if scenario.n < 1000]
LARGE = [scenario for scenario in nt.scenarios().values() if scenario.n >= 1000]


def powers(tests, case, settings, **options):
    """Each test's power, by its name."""
    size = {"runs": settings.runs, "n_resamples": RESAMPLES}
    if any(map(inspect.isfunction, tests.values())):
        options["returns"] = "pvalue"
    table = nt.power(tests, case, rng=settings.rng(case.name), **size, **options)
    return dict(zip(table["test"], table["power"], strict=True))


def rows_in_words(case):
    x, y = case.sample(0)
    return f"{len(x)} + {len(y)}" if case.kind == "two-sample" else str(len(x))


def with_summary(table, rivals):
    """Adds each case's best rival, and each test's mean and its largest shortfall behind those."""
    tests, best = table[["default", *rivals]], table[rivals].max(axis=1)
    cases = table.assign(part="cases", best_rival=table[rivals].idxmax(axis=1), best=best)
    means = tests.assign(best=best).mean()
    summary = pd.DataFrame([means, tests.rsub(best, axis=0).max()])
    return pd.concat([cases, summary.assign(part="summary", case=["mean", "largest shortfall"])])


def contest(scenarios, rivals_by_kind, settings):
    tables = []
    for kind, rivals in rivals_by_kind.items():
        # The last cases of each kind need no data of other packages.
        cases = [case for case in scenarios if case.kind == kind][-1 if settings.quick else 0 :]
        names, tests = settings.chosen(case.name for case in cases), {"default": "auto", **rivals}
        rows = [
            {"case": case.name, "rows": rows_in_words(case), **powers(tests, case, settings)}
            for case in cases
            if case.name in names
        ]
        if rows:
            tables.append(with_summary(pd.DataFrame(rows), list(rivals)).assign(question=kind))
    return pd.concat(tables).set_index(["question", "part"]).reset_index()


def means(table):
    """The default beside the one rival whose mean is the highest, for one kind of question."""
    (kind,) = table["question"].unique()
    mean = table.set_index("case").loc["mean"]
    rivals = mean.reindex(list(ALL_RIVALS[kind])).astype(float)
    return {"mean": mean["default"], "rival": rivals.idxmax(), "rival_mean": rivals.max()}


def large(settings):
    rows, names = [], settings.chosen(case.name for case in LARGE)
    for case in (case for case in LARGE if case.name in names):
        tests = {"default": "auto", **affordable_rivals(case)}
        sized = case.at(n=100) if settings.quick else case
        rows.append({"case": case.name, **powers(tests, sized, settings)})
    return pd.DataFrame(rows)


BENCHMARKS = {
    "power-fresh": Benchmark(
        "Power on cases that the default was not tuned on.",
        partial(contest, FRESH, ALL_RIVALS),
        200,
        figures=means,
    ),
    "power-catalogue": Benchmark(
        "Power on the small built-in scenarios.",
        partial(contest, SMALL, RIVALS),
        200,
        figures=means,
    ),
    "power-extra": Benchmark(
        "Power on more scenarios that the default was tuned on.",
        partial(contest, EXTRA, RIVALS),
        100,
        figures=means,
    ),
    "power-large": Benchmark("Power on faint effects in 1,000 and 10,000 rows.", large, 50),
}
