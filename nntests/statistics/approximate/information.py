"""Chooses the form of `MI` whose time is linear in the rows."""

import numpy as np

from ...inputs.ties import row_codes
from ...numerics.distances import Space
from ..contract import Component, Evaluate, Prepared
from ..data import Pair
from .blocks import Blocks, chance_share
from .groups import are_few_categories, mean_log_radius
from .moments import squared_correlations
from .option import lots

# It lies between the `chance_share` of ordinary columns and that of a blurred circle, as
# tests/statistics/test_approximate.py shows. It decides the power, and never the level.
_HARMLESS_CHANCE = 0.05


def approximate_logs(data: Pair, x: Space, y: Space) -> tuple[Evaluate, list[Prepared]]:
    """The mean logs of the squared radii in x and in y less the joint ones, times their columns.

    With them comes a further component, where they alone would have little power.
    """
    dx, dy, rng = data.x.dimension, data.y.dimension, lots(data.tie_seed)
    blocks = Blocks(len(data), rng)
    own = [blocks.own_radii(space) for space in (x, y)]
    x_log, y_log = np.log(own, dtype=float).mean(axis=1)
    if joint := _among_categories(data, x, y, rng):
        return lambda batch: dx * x_log + dy * y_log - (dx + dy) * joint(batch)[:, None], []
    means = blocks.mean_log_radii(x, y, own)
    chance, others = max(chance_share(x, rng), chance_share(y, rng)), []
    if chance > _HARMLESS_CHANCE:
        smooth = Component("smooth functions", weight=chance)
        others.append(Prepared(squared_correlations(x, y, (dx, dy), rng), [smooth]))
    return lambda batch: dx * x_log + means(batch) @ [[dy], [-dx - dy]], others


def _among_categories(data: Pair, x: Space, y: Space, rng: np.random.Generator) -> Evaluate | None:
    """The mean log of the squared joint radii, if one variable is a few categories."""
    # Categories lie equally far apart, so the statistic varies far less than a mean over blocks.
    sides = (data.y, y, x, data.x.dimension), (data.x, x, y, data.y.dimension)
    for points, labels, other, columns in sides:
        if not points.categorical.all():
            continue
        codes = row_codes(points.values)
        if are_few_categories(codes, points.dimension):
            return mean_log_radius(other, columns, labels, codes, other is y, rng)
    return None
