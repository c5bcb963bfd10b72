"""The benchmarks. Each module here may have a dictionary `BENCHMARKS`, of `Benchmark` by name."""

import importlib
import pkgutil


def all_benchmarks():
    found = {}
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        found |= getattr(importlib.import_module(module.name), "BENCHMARKS", {})
    return found
