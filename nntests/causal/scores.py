"""How well a pair looks like cause and effect, by each method. Larger is better."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import stats

from ..estimators.entropy import conditional_entropy
from ..estimators.information import ksg_information
from ..estimators.strength import Link
from ..estimators.weights import Inputs, target_weights
from ..inputs.points import Points
from ..numerics.features import normal_scores, rank_polynomials
from ..numerics.smoothing import Smoother

_OUTLIER = 4
_DEGREE = 4
_MOST_K = 30


def _points(column: np.ndarray) -> Points:
    return Points(column[:, None], np.zeros(1, dtype=bool), ("",), np.ones(1))


def _entropy(column: np.ndarray) -> float:
    # An exact fit leaves equal residuals, whose spacings of zero have no logarithm.
    spread = np.sort(column) + np.linspace(0, 1e-9, len(column))
    return float(stats.differential_entropy(spread, method="ebrahimi"))


class Hypothesis:
    """That `cause` drives `effect`. Both are standardised and free of ties."""

    def __init__(self, cause: np.ndarray, effect: np.ndarray) -> None:
        self.cause, self.effect = cause, effect

    @cached_property
    def _smoother(self) -> Smoother:
        return Smoother(self.cause)

    @cached_property
    def residuals(self) -> np.ndarray:
        """Of a mean that is fitted again with wild residuals drawn in."""
        mean = self._smoother.fit(self.effect).smooth(self.effect)
        limit = _OUTLIER * self._smoother.spreads(self.effect - mean)
        tamed = mean + np.clip(self.effect - mean, -limit, limit)
        return self.effect - self._smoother.fit(tamed).smooth(tamed)

    @cached_property
    def spreads(self) -> np.ndarray:
        return self._smoother.spreads(self.residuals)

    def _shape_independence(self, noise: np.ndarray) -> float:
        """Minus the log of the default test's shape statistic for the cause and the noise."""
        curves = rank_polynomials(normal_scores(np.array([self.cause, noise])), _DEGREE)
        products = curves[:, 0].astype(float) @ curves[:, 1].T
        return -float(np.log(np.mean(products**2) / len(noise) + 0.5))

    def additive_noise(self) -> float:
        return self._shape_independence(self.residuals)

    def location_scale_noise(self) -> float:
        return self._shape_independence(self.residuals / self.spreads)

    def location_scale_information(self) -> float:
        size = len(self.cause)
        cause, noise = stats.rankdata([self.cause, self.residuals / self.spreads], axis=1) / size
        k = min(_MOST_K, size // 10)
        return -ksg_information(_points(cause), _points(noise), Points.none(size), k)

    def location_scale_likelihood(self) -> float:
        """The mean log density of the pair, whatever the laws of the cause and the noise."""
        noise = _entropy(self.residuals / self.spreads) + np.log(self.spreads).mean()
        return float(-_entropy(self.cause) - noise)

    def reci(self) -> float:
        """The regression error in units of the effect's range (Blöbaum et al., 2018)."""
        return -float(np.log(np.mean(self.residuals**2) / np.ptp(self.effect) ** 2 + 1e-12)) / 2

    def igci(self) -> float:
        """Entropy against a uniform law on the range (Daniušis et al., 2010)."""
        return _entropy(self.cause / np.ptp(self.cause))

    def entropy(self) -> float:
        return conditional_entropy(_points(self.cause), Points.none(len(self.cause)), None)

    def _link(self) -> Link:
        return Link.of(_points(self.cause), _points(self.effect), None, discrete=False)

    def uniform_mi(self) -> float:
        link = self._link()
        return link.channel().information(target_weights(link.points, None)[link.rows])

    def capacity(self) -> float:
        link = self._link()
        return link.capacity(Inputs.of(link.points, None, "observed", None))[0]


class Vote(NamedTuple):
    fit: Callable[[Hypothesis], float]
    # The median difference between the two directions over `generators.FAMILIES`.
    typical: float
    weight: float = 1.0


_VOTES = (
    Vote(Hypothesis.location_scale_likelihood, 0.05, weight=2),
    Vote(Hypothesis.location_scale_noise, 0.55),
    Vote(Hypothesis.location_scale_information, 0.015),
    Vote(Hypothesis.reci, 0.23),
)
METHODS = {
    "lsnm": Hypothesis.location_scale_noise,
    "anm": Hypothesis.additive_noise,
    "reci": Hypothesis.reci,
    "igci": Hypothesis.igci,
    "umi": Hypothesis.uniform_mi,
    "capacity": Hypothesis.capacity,
    "entropy": Hypothesis.entropy,
}


def score(pair: np.ndarray, method: str) -> float:
    """Positive if the first of two rows looks more like the cause."""
    forward, backward = Hypothesis(*pair), Hypothesis(*pair[::-1])
    if method != "auto":
        return METHODS[method](forward) - METHODS[method](backward)
    # The arcsinh keeps one lopsided vote from overruling the rest.
    votes = [np.arcsinh((fit(forward) - fit(backward)) / typical) for fit, typical, _ in _VOTES]
    return float(np.average(votes, weights=[vote.weight for vote in _VOTES]))
