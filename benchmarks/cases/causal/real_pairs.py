"""Real cause-effect pairs. Each source yields the cause, the effect and the pair's weight."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import stats

from nntests.causal.suites import find_pairs

from ..common import DATA
from ..real import table

# A table's tiers and a graph's edges also name pairs whose link the rows do not show.
DEPENDENT = 0.01


def _numbers(frame, cause, effect):
    """The complete rows of two columns, with labels as their codes."""
    rows = frame[[cause, effect]].dropna()
    return [
        column.to_numpy(float)
        if pd.api.types.is_numeric_dtype(column)
        else pd.factorize(column, sort=True)[0]
        for _, column in rows.items()
    ]


def _dependent(frame, links):
    usable = {
        name
        for name, column in frame.items()
        if column.nunique() == 2 or (column.nunique() > 2 and pd.api.types.is_numeric_dtype(column))
    }
    for link in links:
        if usable.issuperset(link):
            cause, effect = _numbers(frame, *link)
            if stats.spearmanr(cause, effect).pvalue < DEPENDENT:
                yield cause, effect, 1.0


def rdatasets():
    for pair in pd.read_csv(DATA / "rdatasets" / "pairs.csv").itertuples():
        yield *_numbers(table(pair.table), pair.cause, pair.effect), 1.0


def cmu():
    """Each column of an earlier tier, with each of a later one."""
    for path in sorted((DATA / "cmu").glob("*.csv.gz")):
        knowledge = path.with_name(path.name.replace("csv.gz", "knowledge.txt")).read_text()
        tiers = [line.split()[1:] for line in knowledge.splitlines() if line[:1].isdigit()]
        links = [link for two in combinations(tiers, 2) for link in product(*two)]
        yield from _dependent(pd.read_csv(path), links)


def usgs():
    with np.load(DATA / "usgs" / "pairs.npz") as pairs:
        for name in pairs:
            yield *pairs[name].T, 1.0


def light_tunnel():
    folder = DATA / "light-tunnel"
    edges = pd.read_csv(folder / "adjacency_lt_standard.csv", index_col=0).stack()
    yield from _dependent(pd.read_csv(folder / "uniform_reference.csv.gz"), edges.index[edges > 0])


def tuebingen():
    for pair in find_pairs(DATA / "tuebingen", count=None, seed=0):
        if pair.load:
            yield *pair.load().T, pair.weight


SOURCES = {
    "rdatasets": rdatasets,
    "CMU": cmu,
    "USGS": usgs,
    "light tunnel": light_tunnel,
    "Tuebingen": tuebingen,
}
