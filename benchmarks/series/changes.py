"""`change_points`: false changes, and F1 beside ruptures' kernel method.

python benchmarks/series/changes.py level [RUNS [ROWS]]
python benchmarks/series/changes.py peers [RUNS]
python benchmarks/series/changes.py hard [RUNS]
python benchmarks/series/changes.py nile [RUNS]
python benchmarks/series/changes.py growth [DRAW]
"""

import resource
import sys
import time

import numpy as np
import pandas as pd
import ruptures
from changes_cases import HARD, KINDS, NULLS, OTHER_KINDS, f1, matched, regimes
from statsmodels.datasets import nile as nile_data

import nntests as nt
from nntests.inputs.points import locate
from nntests.inputs.time import Clock
from nntests.inputs.variables import paired
from nntests.series.changes.search import Search

PENALTIES = [2, 2.25, 2.5, 2.75, 3]
SEED = 2027


def found(rows, seed):
    """The positions that `change_points` gives, without the time that the separations take."""
    points = locate(paired("raise", rows=rows)[0], True)
    return list(
        Search(points, Clock.of_rows(len(points)), 0.05, np.random.default_rng(seed)).changes()
    )


def draws(make, runs):
    return (make(np.random.default_rng([SEED, run])) for run in range(int(runs)))


def level(runs=400, rows=500):
    """The share of series without a change in which any is reported."""
    shares = {}
    for name, null in NULLS.items():
        series = draws(lambda rng, null=null: null(rng, int(rows)), runs)
        shares[name] = np.mean([bool(found(x, seed)) for seed, x in enumerate(series)])
        print(name, shares[name], file=sys.stderr)
    return pd.Series(shares)


def by_ruptures(rows):
    """Its changes at each penalty, on standardised numbers or on indicators of labels."""
    if rows.dtype.kind == "U":
        signal = pd.get_dummies(rows).to_numpy(float)
    else:
        signal = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    fit = ruptures.KernelCPD("rbf", min_size=4).fit(signal)
    return [fit.predict(pen=penalty)[:-1] for penalty in PENALTIES]


def scores(ours, truth):
    return {"F1": f1(ours, truth), "more than the truth": len(ours) > len(truth)}


def peers(runs=400):
    """F1 within 10 rows. The other kinds get a sixteenth of the runs, and no say in the penalty."""
    rows = []
    for name, kind in (KINDS | OTHER_KINDS).items():
        count = int(runs) if name in KINDS else int(runs) // 16
        for seed, (x, truth) in enumerate(draws(lambda rng, kind=kind: regimes(rng, kind), count)):
            theirs = {p: f1(cuts, truth) for p, cuts in zip(PENALTIES, by_ruptures(x), strict=True)}
            rows.append({"kind": name, **scores(found(x, seed), truth), **theirs})
    means = pd.DataFrame(rows).groupby("kind", sort=False).mean()
    means.loc["mean of the first five"] = means.loc[list(KINDS)].mean()
    best = means.loc["mean of the first five", PENALTIES].idxmax()
    return means.drop(columns=PENALTIES).assign(**{f"ruptures, penalty {best}": means[best]})


def hard(runs=25):
    """Many changes, short ones, large ones, and changes in dependent rows."""
    rows = []
    for name, make in HARD.items():
        for seed, (x, truth) in enumerate(draws(make, runs)):
            ours = found(x, seed)
            near = matched(ours, truth, 2) / len(truth)
            rows.append({"case": name, **scores(ours, truth), "within 2 rows": near})
    return pd.DataFrame(rows).groupby("case", sort=False).mean()


def nile(runs=100):
    """The years that are reported, over seeds."""
    flow = nile_data.load().data.astype(int).set_index("year")
    years = [str(flow.index[found(flow, seed)].tolist()) for seed in range(int(runs))]
    return pd.Series(years).value_counts()


def growth(draw=0):
    """CPU seconds on one thread for two columns, and the process's peak memory."""
    nt.change_points(regimes(np.random.default_rng(0), KINDS["mean"], 3000)[0], n_jobs=1)
    rows = []
    for size in (10**4, 10**5):
        for name, count in {"none": 0, "4": 4, "one in 1,000 rows": size // 1000 - 1}.items():
            x = np.random.default_rng([SEED, int(draw)]).normal(size=(size, 2))
            x += (np.arange(size) * (count + 1) // size % 2)[:, None]
            start = time.process_time()
            changes = nt.change_points(x, rng=0, n_jobs=1)
            seconds = time.process_time() - start
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            rows.append((name, size, count, len(changes), seconds, peak))
    table = pd.DataFrame(rows, columns=["changes", "rows", "true", "found", "seconds", "peak GB"])
    table["growth"] = table["seconds"] / table.groupby("changes")["seconds"].shift()
    return table


if __name__ == "__main__":
    commands = {command.__name__: command for command in (level, peers, hard, nile, growth)}
    print(commands[sys.argv[1]](*sys.argv[2:]).round(3).to_string())
