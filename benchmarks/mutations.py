"""Do the tests notice small faults? Plants them one at a time in a temporary copy of the checkout.

    python benchmarks/mutations.py MODULE ... [--count N] [--seed S] [--tests PATH ...]

A mutant changes one comparison, operator or constant in a module's syntax tree. A seeded sample of
them is run against the tests of that module's layer. Those that survive show a missing test, or a
change that makes no difference, so read them; the exit status is 1 if there are any. Run the tests
once beforehand, so that the copy starts with compiled kernels.
"""

import argparse
import ast
import copy
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
# A mutant that makes the tests so many times slower is taken to hang, and counts as caught.
PATIENCE = 5
OPPOSITES = [
    (ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn), (ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.FloorDiv, ast.Mod),
    (ast.And, ast.Or), (ast.BitAnd, ast.BitOr),
    ("min", "max"), ("minimum", "maximum"), ("any", "all"),
]  # fmt: skip
SWAPS = dict(OPPOSITES) | {second: first for first, second in OPPOSITES}


class Mutant(NamedTuple):
    line: int
    change: str
    source: str


def changed(node, **fields):
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def faults(node):
    """The nodes that could stand in this one's place by mistake."""
    match node:
        case ast.Compare(ops=ops):
            for place, op in enumerate(ops):
                yield changed(node, ops=[*ops[:place], SWAPS[type(op)](), *ops[place + 1 :]])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in SWAPS:
            yield changed(node, op=SWAPS[type(op)]())
        case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.Invert()):
            yield node.operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(value=float(value)):
            yield ast.Constant(2 * value or 1.0)
        case ast.Name(id=name) if name in SWAPS:
            yield changed(node, id=SWAPS[name])
        case ast.Attribute(attr=name) if name in SWAPS:
            yield changed(node, attr=SWAPS[name])


def variants(node):
    """(a part of the tree, its fault, the tree with that fault). Annotations are left alone."""
    for fault in faults(node):
        yield node, fault, fault
    for field, value in ast.iter_fields(node):
        if isinstance(value, ast.AST) and field not in ("annotation", "returns"):
            for part, fault, new in variants(value):
                yield part, fault, changed(node, **{field: new})
        elif isinstance(value, list):
            for place, child in enumerate(value):
                for part, fault, new in variants(child) if isinstance(child, ast.AST) else ():
                    children = [*value[:place], new, *value[place + 1 :]]
                    yield part, fault, changed(node, **{field: children})


def mutants(source):
    return [
        Mutant(part.lineno, f"{ast.unparse(part)} -> {ast.unparse(fault)}", ast.unparse(tree))
        for part, fault, tree in variants(ast.parse(source))
    ]


def passes(folder, tests, timeout=None):
    """`python -m` puts the folder first on the path, so the copy of the package is imported."""
    environment = os.environ | {"PYTHONPATH": str(folder)}
    if (
        timeout
    ):  # Python would take one mutant's bytecode for another's of the same size and second.
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", *map(str, tests)]
    try:
        run = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        return False
    return run.returncode == 0


def survivors(folder, module, tests, count, seed):
    path, start = folder / module, time.perf_counter()
    if not passes(folder, tests):
        sys.exit(f"pytest fails on {' '.join(map(str, tests))} without any mutation.")
    timeout, source = PATIENCE * (time.perf_counter() - start), path.read_text(encoding="utf-8")
    every, found = mutants(source), []
    sample = sorted(random.Random(seed).sample(every, min(count, len(every))))
    for mutant in sample:
        path.write_text(mutant.source, encoding="utf-8")
        if survived := passes(folder, tests, timeout):
            found.append(mutant)
        verdict = "SURVIVED" if survived else "caught"
        print(f"{verdict:9}{module}:{mutant.line}  {mutant.change}", flush=True)
    path.write_text(source, encoding="utf-8")
    print(f"{module}: {len(found)} of {len(sample)} survived; it has {len(every)} mutants.")
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("modules", nargs="+", type=Path, metavar="MODULE", help="a file's path")
    parser.add_argument("--count", type=int, default=20, help="mutants of each module")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tests", nargs="+", type=Path, help="by default tests/LAYER")
    options, found = parser.parse_args(), []

    def inside(path):
        if not (path.exists() and path.resolve().is_relative_to(ROOT)):
            parser.error(f"{path} is not in the checkout")
        return path.resolve().relative_to(ROOT)

    modules, tests = ([*map(inside, paths or [])] for paths in (options.modules, options.tests))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "checkout")
        # copytree keeps the times of modification, by which Numba judges its cache.
        shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "site", "build", "dist"))
        for module in modules:
            chosen = tests or [Path("tests", module.parts[1])]
            found += survivors(folder, module, chosen, options.count, options.seed)
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
