"""Do the tests notice small faults? Plants them one at a time in a temporary copy of the package.

    python benchmarks/mutations.py [WORD ...]
    python benchmarks/mutations.py --check

Words choose the mutations whose area or name contains them. `--check` only checks that every
mutation still matches the source. The exit status is 1 if fewer than nine in ten are caught.
Run the tests once beforehand, so that the copy starts with compiled kernels.
"""

import multiprocessing
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[1]
ENOUGH, MOST_SECONDS = 0.9, 600


class Mutation(NamedTuple):
    """`old` is code that occurs exactly once in `path`, a file of the package."""

    name: str
    path: str
    old: str
    new: str


# A run stops at its first failure, so the quick files come first.
TESTS = {
    "inputs": ["inputs/test_labels_and_ties.py", "inputs/test_inputs.py"],
    "resampling": [
        "resampling/test_combine.py",
        "resampling/test_pvalues.py",
        "inference/test_permutation_tests.py",
    ],
    "designs": ["resampling/test_schemes.py", "temporal/test_memory.py"],
    "drift": ["inference/test_separation.py", "analyses/test_explanation.py"],
    "conditioning": ["conditioning/test_regression.py", "conditioning/test_given.py"],
    "default": ["statistics/test_families.py", "statistics/test_row_order.py"],
}

