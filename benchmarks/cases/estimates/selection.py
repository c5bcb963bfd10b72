"""`select` on planted columns, and on real tables beside mutual_info_classif and mRMR."""

import numpy as np
import pandas as pd

import nntests as nt

from ..common import Benchmark
from ..repeats import means


def planted(settings):
    """Columns 0 to 4 act on the target, and columns 5 to 10 are noisy copies of three of them."""

    def trial(shape, rng):
        x = rng.normal(size=shape)
        x[:, 5:11] = x[:, [0, 0, 1, 1, 2, 2]] + 0.3 * x[:, 5:11]
        mean = x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] ** 2 / 2 + x[:, 0] * x[:, 3] + 0.4 * x[:, 4]
        chosen = np.array(nt.select(x, mean + rng.normal(size=len(x)), rng=rng).columns)
        return {"true": np.sum(chosen < 5), "other": np.sum(chosen >= 5)}

    return means(settings, {"planted": (60, 11) if settings.quick else (2000, 100)}, trial)


def mrmr(x, y, count):
    """Each column's F statistic over its mean correlation with the chosen ones."""
    from sklearn.feature_selection import f_classif

    relevance, redundancy, chosen = f_classif(x, y)[0], np.abs(np.corrcoef(x.T)), []
    for _ in range(count):
        scores = relevance / (redundancy[:, chosen].mean(axis=1) if chosen else 1)
        scores[chosen] = -np.inf
        chosen.append(int(scores.argmax()))
    return chosen


def real(settings):
    """A forest's accuracy on a held-out third. The peers get as many columns as `select` chose."""
    from sklearn import datasets
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.feature_selection import mutual_info_classif
    from sklearn.model_selection import train_test_split

    def trial(table, rng):
        seed = int(rng.integers(2**31))
        x, y = table
        known, new, labels, answers = train_test_split(
            x, y, test_size=1 / 3, stratify=y, random_state=seed
        )
        varying = known.std(axis=0) > 0
        known, new = known[:, varying], new[:, varying]
        ours = nt.select(known, pd.Categorical(labels), rng=rng).columns
        ranked = np.argsort(-mutual_info_classif(known, labels, random_state=seed))
        choices = {
            "select": ours,
            "mutual_info_classif": ranked[: len(ours)],
            "mrmr": mrmr(known, labels, len(ours)),
            "all": slice(None),
        }
        row = {"columns": x.shape[1], "chosen": len(ours)}
        for method, columns in choices.items():
            forest = RandomForestClassifier(2 if settings.quick else 100, random_state=seed)
            row[method] = forest.fit(known[:, columns], labels).score(new[:, columns], answers)
        return row

    tables = {"wine": datasets.load_wine(return_X_y=True)}
    if not settings.quick:
        images, digits = datasets.load_digits(return_X_y=True)
        pair = np.isin(digits, [3, 8])
        tables["breast cancer"] = datasets.load_breast_cancer(return_X_y=True)
        tables["digits 3 and 8"] = images[pair], digits[pair]
    return means(settings, tables, trial)


BENCHMARKS = {
    "select-planted": Benchmark("Five true columns among 100.", planted, 10),
    "select-real": Benchmark("Selection in real tables, beside two peers.", real, 6, ("sklearn",)),
}
