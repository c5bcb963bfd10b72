"""The default tests on other people's benchmarks.

The tasks of two samples are those of Biggs, Schrab and Gretton (2023) and the blobs of Kübler et
al. (2022), and stand beside the power that those papers report.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import nntests as nt

from ..common import ALPHA, Benchmark, rows_of
from .simulated import powers

# The rows and columns of hyppo's simulations. Only those of one column have added noise.
SHAPES = [(50, 1), (100, 5), (100, 20)]


def mixture(n, rng, effect):
    """Four unit normals, 40 apart. In y, one of them has the standard deviation `effect`."""
    corners, noise = rng.choice([-20, 20], (2, n, 2)), rng.normal(size=(2, n, 2))
    noise[1, (corners[1] < 0).all(axis=1)] *= effect
    return tuple(corners + noise)


def perturbed(n, rng, dimension, effect, cells=2):
    """Two uniform samples. In each cell of a grid, x's density has a smooth wave of random sign."""
    signs, rows = rng.choice([-1, 1], [cells] * dimension), rng.random((3 * n + 100, dimension))
    halves = (2 * cells * rows).astype(int)
    from_middle = 2 * (2 * cells * rows - halves) - 1
    lobes = (-1) ** halves * np.exp(1 - 1 / (1 - from_middle**2).clip(min=1e-12))
    density = 1 + effect * signs[tuple(halves.T // 2)] * lobes.prod(axis=1)
    return rows[rng.uniform(0, 1 + effect, len(rows)) < density][:n], rng.random((n, dimension))


def blobs(n, rng):
    """Nine normals on a grid. In y, each has its own correlation."""
    places, noise = rng.integers(0, 3, (2, n, 2)), rng.normal(size=(2, n, 2))
    r = (np.array([[-20, -22, -24], [-26, 0, 20], [22, 24, 26]]) / 30)[tuple(places[1].T)]
    noise[1, :, 1] = r * noise[1, :, 0] + np.sqrt(1 - r**2) * noise[1, :, 1]
    return tuple(places + 0.03**0.5 * noise)


# The generator, the rows in each sample, the columns and the effect; then MMD-FUSE, MMDAgg, AutoML.
TASKS = [
    (mixture, 1000, None, 1.3, 0.38, 0.39, 0.21),
    (mixture, 500, None, 0.7, 0.51, 0.46, 0.19),
    (perturbed, 1000, 1, 0.2, 0.43, 0.47, 0.15),
    (perturbed, 1500, 2, 0.4, 0.69, 0.60, 0.17),
    (blobs, 180, None, None, None, None, 0.56),
    (mixture, 500, None, 0.6, 0.95, 0.92, 0.59),
    (mixture, 500, None, 1.6, 0.64, 0.68, 0.50),
    (perturbed, 500, 1, 0.3, 0.51, 0.61, None),
    (perturbed, 1500, 1, 0.2, 0.73, 0.79, None),
    (perturbed, 500, 2, 0.6, 0.49, 0.40, None),
    (perturbed, 1000, 2, 0.4, 0.43, 0.34, None),
]


def samples(settings):
    rows = []
    for draw, n, columns, effect, *reported in TASKS[-1:] if settings.quick else TASKS:
        case = nt.Scenario(draw, "two-sample", draw.__name__, n, columns, effect)
        if settings.chosen([case.name]):
            task = {"task": case.name, "rows": n, "columns": columns or 2, "effect": effect}
            published = dict(zip(["MMD-FUSE", "MMDAgg", "AutoML"], reported, strict=True))
            rows.append(task | powers({"default": "auto"}, case, settings) | published)
    return pd.DataFrame(rows)


def simulated(name, n, rng, dimension):
    from hyppo.tools import SIMULATIONS

    np.random.seed(rng.integers(2**32))  # noqa: NPY002 (hyppo draws from the global generator)
    options = {} if name == "multiplicative_noise" else {"noise": dimension == 1}
    return tuple(1.0 * side for side in SIMULATIONS[name](n, dimension, **options))


def mgc_power(case, settings):
    """As in hyppo's own benchmarks: each run adds permutations to a null that all runs share."""
    rng = settings.rng(case.name)
    with warnings.catch_warnings(action="ignore"):
        results = [
            stats.multiscale_graphcorr(*case.sample(rng), reps=2, random_state=rng)
            for _ in range(settings.runs)
        ]
    critical = np.quantile([result.mgc_dict["null_dist"] for result in results], 1 - ALPHA)
    return np.mean([result.statistic > critical for result in results])


def _against_mgc(settings, name):
    row = {"simulation": name}
    for n, columns in SHAPES:
        if name == "joint_normal" and columns > 10:  # hyppo refuses more.
            continue
        case = nt.Scenario(partial(simulated, name), "independence", name, n, columns)
        row |= powers({f"default, {columns}": "auto"}, case, settings, n_jobs=1)
        row[f"MGC, {columns}"] = mgc_power(case, settings)
    return [row]


def hyppo(settings):
    from hyppo.tools import SIMULATIONS

    names = settings.chosen(name for name in SIMULATIONS if name != "multimodal_independence")
    table = rows_of(partial(_against_mgc, settings), names).set_index("simulation")
    table.loc["mean"] = table.mean()
    return table.reset_index()


BENCHMARKS = {
    "power-published": Benchmark("Power on published tasks of two samples.", samples, 400),
    "power-hyppo": Benchmark(
        "Power on hyppo's simulations, beside SciPy's MGC.", hyppo, 200, needs=("hyppo",)
    ),
}
