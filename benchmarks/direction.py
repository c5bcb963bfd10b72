"""How often `causal_direction` is right, and whether its confidence can be believed.

python benchmarks/direction.py families       # accuracy on fresh pairs of each fitted family
python benchmarks/direction.py confidence     # calibration on the families that are held out
python benchmarks/direction.py cases          # the answers in some plain cases
python benchmarks/direction.py time
python benchmarks/direction.py suites DATA [METHOD ...]    # docs/data.md describes the folder
"""

import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import nntests as nt
from nntests.causal.generators import FITTED, HELD_OUT

SUITES = ["simulated-pairs/SIM", "simulated-pairs/LS", "tuebingen"]
BINS = [0.5, 0.65, 0.8, 0.95, 1]
# Each is a function of a standard normal x, standard normal noise e, and the generator.
CASES = {
    "noise alone": lambda x, e, rng: (x, e),
    "x + normal noise": lambda x, e, rng: (x, x + e),
    "x + uniform noise": lambda x, e, rng: (x, x + rng.uniform(-1.73, 1.73, len(x))),
    "x + Laplace noise": lambda x, e, rng: (x, x + rng.laplace(0, 0.707, len(x))),
    "x and noise uniform": lambda x, e, rng: np.cumsum(rng.random((2, len(x))), axis=0),
    "x and noise Laplace": lambda x, e, rng: np.cumsum(rng.laplace(size=(2, len(x))), axis=0),
    "tanh x + e / 2": lambda x, e, rng: (x, np.tanh(x) + e / 2),
    "x^2 + e / 2": lambda x, e, rng: (x, x**2 + e / 2),
    "binary x, x + e": lambda x, e, rng: (x > 0, (x > 0) + e),
    "binary x, 3x + e": lambda x, e, rng: (x > 0, 3 * (x > 0) + e),
    "binary x, x + skewed noise": lambda x, e, rng: (x > 0, (x > 0) + rng.exponential(size=len(x))),
    "five-level x, x + e / 2": lambda x, e, rng: (k := rng.integers(0, 5, len(x)), k + e / 2),
    "cut in two": lambda x, e, rng: (x, x + e > 0),
    "cut in five": lambda x, e, rng: (x, np.digitize(x + e, [-1.2, -0.4, 0.4, 1.2])),
    "floored": lambda x, e, rng: (x, np.maximum(x + e, 0)),
    "capped": lambda x, e, rng: (x, np.minimum(x + e, 2.3)),
    "floored, with jitter": lambda x, e, rng: (x, np.maximum(x + e, 0) + rng.normal(0, 0.01, 500)),
    "ranks": lambda x, e, rng: (x, stats.rankdata(x + e)),
    "logarithm": lambda x, e, rng: (x, np.log(x + e - min(x + e) + 0.5)),
    "exponential": lambda x, e, rng: (x, np.exp(x + e)),
}


def families():
    """The seeds differ from those of the fit."""
    for seed, name in enumerate(FITTED):
        result = nt.direction_benchmark(name, simulated_pairs=100, rng=seed)
        print(f"{name:22} {result.summary['accuracy'].item():.2f}", flush=True)


def report(answers):
    """Accuracy by confidence, from rows of `right`, `decided`, `confidence` and `weight`."""

    def means(part):
        figures = part[["confidence", "right", "decided"]].astype(float)
        return (part["weight"] @ figures / part["weight"].sum()).to_dict() | {"pairs": len(part)}

    parts = dict(list(answers.groupby(pd.cut(answers["confidence"], BINS, include_lowest=True))))
    parts |= {"decided": answers[answers["decided"]], "all": answers}
    if "family" in answers:
        parts |= dict(list(answers.groupby("family")))
    print(pd.DataFrame({str(name): means(part) for name, part in parts.items()}).T.round(3))


def judged(answer, truth):
    return {
        "right": (np.sign(answer.score) * truth + 1) / 2,
        "decided": answer.direction != "undecided",
        "confidence": answer.confidence,
    }


def confidence():
    rows = []
    for place, (name, family) in enumerate(HELD_OUT.items()):
        for number, n in enumerate([100, 300, 1000] * 80):
            answer = nt.causal_direction(*family(n, np.random.default_rng([place, number])))
            rows.append(judged(answer, 1) | {"family": name, "weight": 1})
    report(pd.DataFrame(rows))


def cases():
    for name, case in CASES.items():
        answers = [
            nt.causal_direction(*case(*rng.normal(size=(2, 500)), rng)).direction
            for rng in map(np.random.default_rng, range(100))
        ]
        print(f"{name:28}", {a: answers.count(a) for a in ("x->y", "y->x", "undecided")})


def time():
    for n in (100, 1000, 20_000):
        pair = FITTED["additive"](n, np.random.default_rng(0))
        seconds = min(timeit.repeat(partial(nt.causal_direction, *pair), number=1, repeat=5))
        print(f"{n} rows: {seconds:.3f} s")


def suites(folder, *methods):
    for suite in SUITES:
        answers = []

        def auto(x, y, answers=answers):
            answers.append(nt.causal_direction(x, y))
            return answers[-1]

        # One job keeps `answers` in this process, and in the order of the pairs.
        result = nt.direction_benchmark(Path(folder, suite), [auto, *methods], rng=0, n_jobs=1)
        print(suite, result, sep="\n")
        pairs = result.pairs.query("method == 'auto'")
        rows = [judged(*row) for row in zip(answers, pairs["truth"], strict=True)]
        report(pd.DataFrame(rows).assign(weight=pairs["weight"].to_numpy()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (families, confidence, cases, time, suites)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])
