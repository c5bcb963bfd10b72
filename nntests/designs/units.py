"""The groups of rows that move as one."""

import numpy as np

from ..inputs.time import Clock
from ..resampling.schemes import Blocks, Scheme, Shuffle
from ..statistics.data import Samples, sample_labels
from ..statistics.multiscale.broken.counts import Units
from ..temporal.contrasts import stretches_of
from .clusters import positions
from .plans import Plan, Serial

# Bundles keep a test exact, so these bound only its time.
_BUNDLES, _FEWEST_IN_A_SAMPLE = 1024, 32
# The units into which an interval cuts each sample of a series (tests/temporal/test_memory.py)
_STRETCHES = 5


def moving_units(plan: Plan) -> np.ndarray:
    """The number of each row's cluster or block, or else of the row itself."""
    if plan.clustering is not None:
        return plan.clustering.clusters
    return plan.scheme.blocks if isinstance(plan.scheme, Blocks) else np.arange(len(plan.rows))


def independent_units(
    plan: Plan, sizes: tuple[int, ...], clock: Clock
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that an estimate uses, and their units. A series needs long units."""
    if not isinstance(plan.design, Serial):
        return plan.rows, moving_units(plan)
    units = np.empty(len(clock), dtype=int)
    for sample, rows in enumerate(stretches_of(sample_labels(sizes), clock)):
        units[rows] = sample * _STRETCHES + np.arange(len(rows)) * _STRETCHES // len(rows)
    return plan.rows, units


def bundled(samples: Samples, plan: Plan, rng: np.random.Generator) -> tuple[Units, Scheme]:
    """Tie a large plan's units into random bundles of one size, within each sample and stratum.

    Such bundles can trade places as well as their rows can, so a test stays exact. A statistic that
    is a sum over rows keeps its value, and its null costs the same however many rows there are.
    """
    if plan.clustering is not None:
        return Units.rows(samples), plan.scheme
    _, firsts, units = np.unique(moving_units(plan), return_index=True, return_inverse=True)
    labels = samples.labels[firsts]
    strata = np.zeros_like(labels) if plan.strata is None else plan.strata[firsts]
    width = max(1, min(len(labels) // _BUNDLES, np.bincount(labels).min() // _FEWEST_IN_A_SAMPLE))
    cells = np.unique(2 * strata + labels, return_inverse=True)[1]
    shuffle, places = rng.permutation(len(cells)), np.empty_like(cells)
    places[shuffle] = positions(cells[shuffle])
    # What is left over stays single, and trades places only with other single units.
    single = places >= np.bincount(cells)[cells] // width * width
    # Numbered by their new strata, the bundles are shuffled without a change of order.
    kinds = 4 * strata + 2 * single + labels
    keys = kinds * len(cells) + np.where(single, places, places - places % width)
    _, firsts, bundles = np.unique(keys, return_index=True, return_inverse=True)
    labels, strata = labels[firsts], (2 * strata + single)[firsts]
    return Units(bundles[units], labels, strata), Shuffle(strata, labels)
