"""Saves 10,000 rows of each of the 40 tasks of Czyż et al. (2023), for `run.py information-tuned`.

Their package needs older libraries than ours, so run this in an environment of its own:

    pip install benchmark-mi==0.1.3 jax==0.4.23 jaxlib==0.4.23 "scipy<1.12"
    python benchmarks/draw_tasks.py
"""

from pathlib import Path

import bmi
import numpy as np

folder = Path(__file__).parents[1] / "build" / "information-tasks"
folder.mkdir(parents=True, exist_ok=True)
for name, task in bmi.benchmark.BENCHMARK_TASKS.items():
    x, y = task.sample(10_000, seed=0)
    np.savez(folder / f"{name}.npz", x=x, y=y, truth=task.mutual_information)
