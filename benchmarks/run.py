"""Runs a benchmark, and saves its table under benchmarks/results/ with the commit and the seed.

    python benchmarks/run.py NAME [--runs N] [--seed S] [--only CASE ...] [--out FOLDER]

Without a name, it lists the benchmarks. A run of only some cases is printed and not saved.
"""

import argparse
import subprocess
from pathlib import Path

from cases import real, series
from cases.common import Settings
from joblib import parallel_config

import nntests as nt

BENCHMARKS = real.BENCHMARKS | series.BENCHMARKS


def commit():
    """Of the package that is measured, marked if its source has changed since."""

    def git(*words):
        folder = Path(nt.__file__).parent
        return subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True).stdout

    name = git("rev-parse", "--short", "HEAD").strip() or "unknown"
    return f"{name} with changes" if git("status", "--porcelain", ".") else name


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", nargs="?", choices=BENCHMARKS, metavar="NAME")
    parser.add_argument("--runs", type=int, help="for each case; each benchmark has a default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[], metavar="CASE")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default all cores")
    options = parser.parse_args()
    if options.name is None:
        for name, benchmark in BENCHMARKS.items():
            print(f"{name:16} {benchmark.about}")
        return
    benchmark, measured = BENCHMARKS[options.name], commit()
    settings = Settings(options.runs or benchmark.runs, options.seed, options.only)
    with parallel_config(n_jobs=options.jobs):
        table = benchmark.measure(settings).round(4)
    print(table.to_string(index=False))
    if not options.only:
        facts = {"commit": measured, "seed": settings.seed, "runs": settings.runs}
        lines = [benchmark.about, *(f"{key}: {value}" for key, value in facts.items())]
        text = "".join(f"# {line}\n" for line in lines) + table.to_csv(index=False)
        (options.out / f"{options.name}.csv").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
