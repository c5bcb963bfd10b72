"""The default statistic: neighbourhoods at every scale, beside a few smooth views of the ranks.

Samples differ exactly when the rows depend on the samples' labels, so one statistic serves every
test.
"""

from dataclasses import dataclass

import numpy as np

from ..inputs.points import Points
from ..inputs.problems import Clustering, Pair, Samples
from ..kernels.local import partner_lanes
from ..kernels.threads import meanwhile
from . import features
from .clusters import between_clusters, on_traded_rows, within_clusters
from .conditional import conditional_information
from .contract import Component, Prepared, side_by_side, uninformative
from .projections import Projections
from .side import Layout, Side
from .space import Space
from .strata import within_strata
from .tails import SIGNS, Alternative
from .terms import Terms, in_tasks, tied
from .trend import trend
from .views import Views, describe

MOST_ROWS = 1_000_000
_MOST_ANCHORS = 1000
_CONDITIONAL_K = 8
_CONDITIONAL_WEIGHT, _VARYING_WEIGHT = 8, 8


@dataclass(frozen=True, repr=False)
class Auto:
    alternative: Alternative = None

    def __repr__(self) -> str:
        return "auto" + f", {self.alternative}" * abs(self.sign)

    @property
    def sign(self) -> int:
        return SIGNS[self.alternative]

    def prepare(self, data: Samples | Pair) -> Prepared:
        if len(data) > MOST_ROWS:
            raise ValueError(
                f"The default test takes at most {MOST_ROWS:,} rows, not {len(data):,}; "
                "use a random subsample."
            )
        if data.clustering is not None:
            return self._on_clusters(data, data.clustering)
        if self.sign:
            return trend(data, self.sign)
        rows = _on_rows(data)
        if data.strata is None or (isinstance(data, Pair) and data.given is not None):
            return rows
        return side_by_side([rows, *within_strata(*data.variables, data.strata, _weight(rows))])

    def _on_clusters(self, data: Samples | Pair, clustering: Clustering) -> Prepared:
        """Whole clusters, beside the finer views that need rows which can trade places."""
        if not data.variables[1].names:  # An explanation has dropped the constant columns.
            return uninformative([Component("trend")])
        traded = data.only(clustering.traded, clustering.strata)
        if self.sign:
            whole, parts = trend(data, self.sign), [trend(traded, self.sign)]
        else:
            rows = _on_rows(traded)
            parts = [rows, *within_clusters(traded, clustering, _weight(rows))]
            whole = between_clusters(data, _weight(rows))
        return side_by_side([whole, on_traded_rows(side_by_side(parts), clustering)])


def _on_rows(data: Samples | Pair) -> Prepared:
    if isinstance(data, Pair):
        x, y, suffixes = data.x, data.y, (" in x", " in y")
    else:
        # A permutation deals rows to the labels, so it is the rows that move.
        x = Points(data.labels[:, None] * 1.0, np.array([True]), ("sample",), np.ones(1))
        y, suffixes = data.points, ("", "")
    if not (x.dimension and y.dimension):
        return uninformative([Component("trend")])
    first, second = Layout(x, data.tie_seed), Layout(y, data.tie_seed + 1)
    described = meanwhile(lambda: describe(Side(first, data.strata), Side(second, data.strata)))
    neighbourhoods = first.neighbourhoods(), second.neighbourhoods()
    description = described()
    views = Views(description, neighbourhoods, suffixes)
    parts = [in_tasks(views.terms, len(x), views.cells)]
    if isinstance(data, Pair) and data.given is not None:
        parts += _with_condition(description.sides, data.given, data.tie_seed + 2)
    return side_by_side(parts)


def _weight(prepared: Prepared) -> float:
    return sum(component.weight for component in prepared.components)


def _with_condition(sides: tuple[Side, Side], given: Points, seed: int) -> list[Prepared]:
    """Components for a dependence that changes with the condition, and may cancel overall."""
    size, rng = len(given), np.random.default_rng(seed)
    x_leads, y_leads = (side.as_responses(side.leads()) for side in sides)
    scores = features.normal_scores(features.numeric_columns(given.values, given.categorical))
    curves = features.rank_polynomials(scores, 2).reshape(-1, size)
    modulated = Projections(y_leads[:2], *(lead * curves for lead in x_leads[:2]))

    def varying(batch: np.ndarray) -> Terms:
        partners = partner_lanes(batch, np.arange(size), False)
        squares = np.concatenate(modulated.squares(partners), axis=1)
        yield "trend that varies", _VARYING_WEIGHT, tied(squares.mean(axis=(0, 1)))

    def space(leads: np.ndarray) -> Space:
        untied = leads * np.sqrt(len(leads)) + 1e-3 * rng.random(leads.shape)
        return Space(untied, np.full(len(leads), np.inf), chebyshev=True)

    k = min(_CONDITIONAL_K, size // 2)
    anchors = rng.permutation(size)[:_MOST_ANCHORS]
    z = Space(scores, np.full(len(scores), np.inf), chebyshev=True)
    information = conditional_information(space(x_leads), space(y_leads), z, k, anchors)
    return [
        in_tasks(varying, size, 4 * size),
        Prepared(
            lambda batch: information(batch)[:, None],
            [Component(f"k={k}, conditional information", weight=_CONDITIONAL_WEIGHT)],
        ),
    ]
