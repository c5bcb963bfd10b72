"""Runs benchmarks, and saves their tables under benchmarks/results/ with the commit and the seed.

    python benchmarks/run.py NAME ... [--runs N] [--seed S] [--only CASE ...] [--out FOLDER]
    python benchmarks/run.py --quick [NAME ...]

Without a name, it lists the benchmarks. A run of only some cases is printed and not saved.
`--quick` runs a small part of each benchmark, saves nothing, and fails if one breaks or no longer
gives the columns of its saved table.
"""

import argparse
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

from cases import all_benchmarks
from cases.common import RESULTS, Settings, saved
from joblib import Parallel, delayed, parallel_config

import nntests as nt

QUICK_RUNS = 2


def commit():
    """Of the package that is measured, marked if its source has changed since."""

    def git(*words):
        folder = Path(nt.__file__).parent
        return subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True).stdout

    name = git("rev-parse", "--short", "HEAD").strip() or "unknown"
    return f"{name} with changes" if git("status", "--porcelain", ".") else name


def machine():
    from llvmlite.binding import get_host_cpu_name

    return f"{os.cpu_count()} cores, {platform.machine()} ({get_host_cpu_name()})"


def run(name, benchmark, options):
    if missing := benchmark.missing():
        sys.exit(f"{name} needs {', '.join(missing)}; see CONTRIBUTING.md.")
    settings = Settings(options.runs or benchmark.runs, options.seed, options.only)
    facts = {"commit": commit(), "seed": settings.seed, "runs": settings.runs}
    if benchmark.timed:
        facts["machine"] = machine()
    start = time.perf_counter()
    with parallel_config(n_jobs=options.jobs):
        table = benchmark.measure(settings)
    facts["seconds"] = round(time.perf_counter() - start)
    print(table.to_string(index=False, float_format="{:.4g}".format), flush=True)
    if not options.only:
        lines = [benchmark.about, *(f"{key}: {value}" for key, value in facts.items())]
        text = "".join(f"# {line}\n" for line in lines)
        text += table.to_csv(index=False, float_format="{:#.5g}".format)
        (options.out / f"{name}.csv").write_text(text, encoding="utf-8")


def check(name):
    """A line on a quick run, and whether that run agrees in form with the saved table."""
    benchmark, start = all_benchmarks()[name], time.perf_counter()
    if missing := benchmark.missing():
        return f"{name}: skipped, as it needs {', '.join(missing)}", True
    with parallel_config(backend="sequential"):
        table = benchmark.measure(Settings(QUICK_RUNS, 0, [], quick=True))
    line = f"{name}: {len(table)} rows in {time.perf_counter() - start:.1f} s"
    if not (RESULTS / f"{name}.csv").exists():
        return f"{line}, but it has no saved table", False
    if unsaved := set(map(str, table.columns)) - set(saved(name)[0].columns):
        return f"{line}, but its saved table lacks {sorted(unsaved)}", False
    return line, not table.empty


def main():
    benchmarks = all_benchmarks()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--quick", action="store_true", help="only check that they still work")
    parser.add_argument("--runs", type=int, help="for each case; each benchmark has a default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[], metavar="CASE")
    parser.add_argument("--out", type=Path, default=RESULTS)
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default all cores")
    options = parser.parse_args()
    if unknown := set(options.names) - set(benchmarks):
        parser.error(f"there is no benchmark {min(unknown)!r}; run without a name for the list")
    if options.quick:
        checks, sound = (delayed(check)(name) for name in options.names or benchmarks), True
        for line, passed in Parallel(options.jobs, return_as="generator")(checks):
            print(line, flush=True)
            sound &= passed
        sys.exit(not sound)
    for name in options.names:
        run(name, benchmarks[name], options)
    if not options.names:
        for name, benchmark in benchmarks.items():
            print(f"{name:24} {benchmark.about}")


if __name__ == "__main__":
    main()
