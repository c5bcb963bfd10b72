"""`select` on planted columns, and on real tables beside mutual_info_classif and mRMR.

python benchmarks/information/selection.py planted [RUNS]
python benchmarks/information/selection.py real
"""

import sys

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif, mutual_info_classif
from sklearn.model_selection import StratifiedKFold

import nntests as nt


def planted(runs=10):
    """Columns 0 to 4 act on the target, and columns 5 to 10 are noisy copies of three of them."""
    rows = []
    for run in range(int(runs)):
        rng = np.random.default_rng(run)
        x = rng.normal(size=(2000, 100))
        x[:, 5:11] = x[:, [0, 0, 1, 1, 2, 2]] + 0.3 * x[:, 5:11]
        mean = x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] ** 2 / 2 + x[:, 0] * x[:, 3] + 0.4 * x[:, 4]
        chosen = np.array(nt.select(x, mean + rng.normal(size=2000), rng=run).columns)
        rows.append({"true": np.sum(chosen < 5), "other": np.sum(chosen >= 5)})
    return pd.DataFrame(rows).value_counts()


def mrmr(x, y, count):
    """Each column's F statistic over its mean correlation with the chosen ones."""
    relevance, redundancy, chosen = f_classif(x, y)[0], np.abs(np.corrcoef(x.T)), []
    for _ in range(count):
        scores = relevance / (redundancy[:, chosen].mean(axis=1) if chosen else 1)
        scores[chosen] = -np.inf
        chosen.append(int(scores.argmax()))
    return chosen


def real():
    """A forest's accuracy on held-out thirds. The peers get as many columns as `select` chose."""
    digits = datasets.load_digits()
    pair = np.isin(digits.target, [3, 8])
    tables = {
        "wine": datasets.load_wine(return_X_y=True),
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "digits 3 and 8": (digits.data[pair], digits.target[pair]),
    }
    rows = []
    for name, (x, y) in tables.items():
        for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(x, y):
            varying = x[:, x[train].std(axis=0) > 0]
            known, labels = varying[train], y[train]
            ours = nt.select(known, pd.Categorical(labels), rng=0).columns
            ranked = np.argsort(-mutual_info_classif(known, labels, random_state=0))
            choices = {
                "select": ours,
                "mutual_info_classif": ranked[: len(ours)],
                "mRMR": mrmr(known, labels, len(ours)),
                "all columns": slice(None),
            }
            rows.append({"table": name, "columns": len(ours)})
            for method, columns in choices.items():
                forest = RandomForestClassifier(random_state=0).fit(known[:, columns], labels)
                rows[-1][method] = forest.score(varying[test][:, columns], y[test])
    return pd.DataFrame(rows).groupby("table", sort=False).mean().round(3)


if __name__ == "__main__":
    print({"planted": planted, "real": real}[sys.argv[1]](*sys.argv[2:]).to_string())
