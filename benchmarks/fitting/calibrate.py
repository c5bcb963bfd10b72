"""Finds for each small scenario the effect at which the best rival has a power of about 0.7.

    PYTHONPATH=benchmarks python benchmarks/fitting/calibrate.py [fresh]

It takes the catalogue and the extra scenarios, or the fresh cases with the classical tests too.
For a scenario that has no effect to vary, it finds the number of rows. The default is never run.
"""

import sys

import joblib
import numpy as np
from cases.power.extra_scenarios import EXTRA
from cases.power.fresh_cases import FRESH
from cases.power.rivals import ALL_RIVALS, RIVALS
from cases.power.simulated import SMALL
from scipy import stats

import nntests as nt

TARGET = 0.7


def calibrate(scenario, rivals):
    for step, runs in enumerate((20, 20, 30, 50, 100)):
        table = nt.power(
            rivals, scenario, runs=runs, n_resamples=99, returns="pvalue", rng=step, n_jobs=1
        )
        best = table["power"].max()
        rivals = {name: rivals[name] for name in table["test"][table["power"] >= best - 0.3]}
        shortfall = stats.norm.ppf(TARGET) - stats.norm.ppf(np.clip(best, 0.05, 0.97))
        factor = np.exp(0.25 * shortfall)
        if scenario.effect is None:
            scenario = scenario.at(n=round(scenario.n * factor**2))
        else:
            scenario = scenario.at(effect=scenario.effect * factor)
    return scenario.name, f"{scenario.effect or scenario.n:.3g}", best


if __name__ == "__main__":
    if sys.argv[1:] == ["fresh"]:
        scenarios, rivals = FRESH, ALL_RIVALS
    else:
        scenarios, rivals = [*SMALL, *EXTRA], RIVALS
    jobs = (joblib.delayed(calibrate)(scenario, rivals[scenario.kind]) for scenario in scenarios)
    for row in joblib.Parallel(-1, return_as="generator")(jobs):
        print(*row, sep="\t", flush=True)