_DEFAULT = "statistics/multiscale/"
# fmt: off
MUTATIONS = {
    "inputs": [
        Mutation("pair rows by position, not by label", "inputs/frames.py",
                 "argument = argument.rows(order)", "pass"),
        Mutation("match columns by position, not by name", "inputs/frames.py",
                 "frame=argument.frame.iloc[:, order]", "frame=argument.frame"),
        Mutation("omit only rows that are wholly missing", "inputs/variables.py",
                 "return ~missing.any(axis=1)", "return ~missing.all(axis=1)"),
        Mutation("let infinities through", "inputs/variables.py",
                 "if infinite.any():", "if infinite.all():"),
        Mutation("treat ordered categories as unordered", "inputs/variables.py",
                 "categorical[position] = not ordered", "categorical[position] = True"),
        Mutation("leave 0.1 + 0.2 apart from 0.3", "inputs/variables.py",
                 "    join_split_ties(values)\n", ""),
        Mutation("do not scale the columns", "inputs/points.py",
                 "column /= units[position]", "pass"),
        Mutation("let an outlier inflate the spread", "inputs/points.py",
                 "_OUTLIER_REACH = 3.0", "_OUTLIER_REACH = 3e9"),
        Mutation("spread ties beyond their grid cell", "inputs/ties.py",
                 "uniform(-0.5, 0.5, steps.shape)", "uniform(-5, 5, steps.shape)"),
        Mutation("code equally common levels by first appearance", "inputs/categories.py",
                 "start[np.lexsort((shuffle, -count[start]))]",
                 'np.argsort(-count, kind="stable")'),
        Mutation("match ids by position, not by label", "inputs/groups.py",
                 "return frame.loc[wanted]", "return frame"),
        Mutation("read every time in nanoseconds", "inputs/columns.py",
                 "_TICKS_PER_SECOND[np.datetime_data(times.dtype)[0]]", '_TICKS_PER_SECOND["ns"]'),
    ],
    "resampling": [
        Mutation("ignore the weights in combine", "resampling/combine.py",
                 "np.array([component.weight for component in components], dtype=float)",
                 "np.ones(len(components))"),
        Mutation("raise inside the extrapolation", "resampling/pvalues.py",
                 "scale = _CAUTION * np.mean(tail[1:] - tail[0])", "raise RuntimeError"),
        Mutation("extrapolate without caution", "resampling/pvalues.py",
                 "scale = _CAUTION * np.mean(", "scale = np.mean("),
        Mutation("do not count ties as hits", "resampling/pvalues.py",
                 "(excess(scores) >= 0)", "(scores > scores[0])"),
        Mutation("forget the observed arrangement in a shared null", "resampling/pvalues.py",
                 "(1 + hits) / (1 + resamples)", "hits / resamples"),
        Mutation("let rounding split ties in a shared null", "resampling/pvalues.py",
                 "observed - tie_tolerance(null, resolution)", "observed"),
        Mutation("ignore a component's resolution", "resampling/combine.py",
                 "[c.resolution for c in components]", "0"),
        Mutation("ignore the lower tail of a two-sided component", "resampling/combine.py",
                 "neg_log_tail(-z[:, both])", "neg_log_tail(z[:, both])"),
        Mutation("ignore a component's skew", "kernels/gamma_tails.py",
                 "_MOST_SKEW = 0.05, 4.0", "_MOST_SKEW = 0.05, 0.05"),
        Mutation("put the observed arrangement in every batch", "resampling/engine.py",
                 "if span.start == 0:", "if span.start >= 0:"),
    ],
    "designs": [
        Mutation("shuffle across strata", "designs/plans.py",
                 "Shuffle(codes[rows], None", "Shuffle(0 * codes[rows], None"),
        Mutation("take every variance of a series as known", "temporal/memory.py",
                 "self.spread[..., None] * _NODES", "0 * _NODES"),
        Mutation("never reverse a piece of a series", "resampling/schemes.py",
                 "np.arange(self.pieces) & 1", "np.arange(self.pieces) & 0"),
    ],
    "drift": [
        Mutation("judge a region on the rows that chose it", "reduction/total_variation.py",
                 "trains = folds != fold", "trains = folds >= 0"),
        Mutation("let a single row trade places with a bundle", "designs/units.py",
                 "(2 * strata + single)[firsts]", "(2 * strata)[firsts]"),
        Mutation("write users' text as markup", "reports/drift.py",
                 "autoescape=True", "autoescape=False"),
    ],
    "conditioning": [
        Mutation("leave the confounders out of the cache's key", "conditioning/regression.py",
                 "cached(make, block, np.array(degree), *inputs)",
                 "cached(make, block, np.array(degree))"),
        Mutation("do not correct for the number of components", "conditioning/regression.py",
                 "float(sidak_tail(statistic, weights))",
                 'float(np.exp(-components["score"].max()))'),
        Mutation("call the regression's p-value exact", "conditioning/regression.py",
                 "exact=False", "exact=True"),
        Mutation("treat a cluster's rows as independent", "conditioning/covariance.py",
                 "Products(basis, units)", "Products(basis, None)"),
        Mutation("test the wrong side", "conditioning/covariance.py",
                 "- sign * scores.values[0]", "+ sign * scores.values[0]"),
        Mutation("drop Bonferroni from the strongest pair", "conditioning/covariance.py",
                 "-logs.min() - np.log(len(logs))", "-logs.min()"),
        Mutation("allow nothing for unlearnt confounding", "conditioning/products.py",
                 "biases = size * (", "biases = 0 * ("),
        Mutation("ignore the learner", "conditioning/residuals.py",
                 "[] if learner is None else", "[] if True else"),
        Mutation("adjust a tied column as a continuous one", "conditioning/residuals.py",
                 "if tied := is_tied(column):",
                 "if tied := False:"),
        Mutation("take a mostly-zero confounder for a discrete one", "conditioning/strata.py",
                 "if few_alone and shared else", "if shared else"),
        Mutation("compare samples that do not overlap", "conditioning/overlap.py",
                 "<= _MISPLACED * fewest", "< 0"),
    ],
    "default": [
        Mutation("drop the shuffle in RowOrder", _DEFAULT + "ranked.py",
                 "np.random.default_rng(seed).permutation(len(points))", "np.arange(len(points))"),
        Mutation("remove every neighbourhood", _DEFAULT + "ranked.py",
                 "if self.cells is not None:\n            return None", "return None"),
        Mutation("shuffle x and y alike", _DEFAULT + "pair.py",
                 "RowOrder(y, seed + 1)", "RowOrder(y, seed)"),
        Mutation("keep the codes of equally common levels", _DEFAULT + "ranked.py",
                 "points = _ties_between_levels_shuffled(points, shuffle)", "pass"),
        Mutation("keep one principal score", _DEFAULT + "ranked.py",
                 "self.axes[:_MOST_SCORES]", "self.axes[:1]"),
        Mutation("do not centre within strata", _DEFAULT + "ranked.py",
                 "response -= features.group_means(self._strata, response)", "pass"),
        Mutation("remove the sums over neighbourhoods", _DEFAULT + "families/__init__.py",
                 "    neighbourhoods,\n", ""),
        Mutation("remove the close pairs", _DEFAULT + "families/__init__.py",
                 "    close_pairs,\n", ""),
        Mutation("give the trend a tenth of its weight", _DEFAULT + "families/trend.py",
                 "name: pair.weight(name) for", "name: pair.weight(name) / 10 for"),
        Mutation("weight neighbourhoods by k, not by its share", _DEFAULT + "weights.py",
                 "size / (k + 1)", "256 / (k + 1)"),
        Mutation("look for periods with cosines only", _DEFAULT + "families/period.py",
                 "(squares[::2] + squares[1::2])", "squares[::2]"),
        Mutation("forget to square the principal components", _DEFAULT + "families/covariance.py",
                 "standardised(axes) ** 2", "standardised(axes)"),
        Mutation("take the spread from the linear curves", _DEFAULT + "ranked.py",
                 "self.raw_scores, 2)[1]", "self.raw_scores, 2)[0]"),
        Mutation("average where one column should stand out", _DEFAULT + "terms.py",
                 "squares.max(axis=(0, 1))", "squares.mean(axis=(0, 1))"),
        Mutation("make each row its own nearest neighbour", _DEFAULT + "search.py",
                 "keys[:, 1:]", "keys[:, :-1]"),
        Mutation("give tied values their lowest rank", "numerics/features.py",
                 "(edges[:-1] + edges[1:])", "(2 * edges[:-1] + 1)"),
    ],
}
# fmt: on


