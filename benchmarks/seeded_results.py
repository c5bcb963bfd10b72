"""Calls every public function with fixed seeds, to show that a change keeps their results.

python benchmarks/seeded_results.py before.json              # on the old code
python benchmarks/seeded_results.py after.json before.json   # on the new code
"""

import dataclasses
import inspect
import itertools
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import nntests as nt

called = set()


def call(name, *args, **options):
    called.add(name)
    function = getattr(nt, name)
    fixed = {"rng": 1, "n_jobs": 1}
    parameters = inspect.signature(function).parameters
    return function(*args, **{k: v for k, v in fixed.items() if k in parameters}, **options)


def table(n, seed):
    rng = np.random.default_rng(seed)
    u, v, w, e = rng.normal(size=(4, n))
    columns = {"u": u, "v": 0.2 * u**2 + v, "w": w.round(1), "floor": np.maximum(0.2 * u + e, 0)}
    columns |= {"coin": 1.0 * (rng.random(n) < 0.3), "count": rng.poisson(1.5, n)}
    return pd.DataFrame(columns | {"label": rng.choice(list("abcd"), n)})


def ordered_results():
    """Rows that are dated, seasonal or sorted."""
    rng, days = np.random.default_rng(4), pd.date_range("2020", periods=210)
    steps, noise = np.arange(len(days))[:, None], rng.normal(size=(4, len(days), 3))
    tables = {
        "dated": pd.DataFrame(steps / 50 + noise[0], days),
        "seasonal": pd.DataFrame(3 * (steps % 7 == 5) + noise[1], days).drop(days[5::11]),
        "wandering": pd.DataFrame(noise[2].cumsum(axis=0)),
        "sorted": pd.DataFrame(noise[3].cumsum(axis=1)).sort_values(0, ignore_index=True),
    }
    for kind, rows in tables.items():
        x, y, z = (column for _, column in rows.items())
        yield f"{kind} pair", call("independence_test", x, y)
        yield f"{kind} pair given", call("independence_test", x, y, given=z)
        yield f"{kind} samples", call("two_sample_test", rows[:100], rows[100:])
        yield f"{kind} mmd", call("two_sample_test", x[:100], x[100:], statistic="mmd")
        yield f"{kind} fit", call("goodness_of_fit_test", y, stats.norm, n_resamples=99)
        yield f"{kind} screen", call("screen", rows).sort_values(["x", "y"])
        yield f"{kind} explain", call("explain_difference", rows[:100], rows[100:])
        yield f"{kind} association", call("association", x, y)
        yield f"{kind} lags", call("lag_scan", x, y, max_lag=2)
        yield f"{kind} changes", call("change_points", rows)


