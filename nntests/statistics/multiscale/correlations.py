"""Families that correlate functions of one variable's rows with the other's principal scores."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .pair import Direction, Evaluator, Family, Partners, RankedPair
from .projections import Projections
from .terms import Terms


def _mean(squares: np.ndarray) -> np.ndarray:
    return squares.mean(axis=0)


class Features(NamedTuple):
    """`functions` gives standardised (function, row) values, or None where they do not apply.

    `summary` turns their (function, permutation) squared z-scores into the component's values.
    """

    name: str
    weight: float
    functions: Callable[[Direction], np.ndarray | None]
    summary: Callable[[np.ndarray], np.ndarray] = _mean


def in_one_pass(*families: Features) -> Family:
    """One family that reads each permutation once for all of these."""

    def prepare(pair: RankedPair) -> list[Evaluator]:
        return [e for d in pair.directions if (e := _evaluator(families, d, len(pair.directions)))]

    return prepare


def _evaluator(families: tuple[Features, ...], direction: Direction, ways: int) -> Evaluator | None:
    found = {f: values for f in families if (values := f.functions(direction)) is not None}
    if not found:
        return None
    projections = Projections(direction.responses, *found.values())
    return partial(_terms, list(found), projections, direction.inverse, direction.suffix, ways)


def _terms(
    families: list[Features],
    projections: Projections,
    inverse: bool,
    suffix: str,
    ways: int,
    partners: Partners,
) -> Terms:
    for family, squares in zip(families, projections.squares(partners[inverse]), strict=True):
        yield family.name + suffix, family.weight / ways, family.summary(squares.sum(axis=0))