def mutated(root, mutation):
    source = (root / "nntests" / mutation.path).read_text(encoding="utf-8")
    if (count := source.count(mutation.old)) != 1:
        sys.exit(
            f"The mutation {mutation.name!r} needs {mutation.old!r} once in {mutation.path}, "
            f"but it is there {count} times; update the mutation."
        )
    return source.replace(mutation.old, mutation.new)


def run_pytest(copy, files, keep_bytecode):
    """In a process of its own, which has not imported the package."""
    os.chdir(copy)
    sys.path.insert(0, str(copy))
    os.environ["PYTHONPATH"] = str(copy)
    # Python would take one mutant's bytecode for another's of the same size and second.
    sys.dont_write_bytecode = not keep_bytecode
    os.environ["PYTHONDONTWRITEBYTECODE"] = "" if keep_bytecode else "1"
    import nntests

    assert Path(nntests.__file__).is_relative_to(copy), nntests.__file__
    with open("log", "w", encoding="utf-8") as sys.stdout:
        status = pytest.main(["-xq", "--tb=line", "-rfE", *(f"tests/{name}" for name in files)])
    sys.stdout = sys.__stdout__
    sys.exit(status)


def first_failure(context, copy, files, keep_bytecode=False):
    """The name of the first test that fails, or None. Any other end is no verdict."""
    (copy / "log").write_text("")
    process = context.Process(target=run_pytest, args=(copy, files, keep_bytecode))
    process.start()
    process.join(MOST_SECONDS)
    process.kill()
    process.join()
    log = (copy / "log").read_text(encoding="utf-8")
    failed = [line for line in log.splitlines() if line.startswith("FAILED ")]
    if process.exitcode != bool(failed):
        sys.exit(f"pytest ended with status {process.exitcode}:\n{log}")
    return failed[0].removeprefix("FAILED tests/").split(" - ")[0] if failed else None


def processes():
    """Where processes can fork, the libraries are imported once for all runs."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["numba", "pandas", "pytest", "scipy.signal", "scipy.stats"])
    return context


def survivors(chosen, copy):
    # copytree keeps the times of modification, by which Numba judges its cache.
    for folder in ("nntests", "tests", "benchmarks"):
        shutil.copytree(ROOT / folder, copy / folder)
    shutil.copy2(ROOT / "pyproject.toml", copy)
    context, files = processes(), dict.fromkeys(name for area, _ in chosen for name in TESTS[area])
    if failure := first_failure(context, copy, list(files), keep_bytecode=True):
        sys.exit(f"{failure} fails without any mutation; mend that first.")
    print("The unmutated copy passes.", flush=True)
    for area, mutation in chosen:
        path = copy / "nntests" / mutation.path
        source, original = mutated(copy, mutation), path.replace(copy / "original")
        path.write_text(source, encoding="utf-8")
        failure = first_failure(context, copy, TESTS[area])
        original.replace(path)
        print(f"{area:13}{mutation.name:50}{failure or 'SURVIVED'}", flush=True)
        if not failure:
            yield mutation


def main(words):
    chosen = [(area, mutation) for area, listed in MUTATIONS.items() for mutation in listed]
    for _, mutation in chosen:
        compile(mutated(ROOT, mutation), mutation.path, "exec")
    if words == ["--check"]:
        return print(f"All {len(chosen)} mutations match the source.")
    chosen = [(a, m) for a, m in chosen if any(w in f"{a} {m.name}" for w in words or [""])]
    if not chosen:
        sys.exit(f"No mutation's area or name contains any of {words}.")
    with tempfile.TemporaryDirectory() as folder:
        caught = len(chosen) - len(list(survivors(chosen, Path(folder).resolve())))
    print(f"Caught {caught} of {len(chosen)}.")
    sys.exit(int(caught < ENOUGH * len(chosen)))


if __name__ == "__main__":
    main(sys.argv[1:])
