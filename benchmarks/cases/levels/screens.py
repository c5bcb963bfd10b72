"""Whether `screen` finds planted pairs, and `explain_difference` a column that was badly joined."""

import time
from functools import partial

import numpy as np
import pandas as pd

import nntests as nt

from ..common import ALPHA, DATA, Benchmark, is_present, rows_of

LINKS = [np.positive, np.square, np.abs, lambda x: np.sin(3 * x)]
JOINED = {
    "penguins": ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"],
    "survey": ["Wr.Hnd", "NW.Hnd", "Height"],
}


def planted_table(rng, rows, columns, pairs):
    """Columns 2i and 2i + 1 are related, for each i below `pairs`."""
    table = rng.normal(size=(rows, columns))
    for i in range(pairs):
        table[:, 2 * i + 1] = LINKS[i % len(LINKS)](table[:, 2 * i]) + table[:, 2 * i + 1] / 2
    return table


def planted(settings):
    rows, columns, pairs = (100, 4, 1) if settings.quick else (1000, 100, 20)
    nt.screen(planted_table(settings.rng("warm-up"), rows, 4, 1), rng=0)
    runs = []
    for run in range(settings.runs):
        table = planted_table(settings.rng("planted", run), rows, columns, pairs)
        start = time.perf_counter()
        found = nt.screen(table, rng=run).query("reject")
        true = (found["x"] < 2 * pairs) & (found["x"] // 2 == found["y"] // 2)
        false_share = (~true).sum() / max(len(found), 1)
        runs.append((true.sum(), false_share, time.perf_counter() - start))
    found, false_share, seconds = (pd.Series(values) for values in zip(*runs, strict=True))
    row = {
        "planted": pairs,
        "fewest found": found.min(),
        "false share": false_share.mean(),
        "standard error": false_share.sem(),
        "seconds": seconds.median(),
    }
    if is_present("ennemi") and not settings.quick:
        from ennemi import pairwise_mi

        start = time.perf_counter()
        pairwise_mi(table)
        row["ennemi seconds"] = time.perf_counter() - start
    return pd.DataFrame([row])


def _bad_joins(settings, name):
    """Halves a table at random, and shuffles one column of one half."""
    table, found = pd.read_csv(DATA / "tables" / f"{name}.csv")[JOINED[name]].dropna(), []
    for run in range(settings.runs):
        rng, column = settings.rng(name, run), table.columns[run % table.shape[1]]
        rows = table.sample(frac=1, random_state=rng, ignore_index=True)
        joined = rows[1::2].assign(**{column: rng.permutation(rows[column][1::2])})
        result = nt.explain_difference(rows[::2], joined, rng=rng, n_jobs=1)
        detected = result.pvalue <= ALPHA
        first = detected and result.columns.index[0] == column
        found.append({"table": name, "runs": 1, "detected": detected, "ranked first": first})
    return found


def bad_joins(settings):
    found = rows_of(partial(_bad_joins, settings), settings.chosen(JOINED))
    return found.groupby("table").sum().reset_index()


BENCHMARKS = {
    "screen-planted": Benchmark("A screen of 100 columns with 20 pairs.", planted, 10, timed=True),
    "bad-join": Benchmark("Explaining a shuffled column.", bad_joins, 60, (DATA / "tables",)),
}
