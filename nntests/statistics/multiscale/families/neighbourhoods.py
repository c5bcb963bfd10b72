"""Neighbourhoods: the mean over rows of (Σu)² / (k + 1), summing over the row and k neighbours.

k doubles from 1 to n/2, so any local pattern shows at its own scale. Small k has most of the
weight, because the smooth families already cover large scales. Near k = 8, "dense spots" weights
the rows by their density and "one spot" takes the largest term; both see a small cluster.
"""

from functools import partial

import numpy as np

from ....kernels.neighbourhood_sums import gathered
from ..pair import Evaluator, Partners, RankedPair
from ..search import Neighbourhoods
from ..terms import Terms

WEIGHTS, OTHER_K_WEIGHT = {1: 0.5, 2: 2, 4: 5, 8: 2, 16: 1.5}, 1
DENSE_SPOTS_WEIGHT, ONE_SPOT_WEIGHT = 2, 2


def neighbourhoods(pair: RankedPair) -> list[Evaluator]:
    ways = len(pair.directions)
    return [
        partial(_terms, d.neighbourhoods, d.responses, d.inverse, d.suffix, ways)
        for d in pair.directions
        if d.neighbourhoods
    ]


def _terms(
    balls: Neighbourhoods,
    responses: np.ndarray,
    inverse: bool,
    suffix: str,
    ways: int,
    partners: Partners,
) -> Terms:
    squares = balls.squares(gathered(responses, partners[inverse]))
    for place, (k, (plain, weighted, largest)) in enumerate(zip(balls.sizes, squares, strict=True)):
        yield f"k={k}{suffix}", WEIGHTS.get(k, OTHER_K_WEIGHT) / ways, plain.sum(axis=0)
        if place == balls.dense_place:
            yield f"k={k}, dense spots{suffix}", DENSE_SPOTS_WEIGHT / ways, weighted.sum(axis=0)
            yield f"k={k}, one spot{suffix}", ONE_SPOT_WEIGHT / ways, largest.max(axis=0)
