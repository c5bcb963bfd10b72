"""The tables of the papers' experiments. The scripts in examples/ compute them.

A full run also renews its script's picture in docs/figures/.
"""

import contextlib
import io
import runpy
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pandas as pd

from ..common import DATA, Benchmark

ROOT = Path(__file__).parents[3]
MNIST, SACHS = DATA / "mnist", DATA / "sachs"


def example(name, settings, *arguments, repeats=True):
    """Runs a script, and gives its variables."""
    words = [name, *map(str, arguments)]
    if repeats:
        words += ["--runs", str(settings.runs), "--seed", str(settings.seed)]
    if settings.quick:
        words.append("--quick")
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch if settings.quick or settings.only else ROOT / "docs"),
        contextlib.redirect_stdout(io.StringIO()),
        mock.patch.multiple(sys, argv=words, path=[str(ROOT / "examples"), *sys.path]),
    ):
        return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))


def convergence(settings):
    table = pd.concat(example("convergence", settings)["summaries"], names=["d"]).reset_index()
    return table[table["n"] == table["n"].max()]


def digits(settings):
    table = pd.DataFrame(example("digits", settings, DATA)["table"])
    missed = 1 - table.pivot_table("power", "n", "test", sort=False)
    return missed.rename(columns=lambda test: test.replace("KL, k =", "k")).reset_index()


def trends(settings):
    scripts = {"cascade": ["cascade", settings], "Sachs": ["sachs_strength", settings, DATA]}
    found = {name: example(*scripts[name])["trend"].recovery for name in settings.chosen(scripts)}
    table = pd.concat(found, names=["data"]).reset_index("data")
    return table[table["fraction"] == table["fraction"].min()]


def graph(settings):
    scores = example("sachs_pc", settings, DATA, repeats=False)["scores"]
    return pd.DataFrame.from_dict(scores, orient="index").reset_index(names="test")


BENCHMARKS = {
    "paper-convergence": Benchmark(
        "The divergence estimate with three choices of k.", convergence, 50, needs=("matplotlib",)
    ),
    "paper-digits": Benchmark(
        "Differences between digits that are missed.", digits, 200, needs=("matplotlib", MNIST)
    ),
    "paper-trends": Benchmark(
        "Orders of strength that subsamples keep.", trends, 30, needs=("matplotlib", SACHS)
    ),
    "sachs-graph": Benchmark(
        "Edges that PC finds in the Sachs data.", graph, 1, needs=("causallearn", SACHS), timed=True
    ),
}
