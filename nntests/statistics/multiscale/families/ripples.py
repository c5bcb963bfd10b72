"""Ripples: a weighted mean of z²(s, u), where s is a product of one sine wave for each column.

The wave sin(πjr) has j lobes over a column's ranks r, which run from 0 to 1. For "m lobes" it has
the weight exp(-log₂²(j / m)), and a product has the product of its waves' weights. A faint, smooth
pattern lies in a few such products, whereas neighbourhoods add the noise of all coarser patterns.
"Shared ripples" is the same for 4 lobes, with the waves of x's one column against those of y's.
"""

import math
from functools import cache, partial, reduce

import numpy as np
from scipy.special import ndtr

from ..correlations import Features, between
from ..pair import Evaluator, PairDirection, RankedPair
from ..projections import MOST_CELLS

_LOBES = (2, 4, 8)
# A component needs the waves with up to this many times its own lobes.
_REACH = 1.5
_MOST_PRODUCTS = 256


def _products(direction: PairDirection) -> np.ndarray | None:
    variable = direction.fixed
    columns, size = variable.numbers, len(variable.points)
    most = min(size, _MOST_PRODUCTS / len(direction.responses), MOST_CELLS / size)
    affordable = [m for m in _LOBES if 0 < columns <= math.log(most + 0.01, _REACH * m)]
    if variable.cells is not None or not affordable:
        return None
    return _waves(variable.raw_scores[:columns], _REACH * affordable[-1])


def _waves(scores: np.ndarray, most_lobes: float) -> np.ndarray:
    """Centred products, as (lobes in the first column, lobes in the second ..., row)."""
    lobes = np.arange(1, most_lobes + 1, dtype=np.float32)
    angles = (np.pi * ndtr(scores)).astype(np.float32)
    waves = math.sqrt(2) * np.sin(lobes[:, None] * angles[:, None])
    products = reduce(lambda product, wave: product[..., None, :] * wave, waves)
    products -= (products.sum(axis=-1, keepdims=True, dtype=float) / scores.shape[1]).astype(
        np.float32
    )
    return products


@cache
def _window(lobes: int, shape: tuple[int, ...]) -> np.ndarray:
    weights = np.exp(-(np.log2(np.arange(1, shape[0] + 1) / lobes) ** 2))
    product = reduce(np.multiply.outer, [weights / weights.sum()] * len(shape))
    return product.astype(np.float32).ravel()


def _near(lobes: int, squares: np.ndarray) -> np.ndarray | None:
    return None if len(squares) < _REACH * lobes else _weighted_mean(lobes, squares)


def _weighted_mean(lobes: int, squares: np.ndarray) -> np.ndarray:
    window = _window(lobes, squares.shape[:-1])
    return np.einsum("w,wp->p", window, squares.reshape(len(window), -1))


RIPPLES = Features(_products, {f"ripples, {m} lobes": partial(_near, m) for m in _LOBES})


def shared_ripples(pair: RankedPair) -> list[Evaluator]:
    variables = [direction.fixed for direction in pair.by_columns]
    if any(len(v.scores) > 1 or v.cells is not None for v in variables):
        return []
    fixed, moving = (_waves(variable.raw_scores, _REACH * 4) for variable in variables)
    weight = pair.weight("shared ripples")
    return between(pair, fixed, moving, "shared ripples", weight, partial(_weighted_mean, 4))
