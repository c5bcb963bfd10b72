"""The default statistic: neighbourhoods at every scale, beside a few smooth views of the ranks.

Samples differ exactly when the rows depend on the samples' labels, so one statistic serves every
test.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..inputs.points import Points
from ..inputs.problems import Pair, Samples
from ..kernels.local import partner_lanes
from ..kernels.simd import WIDTH
from ..kernels.threads import run_tasks, spans
from . import features
from .conditional import conditional_information
from .contract import Component, Prepared, side_by_side, uninformative
from .projections import Projections
from .side import Side
from .space import Space
from .views import Terms, Views, tied

MOST_ROWS = 1_000_000
_TASK_CELLS = 2**20
_MOST_ANCHORS = 1000
_CONDITIONAL_K = 8
_CONDITIONAL_WEIGHT, _VARYING_WEIGHT = 8, 8


@dataclass(frozen=True, repr=False)
class Auto:
    def __repr__(self) -> str:
        return "auto"

    def prepare(self, data: Samples | Pair) -> Prepared:
        if isinstance(data, Pair):
            x, y, suffixes = data.x, data.y, (" in x", " in y")
        else:
            # A permutation deals rows to the labels, so it is the rows that move.
            x = Points(data.labels[:, None] * 1.0, np.array([True]), ("sample",), np.ones(1))
            y, suffixes = data.points, ("", "")
        if len(x) > MOST_ROWS:
            raise ValueError(
                f"The default test takes at most {MOST_ROWS:,} rows, not {len(x):,}; "
                "use a random subsample."
            )
        if not (x.dimension and y.dimension):
            return uninformative([Component("trend")])
        first, second = (Side(p, data.tie_seed + i, data.strata) for i, p in enumerate((x, y)))
        views = Views(first, second, suffixes)
        parts = [in_tasks(views.terms, len(x), views.cells)]
        if isinstance(data, Pair) and data.given is not None:
            parts += _with_condition(first, second, data.given, data.tie_seed + 2)
        return side_by_side(parts)


def in_tasks(terms: Callable[[np.ndarray], Terms], size: int, cells: int) -> Prepared:
    """`cells` is the memory that one permutation takes."""

    def evaluate(batch: np.ndarray) -> np.ndarray:
        def values(rows: slice) -> np.ndarray:
            return np.array([v for *_, v in terms(batch[rows])]).T[: len(batch[rows])]

        step = WIDTH * max(1, _TASK_CELLS // (WIDTH * cells))
        return np.concatenate(list(run_tasks(values, spans(len(batch), step), "permutations")))

    no_rows = np.empty((0, size), dtype=np.int32)
    return Prepared(evaluate, [Component(name, weight=w) for name, w, _ in terms(no_rows)])


def _with_condition(x: Side, y: Side, given: Points, seed: int) -> list[Prepared]:
    """Components for a dependence that changes with the condition, and may cancel overall."""
    size, rng = len(given), np.random.default_rng(seed)
    x_leads, y_leads = x.as_responses(x.leads()), y.as_responses(y.leads())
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
