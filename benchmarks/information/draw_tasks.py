"""Saves 10,000 rows of each of the 40 tasks of Czyż et al. (2023), with its true information.

Their package pins an old NumPy, so run this in an environment of its own:

    pip install benchmark-mi && python benchmarks/information/draw_tasks.py FOLDER
"""

import sys
from pathlib import Path

import bmi
import numpy as np

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name, task in bmi.benchmark.BENCHMARK_TASKS.items():
    x, y = task.sample(10_000, seed=0)
    np.savez(folder / f"{name}.npz", x=x, y=y, truth=task.mutual_information)
