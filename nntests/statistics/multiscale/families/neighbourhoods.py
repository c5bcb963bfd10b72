"""Neighbourhoods: the mean over rows of (Σu)² / (k + 1), summing over the row and k neighbours.

k doubles from 1 to n/2, so any local pattern shows at its own scale. A pattern covers the same
share of the rows however many there are, so the weights go by k / n. Near k = 8, "dense spots"
weights the rows by their density, and "one spot" is the largest term at that k or any larger one.
Both see a small cluster.
"""

from collections import Counter
from functools import lru_cache, partial

from ....numerics.lanes import Responses
from ..intervals import Intervals
from ..pair import Evaluator, PairDirection, Partners, RankedPair
from ..search import Neighbourhoods
from ..terms import Terms
from ..weights import scale_of

# Ever more rows bring ever more of the finest scales, which then share the weight of this many.
_MOST_ALIKE = 4


def neighbourhoods(pair: RankedPair) -> list[Evaluator]:
    return [_evaluator(pair, d, d.neighbourhoods) for d in pair.directions if d.neighbourhoods]


def _evaluator(
    pair: RankedPair, direction: PairDirection, balls: Neighbourhoods | Intervals
) -> Evaluator:
    weights = [
        (name + direction.suffix, pair.weight(row) * share / len(pair.directions))
        for name, row, share in _shares(tuple(balls.sizes), len(pair.x.order))
    ]
    return partial(_terms, balls, weights, Responses(direction.responses), direction.inverse)


@lru_cache(64)
def _shares(ks: tuple[int, ...], size: int) -> list[tuple[str, str, float]]:
    """Each component's name, its row of the weights, and its share of that row's weight."""
    rows = {f"k={k}": scale_of(k, size) for k in ks}
    rows |= {name: name for name in ("dense spots", "one spot")}
    counts = Counter(rows.values())
    return [(name, row, min(1, _MOST_ALIKE / counts[row])) for name, row in rows.items()]


def _terms(
    balls: Neighbourhoods | Intervals,
    weights: list[tuple[str, float]],
    responses: Responses,
    inverse: bool,
    partners: Partners,
) -> Terms:
    means, *spots = balls.squares(responses, partners.lanes[inverse])
    for (name, weight), value in zip(weights, [*means, *spots], strict=True):
        if weight:
            yield name, weight, value
