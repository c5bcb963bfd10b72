"""Does one column relate to the others in the same way in both samples?"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..inputs.variables import Variable
from ..kernels.neighbourhood_sums import partner_lanes
from ..numerics import features
from ..parallel.threads import serial_blas
from .contract import Prepared
from .data import Samples
from .multiscale.designs.clusters import ClusterScores
from .multiscale.projections import Projections
from .multiscale.terms import Terms, in_tasks

_DEGREE = 4
_MOST_PARTNERS = 32
_MOST_TRIPLE_PARTNERS = 10
_WEIGHTS = {1: 4, 2: 2, 4: 1}


def column_curves(variable: Variable, labels: np.ndarray, aligned: np.ndarray) -> np.ndarray:
    """(column, curve, row): rank polynomials, or indicators of the commonest categories.

    An `aligned` column is ranked within each sample, which removes any change in its own margin.
    """
    curves = np.zeros((len(aligned), _DEGREE, len(labels)), dtype=np.float32)
    for position, column in enumerate(variable.values.T):
        indicators = (
            features.indicators(column)[:_DEGREE] if variable.categorical[position] else None
        )
        for rows in (labels == 0, labels == 1) if aligned[position] else (slice(None),):
            if indicators is not None:
                curves[position][: len(indicators), rows] = features.standardised(
                    indicators[:, rows]
                )
            else:
                scores = features.normal_scores(column[None, rows])
                curves[position][:, rows] = features.rank_polynomials(scores, _DEGREE)[:, 0]
    return curves


def closest_partners(curves: np.ndarray) -> np.ndarray:
    """(column, partner): the other columns, most related first, judged without the labels."""
    count, flat = len(curves), curves[:, :2].reshape(-1, curves.shape[2])
    with serial_blas:
        related = np.square(flat @ flat.T).reshape(count, 2, count, 2).sum(axis=(1, 3))
    np.fill_diagonal(related, -1)
    return np.argsort(-related, axis=1, kind="stable")[:, : min(count - 1, _MOST_PARTNERS)]


def partner_changes(curves: np.ndarray, partners: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(column, partner): the evidence, as an excess of squared z-scores, of a changed relation."""
    contrast = (features.standardised(labels * 1.0) / np.sqrt(len(labels))).astype(np.float32)
    changes = np.empty(partners.shape)
    for position, others in enumerate(partners):
        squares = (_products(curves[position], curves[others]) @ contrast) ** 2
        # Higher curves count for less, or their noise would blur the ranking.
        changes[position] = np.mean(
            [(squares[:d, :, :d] - 1).sum(axis=(0, 2)) for d in _WEIGHTS], 0
        )
    return changes


def _products(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(own curve, partner, partner's curve, row)."""
    return features.standardised(own[:, None, None] * others)


def _against_labels(
    data: Samples, terms: Callable[..., Terms], *groups: np.ndarray, cells: int = 0
) -> Prepared:
    """`terms` gets each group's squared z-scores against the labels, as (function, permutation)."""
    contrast, size = features.standardised(data.labels * 1.0), len(data)
    if data.clustering is not None:
        scores = ClusterScores(contrast[None], np.vstack(groups), data.clustering.clusters)
        ends = np.cumsum([len(group) for group in groups])[:-1]
        return in_tasks(
            lambda batch: terms(*np.split(scores(batch)[0] ** 2, ends)),
            scores.count,
            scores.cells,
        )
    if data.strata is not None:
        strata = np.unique(data.strata, return_inverse=True)[1]
        contrast -= features.group_means(strata, contrast)
    projections = Projections(contrast[None].astype(np.float32), *groups)

    def row_terms(batch: np.ndarray) -> Terms:
        squares = projections.squares(partner_lanes(batch, np.arange(size), True))
        return terms(*(part[0] for part in squares))

    return in_tasks(row_terms, size, 4 * size + cells)


@dataclass(frozen=True)
class Relations:
    """Products of one column's `own` curves with its partners', against the samples' labels."""

    own: np.ndarray
    others: np.ndarray

    def prepare(self, data: Samples) -> Prepared:
        products, size = _products(self.own, self.others), len(data.points)
        shape, leading = products.shape[:3], self.others[:_MOST_TRIPLE_PARTNERS, 0]
        first, second = np.triu_indices(len(leading), 1)
        triples = features.standardised(self.own[0] * leading[first] * leading[second])

        def terms(pairs: np.ndarray, threes: np.ndarray) -> Terms:
            grid = pairs.reshape(*shape, pairs.shape[-1])
            for degree, weight in _WEIGHTS.items():
                by_partner = grid[:degree, :, :degree].mean(axis=(0, 2))
                yield f"degree {degree}", weight, by_partner.mean(axis=0)
                yield f"degree {degree}, one partner", weight / 2, by_partner.max(axis=0)
            if len(triples):
                yield "three columns", 1, threes.max(axis=0)

        return _against_labels(data, terms, products.reshape(-1, size), triples)


def any_relation(
    data: Samples, curves: np.ndarray, partners: np.ndarray, weight: float
) -> Prepared:
    """The largest change in one column's correlations with its partners."""
    size = len(data.points)
    partners = partners[:, : max(1, 2**26 // (size * len(curves)))]  # Bounds the memory.
    products = features.standardised(curves[:, None, 0] * curves[:, 0][partners])

    def terms(squares: np.ndarray) -> Terms:
        by_column = squares.reshape(*partners.shape, squares.shape[-1]).mean(axis=1)
        yield "one column's correlations", weight, by_column.max(axis=0)

    return _against_labels(data, terms, products.reshape(-1, size), cells=partners.size)