def results():
    yield from ordered_results()
    a, b, large = table(120, 0), table(90, 1), table(1500, 2)
    rng = np.random.default_rng(3)
    ids = np.sort(rng.integers(0, 25, 120))
    designs = {
        "within": nt.Within(ids),
        "clusters": nt.Clusters(ids),
        "serial": nt.Serial(),
        "independent": nt.Independent(),
    }
    for columns in (["u"], ["coin"], ["label"], ["coin", "count"], ["u", "v", "floor"], list(a)):
        for statistic in ("auto", "kl", "mmd", "energy"):
            x, y = a[columns], b[columns]
            yield (
                f"samples {columns} {statistic}",
                call("two_sample_test", x, y, statistic=statistic),
            )
    for metric in ("cosine", "cityblock"):
        x, y = a[["u", "v"]], b[["u", "v"]]
        yield f"samples {metric}", call("two_sample_test", x, y, metric=metric)
        yield f"pair {metric}", call("independence_test", x, a["w"], metric=(metric, None))
    for x, y in (
        (["u"], ["v"]),
        (["coin"], ["count"]),
        (["label"], ["u", "w"]),
        (["u", "w"], ["v", "floor"]),
    ):
        for statistic in ("auto", "mi", "ksg", "hsic", "dcov"):
            yield (
                f"pair {x} {y} {statistic}",
                call("independence_test", a[x], a[y], statistic=statistic),
            )
        yield f"large {x} {y}", call("independence_test", large[x], large[y], n_resamples=199)
        for given in (["w", "count"], ["label"], ["floor"]):
            yield (
                f"pair {x} {y} given {given}",
                call("independence_test", a[x], a[y], given=a[given]),
            )
        for name, design in designs.items():
            yield f"pair {x} {y} {name}", call("independence_test", a[x], a[y], permute=design)
    wide = rng.normal(size=(2, 60, 70))
    yield "wide", call("independence_test", *wide, n_resamples=99)
    for statistic in (nt.UniformMI(), nt.capacity, stats.pearsonr):
        name = getattr(statistic, "__name__", "umi")
        yield (
            f"pair {name}",
            call("independence_test", a.u, a.v, statistic=statistic, n_resamples=19),
        )
    yield "one-sided", call("two_sample_test", a.u, b.u, alternative="less")
    yield "extrapolated", call("independence_test", large.u, large.v, extrapolate=True)
    yield "samples given", call("two_sample_test", a.v, b.v, given=(a.u, b.u))
    for statistic in ("auto", "mmd", stats.kruskal):
        samples = a.groupby("label")["v"]
        name = getattr(statistic, "__name__", statistic)
        yield (
            f"k samples {name}",
            call("k_sample_test", samples, statistic=statistic, n_resamples=99),
        )
    yield "fit to a family", call("goodness_of_fit_test", a.v, stats.norm)
    yield "fit", call("goodness_of_fit_test", a.v, stats.norm(0, 1), n_resamples=199)
    yield "screen", call("screen", a).sort_values(["x", "y"])
    yield "screen given", call("screen", a, target="v", given="u").sort_values("x")
    yield "explain", call("explain_difference", a, b.assign(u=b.u + 1))
    yield "separation", call("separation", a, b.assign(u=b.u + 1))
    yield "association", call("association", a.u, a.v, given=a.w)
    for measure in ("mean", "median", "superiority"):
        yield f"difference {measure}", call("difference", a.v, b.v, of=measure, given=(a.u, b.u))
    yield "select", call("select", large, "v")
    yield "lags", call("lag_scan", a.u, a.v.shift(1, fill_value=0), max_lag=2)
    yield "transfer entropy", call("transfer_entropy", a.u, a.v.shift(1, fill_value=0), given=a.w)
    yield "changes", call("change_points", np.append(a.u, b.u + 2))
    yield "entropy", call("entropy", a[["u", "floor"]], given=a.label)
    yield "divergence", call("kl_divergence", a[["u", "w"]], b[["u", "w"]])
    for estimator in ("auto", "ksg", "density"):
        yield estimator, call("mutual_information", a.u, a.v, given=a.w, estimator=estimator)
    for name in ("uniform_mutual_information", "capacity"):
        yield name, call(name, a.u, a.v, confidence_level=0.9)
    for name in ("binned_mutual_information", "binned_capacity", "dremi", "causal_direction"):
        yield name, call(name, large.u, large.v)
    yield "channel", call("blahut_arimoto", [[0.9, 0.1], [0.3, 0.7]])
    yield "trend", call("strength_trend", large, [("u", "v")], by="label", fractions=0.5, repeats=1)
    yield "benchmark", call("direction_benchmark", "additive", "igci", simulated_pairs=3)
    yield "scenarios", sorted(call("scenarios"))
    pilot = call("pilot", a.u, a.v + a.u, "independence")
    yield "power", call("power", ["auto", "hsic"], ["circle", pilot], n=30, runs=10, n_resamples=99)
    yield "sample size", call("sample_size", stats.pearsonr, pilot, runs=50)


def flat(value, path):
    """Each number or text in a result, by its path. Components are found by name, not by place."""
    if dataclasses.is_dataclass(value):
        fields = {name: item for name, item in vars(value).items() if name[0] != "_"}
        if hasattr(value, "reason"):  # It has the notes, in words.
            fields |= {"reason": value.reason, "notes": ()}
        value = fields
    if isinstance(value, pd.DataFrame):
        value = value.drop(columns="seconds", errors="ignore")
        rows = value if value.index.name == "component" else value.reset_index()
        value = {name: row.tolist() for name, row in rows.iterrows()}
    if isinstance(value, list | tuple | np.ndarray | pd.Series):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from flat(item, f"{path} / {key}")
    else:
        yield path, float(value) if isinstance(value, int | float | np.number) else str(value)


def differ(old, new):
    if isinstance(old, float) and isinstance(new, float):
        return not np.isclose(old, new, rtol=1e-9, atol=1e-9, equal_nan=True)
    return old != new


if __name__ == "__main__":
    found = {path: item for name, result in results() for path, item in flat(result, name)}
    functions = {name for name in nt.__all__ if inspect.isfunction(getattr(nt, name))}
    if functions - called:
        sys.exit(f"Add calls of {sorted(functions - called)}.")
    Path(sys.argv[1]).write_text(json.dumps(found))
    if sys.argv[2:]:
        before = json.loads(Path(sys.argv[2]).read_text())
        changed = sorted(p for p in before if differ(before[p], found.get(p)))
        for name, paths in itertools.groupby(changed, lambda path: path.partition(" / ")[0]):
            first, *others = paths
            print(f"{first}: {before[first]} -> {found.get(first)}", end="")
            print(f" (and {len(others):,} more of {name})" if others else "")
        print(
            f"{len(changed):,} of {len(before):,} values differ, from {len(called)} functions; "
            f"{len(found.keys() - before):,} are new."
        )
        sys.exit(bool(changed))
