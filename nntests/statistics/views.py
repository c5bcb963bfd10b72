"""The default statistic's components for two variables. docs/methods.md gives the formulas."""

from typing import NamedTuple

import numpy as np

from ..kernels.local import gathered, pair_closeness, partner_lanes
from ..kernels.simd import WIDTH
from . import features
from .neighbourhoods import Neighbourhoods
from .projections import Projections
from .side import HIGHEST_DEGREE, Side
from .terms import Terms, tied

# Shares of the level, in about per cent. A trend gets the most because there the best possible
# test is hard to match; other effects stand out clearly in the view that suits them.
_WEIGHTS = {
    "trend": 34,
    "trend, one column": 4,
    "decorrelated trend": 6,
    "curve": 3,
    "spread": 3,
    "shared spread": 1.5,
    "density": 3,
    "covariance": 2,
    "cells": 10,
    "period": 1.5,
    "dense spots": 2,
    "one spot": 2,
    "close pairs": 15,
}
_SHAPE_WEIGHTS = {2: (5, 2), 4: (5, 2), 8: (2, 0.5)}  # By degree: all columns, one column.
_BALL_WEIGHTS = {1: 0.5, 2: 2, 4: 5, 8: 2, 16: 1.5}
_CLOSENESS_FLOOR = 0.03
_MOST_CURVE_PAIRS = 4096
_MOST_WIDE_COLUMNS = 64


class Columns:
    """Each of one side's columns against each of the other's."""

    def __init__(self, x: Side, y: Side, x_curves: np.ndarray, y_curves: np.ndarray) -> None:
        self.pairs = len(x.scores) * len(y.scores)
        # Moving the side with fewer functions is cheaper, and gives the same values.
        self.flipped = x_curves.size < y_curves.size
        if self.flipped:
            x, y, x_curves, y_curves = y, x, y_curves, x_curves
        size = len(x.order)
        self.shape = (*y_curves.shape[:2], *x_curves.shape[:2])
        self.trends = Projections(y.as_responses(y.scores), x.scores)
        self.curves = Projections(
            y.as_responses(y_curves.reshape(-1, size)), x_curves.reshape(-1, size)
        )
        self.spreads = None
        if min(len(x_curves), len(y_curves)) > 1:
            self.spreads = Projections(
                y.as_responses(y_curves[1].sum(axis=0, keepdims=True) / np.sqrt(len(y.scores))),
                x_curves[1].sum(axis=0, keepdims=True) / np.sqrt(len(x.scores)),
            )

    def terms(self, partners: np.ndarray, suffixes: list[str]) -> Terms:
        def merged(name: str, weights: tuple[float, float], by_pair: np.ndarray) -> Terms:
            if self.pairs == 1:
                yield name, sum(weights), tied(by_pair[0, 0])
                return
            yield name, weights[0], tied(by_pair.mean(axis=(0, 1), dtype=float))
            yield f"{name}, one column", weights[1], tied(by_pair.max(axis=(0, 1)))

        weights = _WEIGHTS["trend"], _WEIGHTS["trend, one column"]
        yield from merged("trend", weights, self.trends.squares(partners)[0])
        degrees = self.shape[0], self.shape[2]
        if max(degrees) == 1:
            return
        grid = self.curves.squares(partners)[0].reshape(*self.shape, len(partners) * WIDTH)
        for degree, weights in _SHAPE_WEIGHTS.items():
            if degree // 2 < max(degrees):
                by_pair = grid[:degree, :, :degree].mean(axis=(0, 2))
                yield from merged(f"shape, degree {degree}", weights, by_pair)
        if self.spreads:
            shared = self.spreads.squares(partners)[0][0, 0]
            yield "shared spread", _WEIGHTS["shared spread"], tied(shared)
            curves = grid[0, :, :4], grid[:4, :, 0]
            for suffix, curve in zip(suffixes[:: 1 - 2 * self.flipped], curves, strict=True):
                yield (
                    "curve" + suffix,
                    _WEIGHTS["curve"] / 2,
                    tied(curve.mean(axis=(0, 1, 2))),
                )


class Description(NamedTuple):
    """All that needs no neighbours. Only `columns` outlives the preparation."""

    sides: tuple[Side, Side]
    summaries: tuple[dict[str, np.ndarray], dict[str, np.ndarray]]
    columns: Columns


