"""`change_points` on annotated real series, and on simulated ones with and without changes."""

import json
from functools import partial

import numpy as np
import pandas as pd

import nntests as nt

from ..common import DATA, Benchmark, is_present
from ..repeats import means
from .changing_series import HARD, KINDS, NULLS, OTHER_KINDS, SLOW_NULLS, regimes

TURING = DATA / "turing"
REAL_MARGIN, SIMULATED_MARGIN = 5, 10
PENALTIES = [2, 2.25, 2.5, 2.75, 3]


def positions(rows, rng):
    return nt.change_points(rows, rng=rng, n_jobs=1)["position"].tolist()


def matched(found, truth, margin):
    """How many true changes have a found one of their own within `margin` rows."""
    left, hits = list(found), 0
    for cut in sorted(truth):
        if left and abs((nearest := min(left, key=lambda c: abs(c - cut))) - cut) <= margin:
            left.remove(nearest)
            hits += 1
    return hits


def annotated_f1(found, annotations):
    """As van den Burg and Williams (2020) define it: position 0 counts as a change."""
    found, marked = [0, *found], [{0, *cuts} for cuts in annotations]
    precision = matched(found, set.union(*marked), REAL_MARGIN) / len(found)
    recall = np.mean([matched(found, cuts, REAL_MARGIN) / len(cuts) for cuts in marked])
    return 2 * precision * recall / (precision + recall)


def covering(found, marked, n):
    """The best Jaccard overlap of each marked segment with a found one, averaged over the rows."""
    segments = (np.searchsorted(sorted(cuts), np.arange(n), "right") for cuts in (marked, found))
    shared = pd.crosstab(*segments).to_numpy()
    lengths = shared.sum(axis=1)
    overlaps = shared / (lengths[:, None] + shared.sum(axis=0) - shared)
    return lengths @ overlaps.max(axis=1) / n


def _on_annotated(name, rng):
    columns = json.loads((TURING / f"{name}.json").read_text())["series"]
    rows = np.transpose([column["raw"] for column in columns])
    annotations = json.loads((TURING / "annotations.json").read_text())[name].values()
    found = positions(rows, rng)
    return {
        "rows": len(rows),
        "marked": np.median([len(cuts) for cuts in annotations]),
        "reported": len(found),
        "f1": annotated_f1(found, annotations),
        "covering": np.mean([covering(found, cuts, len(rows)) for cuts in annotations]),
    }


def real(settings):
    published = pd.read_csv(TURING / "published.csv", index_col="series")
    # The series of quality control are simulated.
    names = {name: name for name in published.index if not name.startswith("quality_control")}
    table = means(settings, names, _on_annotated).set_index("case").join(published)
    table.loc["mean"] = table.drop(columns=["rows", "marked", "reported"]).mean()
    return table.reset_index()


def real_figures(table):
    return {"series": table["reported"].count(), "silent": table["reported"].eq(0).sum()}


def level(nulls, settings):
    return means(settings, nulls, lambda draw, rng: {"any": bool(positions(draw(rng), rng))})


def f1(found, truth):
    return 2 * matched(found, truth, SIMULATED_MARGIN) / (len(found) + len(truth))


def _scores(draw, rng):
    rows, truth = draw(rng)
    found = positions(rows, rng)
    return {"f1": f1(found, truth), "too_many": len(found) > len(truth)}


def by_ruptures(rows):
    """Its changes at each penalty, on standardised numbers or on indicators of labels."""
    import ruptures

    if rows.dtype.kind == "U":
        signal = pd.get_dummies(rows).to_numpy(float)
    else:
        signal = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    fit = ruptures.KernelCPD("rbf", min_size=4).fit(signal)
    return {penalty: fit.predict(pen=penalty)[:-1] for penalty in PENALTIES}


def _scores_of_ruptures(draw, rng):
    rows, truth = draw(rng)
    return {penalty: f1(found, truth) for penalty, found in by_ruptures(rows).items()}


def kinds(settings):
    """ruptures gets the same series, and the penalty that is its best on the main kinds."""
    cases = {name: partial(regimes, kind=kind) for name, kind in (KINDS | OTHER_KINDS).items()}
    table = means(settings, cases, _scores).set_index("case")
    main = table.index.isin(KINDS)
    if is_present("ruptures"):
        theirs = means(settings, cases, _scores_of_ruptures).set_index("case")
        best = theirs[main].mean().idxmax() if main.any() else np.median(PENALTIES)
        table = table.assign(ruptures=theirs[best], penalty=best)
    mean = table[main].mean().to_frame("mean of the kinds above").T
    return pd.concat([table[main], mean, table[~main]]).reset_index(names="case")


def hard(settings):
    return means(settings, HARD, _scores)


BENCHMARKS = {
    "changes-real": Benchmark(
        "Change points of annotated real series.", real, 10, (TURING,), figures=real_figures
    ),
    "changes-level": Benchmark(
        "False changes in series that have none.", partial(level, NULLS), 400
    ),
    "changes-slow-level": Benchmark(
        "False changes where the level moves slowly.", partial(level, SLOW_NULLS), 100
    ),
    "changes-kinds": Benchmark("F1 for each kind of change, beside ruptures.", kinds, 80),
    "changes-hard": Benchmark("F1 for many or short changes, and dependent rows.", hard, 25),
}
