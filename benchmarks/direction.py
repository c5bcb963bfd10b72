"""Every direction method on the simulated families, and on the suites in a data folder.

python benchmarks/direction.py [DATA_FOLDER]    # docs/data.md describes the folder
"""

import sys
import time
from pathlib import Path

import numpy as np

import nntests as nt

METHODS = ["auto", "lsnm", "anm", "reci", "igci", "umi", "capacity", "entropy"]
SUITES = ["simulated-pairs/SIM", "simulated-pairs/LS", "tuebingen"]
RECORDS = {
    "cut in two": np.sign,
    "cut in five": lambda y: np.digitize(y, [-1, -0.3, 0.3, 1]),
    "floored": lambda y: np.maximum(y, 0),
    "capped": lambda y: np.minimum(y, np.quantile(y, 0.95)),
}


def verdicts(draw, runs=100):
    answers = [
        nt.causal_direction(*draw(np.random.default_rng(seed))).direction for seed in range(runs)
    ]
    return {answer: answers.count(answer) for answer in ("x->y", "y->x", "undecided")}


def follow(curve, record=np.positive):
    def draw(rng):
        x, noise = rng.normal(size=(2, 500))
        return x, record(curve(x) + noise / 2)

    return draw


if __name__ == "__main__":
    pairs = nt.direction_benchmark("simulated", METHODS, simulated_pairs=50, rng=0).pairs
    pairs["family"] = pairs["pair"].str.split().str[0]
    print(
        pairs.pivot_table("correct", "family", "method", margins=True, sort=False)
        .round(2)
        .to_string()
    )
    for name, curve in (
        ("independent", np.zeros_like),
        ("linear Gaussian", np.positive),
        ("tanh", np.tanh),
        ("square", np.square),
    ):
        print(name, verdicts(follow(curve)), flush=True)
    for name, record in RECORDS.items():
        print("effect", name, verdicts(follow(np.positive, record)), flush=True)
    if sys.argv[1:]:
        start = time.perf_counter()
        for suite in SUITES:
            nt.direction_benchmark(Path(sys.argv[1], suite), rng=0)
        print(f"auto on all three suites: {time.perf_counter() - start:.0f} s")
        for suite in SUITES:
            print(suite, nt.direction_benchmark(Path(sys.argv[1], suite), METHODS, rng=0), sep="\n")