def describe(x: Side, y: Side) -> Description:
    if min(len(x.scores), len(y.scores)) > _MOST_WIDE_COLUMNS:
        x.keep_axes(2 * _MOST_WIDE_COLUMNS)
        y.keep_axes(2 * _MOST_WIDE_COLUMNS)
    pairs, degree = len(x.scores) * len(y.scores), HIGHEST_DEGREE
    while degree > 2 and pairs * min(degree, x.degree) * min(degree, y.degree) > _MOST_CURVE_PAIRS:
        degree //= 2
    x_curves, y_curves = x.curves(degree), y.curves(degree)
    summaries = x.summaries(x_curves), y.summaries(y_curves)
    return Description((x, y), summaries, Columns(x, y, x_curves, y_curves))


class Views:
    """Column against column, then each side's rows against the other's leading directions."""

    def __init__(
        self,
        description: Description,
        neighbourhoods: tuple[Neighbourhoods | None, Neighbourhoods | None],
        suffixes: tuple[str, str],
    ) -> None:
        (x, y), summaries, self.columns = description
        self.looks = [
            _Look(x, summaries[0], neighbourhoods[0], y, suffixes[0], invert=False),
            _Look(y, summaries[1], neighbourhoods[1], x, suffixes[1], invert=True),
        ]
        self.cells = len(x.order) * 4 + int(np.prod(self.columns.shape))

    def terms(self, batch: np.ndarray) -> Terms:
        active = [look for look in self.looks if look.has_terms]
        partners = {
            look.invert: partner_lanes(batch, look.order, look.invert)
            for look in self.looks
            if look.has_terms or look.invert == self.columns.flipped
        }
        yield from self.columns.terms(
            partners[self.columns.flipped], [look.suffix for look in self.looks]
        )
        closeness = []
        for look in active:
            for name, weight, values in look.terms(partners[look.invert]):
                yield name + look.suffix, weight / len(active), values
            if look.neighbourhoods:
                closeness.append(look.closeness(partners[look.invert]))
        if closeness:
            yield (
                f"k={self.looks[0].pair_k}, close pairs",
                _WEIGHTS["close pairs"],
                np.sum(closeness, axis=0),
            )


class _Look:
    """Do the other side's leading directions vary over this side's rows?"""

    def __init__(
        self,
        side: Side,
        summaries: dict[str, np.ndarray],
        neighbourhoods: Neighbourhoods | None,
        other: Side,
        suffix: str,
        invert: bool,
    ) -> None:
        if neighbourhoods and neighbourhoods.log_radii is not None:
            ranked = features.normal_scores(neighbourhoods.log_radii[None])
            summaries = summaries | {"density": features.standardised(ranked)}
        self.order, self.neighbourhoods = side.order, neighbourhoods
        self.suffix, self.invert = suffix, invert
        self.leads = other.as_responses(other.leads())
        self.names = list(summaries)
        self.summaries = Projections(self.leads, *summaries.values()) if summaries else None
        self.has_terms = bool(summaries or self.neighbourhoods)
        size = len(self.order)
        self.pair_k = int(min(1.6 * np.sqrt(size), size // 2, 32))
        if neighbourhoods:
            # In more directions even the closest rows are further apart.
            self.pair_floor = _CLOSENESS_FLOOR * len(self.leads) ** 2
            self.even_leads, spread = other.even_leads(self.pair_floor)
            self.pair_unit = spread * np.sqrt(size * self.pair_k)

    def terms(self, partners: np.ndarray) -> Terms:
        if self.summaries:
            summaries = self.summaries.squares(partners)
            for name, squares in zip(self.names, summaries, strict=True):
                squares = squares.sum(axis=0)
                if name == "period":
                    yield name, _WEIGHTS[name], (squares[::2] + squares[1::2]).max(axis=0)
                else:
                    yield name, _WEIGHTS[name], tied(squares.mean(axis=0))
        if self.neighbourhoods:
            leads = gathered(self.leads, partners)
            balls = zip(self.neighbourhoods.sizes, self.neighbourhoods.squares(leads), strict=True)
            for place, (k, (plain, weighted, largest)) in enumerate(balls):
                yield f"k={k}", _BALL_WEIGHTS.get(k, 1), plain.sum(axis=0)
                if place == self.neighbourhoods.dense_place:
                    yield f"k={k}, dense spots", _WEIGHTS["dense spots"], weighted.sum(axis=0)
                    yield f"k={k}, one spot", _WEIGHTS["one spot"], tied(largest.max(axis=0))

    def closeness(self, partners: np.ndarray) -> np.ndarray:
        assert self.neighbourhoods
        neighbours, leads = self.neighbourhoods.levels[0].neighbours, self.even_leads
        sums = pair_closeness(
            neighbours, self.pair_k, gathered(leads, partners), np.float32(self.pair_floor)
        )
        return sums / self.pair_unit
