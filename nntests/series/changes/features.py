"""What a stretch of rows is scanned for: functions of single rows, and edges between neighbours.

These follow the families of the default statistic.
"""

from typing import Literal, NamedTuple

import numpy as np

from ...inputs.points import Points
from ...inputs.ties import row_codes
from ...numerics import features as f
from ...numerics.distances import Space
from ...numerics.float32 import common_unit, single_precision
from ...numerics.knn import build_tree
from ...numerics.outliers import clipped_scores
from ...numerics.windows import SHORTEST
from ...statistics.multiscale.search import nearest_rows
from .seasons import seasonal_part

Kind = Literal["linear", "spread", "curve"]

_MOST_NEIGHBOURS = 16
_MOST_CURVES, _MOST_PAIRED, _MOST_AXES, _MOST_REGIONS = 64, 16, 32, 32
# The rows in a leaf of the k-d tree.
_SMALLEST_REGION = 32
# A rare value must not outweigh every other feature in the short windows that hold it.
_LARGEST = 5.0
_NEGLIGIBLE = 1e-3


class FeatureFamily(NamedTuple):
    """Features, as (feature, row), whose z² are taken together.

    Attributes
    ----------
    weights : tuple of float
        The shares of the level, in about per cent, for the mean z² and for the largest.
    kind : {"linear", "spread", "curve"}
        Whether the features are columns, their distances from the centre, or neither.
    finest : int
        The rows in the smallest cell of a window. Subtle changes need long windows anyway.
    """

    name: str
    features: np.ndarray
    weights: tuple[float, float]
    kind: Kind
    finest: int = 1


class Description(NamedTuple):
    """`neighbours` is (row, rank), or None if the rows take only a few values."""

    families: list[FeatureFamily]
    neighbours: np.ndarray | None


def describe(
    points: Points, periods: list[float], times: np.ndarray, rng: np.random.Generator
) -> Description:
    """The features lose any seasons with these `periods`."""
    # Shuffling first keeps the rows' places in time out of every tie.
    shuffle = rng.permutation(len(points))
    order = shuffle[build_tree(points.values[shuffle])[1]]
    families, neighbours = _of_columns(points), None
    cells = row_codes(points.values)
    if cells.max() >= (f.MOST_LEVELS if points.dimension == points.categorical.sum() == 1 else 9):
        neighbours, radii = _neighbours(points, order)
        families.append(FeatureFamily("density", f.normal_scores(radii[None]), (3, 0), "curve", 2))
        cells = _regions(order)
    if cells.max() > 1 and (points.dimension > 1 or neighbours is not None):
        families.append(FeatureFamily("regions", _common_levels(cells), (5, 2), "curve", 4))
    ready = [
        family._replace(features=_for_scanning(family.features, periods, times))
        for family in families
    ]
    return Description([family for family in ready if len(family.features)], neighbours)


def _of_columns(points: Points) -> list[FeatureFamily]:
    numbers = f.normal_scores(points.values.T[~points.categorical])
    labels = [_common_levels(column) for column in points.values.T[points.categorical]]
    families = [FeatureFamily("shares", np.vstack(labels), (20, 6), "linear")] if labels else []
    plain = scores = f.standardised(np.vstack([numbers, *labels]))
    if len(numbers):
        degree = next((d for d in (8, 4) if d * len(numbers) <= _MOST_CURVES), 2)
        curves = f.rank_polynomials(numbers, degree)
        # Columns of two values have no spread apart from their level.
        spreads = f.standardised(np.abs(numbers)) * curves[1].any(axis=1, keepdims=True)
        families += [
            FeatureFamily("level", numbers, (26, 8), "linear"),
            FeatureFamily("spread", spreads, (9, 4), "spread"),
        ]
        for highest, weights in ((4, (7, 3)), (8, (3, 1))):
            if highest <= degree:
                shapes = curves[highest // 2 : highest].reshape(-1, len(points))
                families.append(
                    FeatureFamily(f"shape {highest}", shapes, weights, "curve", highest // 2)
                )
        if len(numbers) > 1:
            families.append(
                FeatureFamily("shared spread", spreads.sum(axis=0)[None], (4, 0), "spread")
            )
        # Products of bounded scores have light tails.
        plain = np.vstack([curves[0], scores[len(numbers) :]])
    if points.dimension > 1 and scores.any():
        axes = f.principal_components(scores, min(_MOST_AXES, max(1, len(points) // 4)))
        families.append(FeatureFamily("axes", axes, (4, 2), "linear"))
        families.append(FeatureFamily("covariance", np.abs(axes), (3, 2), "curve", 2))
        if len(plain) <= _MOST_PAIRED:
            first, second = np.triu_indices(len(plain), 1)
            families.append(
                FeatureFamily("pairs", plain[first] * plain[second], (6, 3), "curve", 2)
            )
    return families


def _common_levels(codes: np.ndarray) -> np.ndarray:
    """Indicators of the labels that could fill a segment, and of all the others together."""
    _, level_of, counts = np.unique(codes, return_inverse=True, return_counts=True)
    least = max(SHORTEST, np.sort(counts)[-f.MOST_LEVELS :][0] + (len(counts) > f.MOST_LEVELS))
    return f.indicators(np.where(counts[level_of] >= least, codes, -1))


def _neighbours(points: Points, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest rows, and the mean log of its distances to them."""
    space = Space.of(points.rows(order))
    count = min(_MOST_NEIGHBOURS, len(points) // 2)
    nearest, squared = nearest_rows(single_precision(space, common_unit(space)), count)
    places = np.argsort(order)
    return order[nearest][places], np.log(squared[:, 2:10] + 1e-30).mean(axis=1)[places]


def _regions(order: np.ndarray) -> np.ndarray:
    """Each row's node at one depth of the k-d tree, for scales beyond its neighbours."""
    rows = _SMALLEST_REGION
    while rows * _MOST_REGIONS < len(order):
        rows *= 2
    return np.argsort(order) // rows


def _for_scanning(features: np.ndarray, periods: list[float], times: np.ndarray) -> np.ndarray:
    """Centred, with a variance of at most one, and without the constant ones."""
    features = clipped_scores(features, _LARGEST)
    if periods:
        features = features - seasonal_part(features, periods, times)
    features = features[features.std(axis=1) > _NEGLIGIBLE]
    return (features - features.mean(axis=1, keepdims=True)).astype(np.float32)
