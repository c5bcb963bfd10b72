"""How much a weighted sum of a series varies by chance, given its memory.

The cosine coefficients of a series are nearly independent, and their variances are its spectrum.
That is modelled as (frequency^2 + corner^2)^-d above a floor of noise: an autoregression if d is 1
or 2, nearly a random walk if the corner is also low, and long memory if d is below 1/2 and there is
next to no corner (Müller and Watson, 2016). In place of the floor, a walk may have a knee past
which it falls more steeply, because its steps are autocorrelated. Few rows cannot tell these apart,
so a grid of such shapes is weighed by Whittle's likelihood. A frequency counts the half waves in
the whole series.

The constants were set with benchmarks/run.py series-samples and series-drifts, and rules-series
shows what happens without each part.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import scipy
from scipy import special

_LONG_MEMORIES = np.linspace(0.05, 0.5, 10)
# Where long memory ends, and the corners of the slowest autoregression and the slowest steady one.
_END_OF_MEMORY, _LOWEST_CORNER, _STEADY_CORNER = 0.03, 0.3, 4
# The prior chances of plain noise, of long memory, of a floor, and of a knee in a walk.
_NOISE, _LONG, _FLOOR, _KNEE = 0.5, 0.15, 0.4, 0.3
# The model is only rough, so no band of frequencies counts as more than so many cosines.
_BANDS_PER_DOUBLING, _MOST_IN_A_BAND = 4, 50
# Samples have a spectrum each only if that is this much likelier, in logs, than one for all.
_UNLIKE = 4.0
# The same for two samples that follow one course.
_TWINS = 2.0
# A stretch with a smaller design effect has no memory to speak of.
_CALM = 1.5
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(41)


class Variance(NamedTuple):
    """An uncertain variance: the mean and the standard deviation of its logarithm."""

    log: np.ndarray
    spread: np.ndarray

    def log_tail(self, values: np.ndarray) -> np.ndarray:
        """The log of the chance that a normal sum with this variance exceeds the values."""
        deviations = np.exp((self.log[..., None] + self.spread[..., None] * _NODES) / 2)
        tails = special.log_ndtr(-values[..., None] / deviations)
        return np.asarray(special.logsumexp(tails, axis=-1, b=_NODE_WEIGHTS / _NODE_WEIGHTS.sum()))

    def where(self, replaced: np.ndarray, other: Self) -> Self:
        return type(self)(*(np.where(replaced, b, a) for a, b in zip(self, other, strict=True)))

    @classmethod
    def of_sum(cls, parts: Sequence[Self]) -> Self:
        logs, spreads = (np.array(field) for field in zip(*parts, strict=True))
        shares = special.softmax(logs, axis=0)
        return cls(special.logsumexp(logs, axis=0), np.linalg.norm(shares * spreads, axis=0))


class Stretch(NamedTuple):
    """Consecutive rows of some series.

    `residuals` is (function, row), and `weights` is (sum, row). `fitted` is (term, row), with the
    orthonormal terms beside the mean that were taken out of the residuals.
    """

    residuals: np.ndarray
    weights: np.ndarray
    fitted: np.ndarray | None = None


class _Whittle(NamedTuple):
    """By function and shape, the sum of squares over the spectrum; by shape, its log determinant.

    `variances` is by sum and shape, for a spectrum of scale 1.
    """

    squares: np.ndarray
    determinants: np.ndarray
    freedom: float
    variances: np.ndarray

    @classmethod
    def of_all(cls, fits: Sequence[Self]) -> Self:
        """Of independent stretches with one spectrum."""
        return cls._make(sum(field) for field in zip(*fits, strict=True))

    def posterior(self, prior: np.ndarray) -> tuple[np.ndarray, Variance]:
        """The log likelihood of each function, and the variance of each of its sums."""
        freedom = max(self.freedom, 1.0)
        scales = np.log(self.squares / freedom + 1e-200)
        likelihoods = np.log(prior) - (freedom * scales + self.determinants) / 2
        weights = special.softmax(likelihoods, axis=1)
        logs = scales + np.log(self.variances + 1e-200)[:, None]
        mean = np.sum(weights * logs, axis=2)
        scatter = np.sum(weights * (logs - mean[..., None]) ** 2, axis=2)
        # The scale is uncertain too, as the inverse of a chi-squared variable.
        mean += np.log(freedom / 2) - special.digamma(freedom / 2)
        spread = np.sqrt(scatter + special.polygamma(1, freedom / 2))
        return special.logsumexp(likelihoods, axis=1), Variance(mean, spread)


def variance_of_sums(
    stretches: Sequence[Stretch], steady: bool = False, dated: bool = False
) -> Variance:
    """(sum, function): that of each weighted sum over all the stretches, which are independent.

    A `steady` series is taken to forget its past within its length. Stretches that are `dated`
    cannot have been shuffled, so one without memory shows that the process has none.
    """
    longest = _grid_size(max(stretch.residuals.shape[1] for stretch in stretches))
    (_, corners, _, _), prior = _grid(longest)
    if steady:
        prior = np.where(corners[:, 0] * longest >= min(_STEADY_CORNER, longest), prior, 1e-300)

    def fitted(parts: Sequence[Stretch]) -> tuple[Variance, Sequence[Variance], np.ndarray]:
        """With one spectrum for all, with one for each, and the log odds for the latter."""
        fits = [_fit(part, longest) for part in parts]
        likelihood, shared = _Whittle.of_all(fits).posterior(prior)
        likelihoods, own = zip(*(fit.posterior(prior) for fit in fits), strict=True)
        return shared, own, sum(likelihoods) - likelihood

    if len(stretches) == 1:
        return _fit(stretches[0], longest).posterior(prior)[1]
    shared, own, odds = fitted(stretches)
    unlike = odds > _UNLIKE * (len(stretches) - 1)
    variance = shared.where(unlike, Variance.of_sum(_with_one_scale(stretches, own, dated)))
    if len(stretches) > 2:
        return variance
    _, (of_difference, of_sum), odds = fitted(_side_by_side(*stretches))
    # It rests on half the data, and was chosen for being small.
    cautious = of_difference._replace(log=of_difference.log + of_difference.spread / 2)
    return variance.where((odds > _TWINS) & (of_difference.log < of_sum.log), cautious)


def stationary_cost(series: np.ndarray) -> float:
    """Minus twice the log of the likelihood, on the scale of Schwarz's criterion."""
    longest = _grid_size(len(series))
    fit = _fit(Stretch(series[None], np.ones((1, len(series)))), longest, np.inf)
    return float(-2 * fit.posterior(_grid(longest)[1])[0][0])


def _grid_size(rows: int) -> int:
    """A few sizes of grid serve all lengths."""
    return round(2 ** (round(4 * math.log2(rows)) / 4))


def _side_by_side(first: Stretch, second: Stretch) -> list[Stretch]:
    """The difference and the sum of two samples, each stretched over the same span.

    Samples that follow one course, as two years of one trade do, or two groups from one sorted
    table, differ by chance only as much as their difference wanders.
    """
    size = min(first.residuals.shape[1], second.residuals.shape[1])
    one, other = (
        scipy.fft.dct(part.residuals, norm="ortho")[:, :size]
        * abs(part.weights.sum())
        / np.sqrt(part.residuals.shape[1])
        for part in (first, second)
    )
    mean = np.full((1, size), size**-0.5)
    return [Stretch(scipy.fft.idct(c, norm="ortho"), mean) for c in (one - other, one + other)]


def _with_one_scale(
    stretches: Sequence[Stretch], own: Sequence[Variance], dated: bool
) -> list[Variance]:
    """Under the null all stretches have one variance, which those with little memory show best.

    So a burst in one is judged against the calm of another, and not against itself.
    """
    plain = np.array([np.mean(stretch.residuals**2, axis=1) for stretch in stretches])
    norms = np.array([np.sum(stretch.weights**2, axis=1) for stretch in stretches])[..., None]
    logs = np.array([variance.log for variance in own])
    varies = (plain > 1e-12 * plain.max(axis=0))[:, None]
    effects = np.where(varies, np.exp(logs) / (norms * plain[:, None] + 1e-200), 0)
    # What never changes in a stretch may be as slow as anything there that does.
    effects = np.where(varies, effects, effects.max(axis=2, keepdims=True).clip(1))
    sizes = np.array([stretch.residuals.shape[1] for stretch in stretches])
    worth = sizes[:, None, None] / effects.clip(1)
    common = np.sum(worth * plain[:, None], axis=0) / worth.sum(axis=0)
    spreads = np.array([variance.spread for variance in own])
    if dated:
        # The first function is the level. A chance calm in a spread or a rare value says less.
        calm = (effects < _CALM).any(axis=0) & (effects[..., :1] < _CALM).any(axis=0)
        effects, spreads = np.where(calm, _CALM, effects), np.where(calm, 0, spreads)
        common = np.where(calm, np.average(plain, axis=0, weights=sizes), common)
    return list(map(Variance, np.log(effects * norms * common + 1e-200), spreads))


def _fit(stretch: Stretch, longest: int, most: float = _MOST_IN_A_BAND) -> _Whittle:
    size = stretch.residuals.shape[1]
    starts, shapes, of_mean = _shapes(size, longest)

    def in_bands(functions: np.ndarray) -> np.ndarray:
        return np.add.reduceat(scipy.fft.dct(functions, norm="ortho") ** 2, starts, axis=1)

    counts = np.diff(starts, append=size).astype(float)
    if stretch.fitted is not None:
        counts = np.maximum(counts - in_bands(stretch.fitted).sum(axis=0), 0)
    trust = 1 / np.maximum(counts / most, 1)
    means = stretch.weights.sum(axis=1, keepdims=True) ** 2 / size
    return _Whittle(
        trust * in_bands(stretch.residuals) @ (1 / shapes).T,
        np.log(shapes) @ (trust * counts),
        float(trust @ counts),
        in_bands(stretch.weights) @ shapes.T + means * of_mean,
    )


@lru_cache(8)
def _grid(longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Each shape's power, corner, floor and knee, in half waves a step, and its prior chance."""
    corners = np.geomspace(_LOWEST_CORNER / longest, 1, int(2 * np.log2(longest)) + 2)
    slow = [(d, _END_OF_MEMORY / longest, _LONG / len(_LONG_MEMORIES)) for d in _LONG_MEMORIES]
    share = (1 - _NOISE - _LONG) / 2 / len(corners)
    slow += [(d, corner, share) for d in (1, 2) for corner in corners]
    rows = [(0.0, 1.0, np.inf, np.inf, _NOISE)]
    for power, corner, chance in slow:
        bends = corners[corners > max(corner, 2 / longest)]
        knees = bends if power == 1 and corner * longest < _STEADY_CORNER else bends[:0]
        plain = 1 - _FLOOR - (_KNEE if len(knees) else 0)
        rows.append((power, corner, np.inf, np.inf, chance * plain))
        rows += [(power, corner, bend, np.inf, chance * _FLOOR / len(bends)) for bend in bends]
        rows += [(power, corner, np.inf, knee, chance * _KNEE / len(knees)) for knee in knees]
    table = np.array(rows).T
    return table[:4, :, None], table[4]


@lru_cache(32)
def _shapes(size: int, longest: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each band of cosines starts, each shape there, and what stands for it at the mean."""
    power, corner, floor, knee = _grid(longest)[0]

    def spectrum(half_waves: np.ndarray) -> np.ndarray:
        bent = 2 / np.pi * np.sin(np.pi / 2 * half_waves / size)  # As in an autoregression.
        slow = (bent**2 + corner**2) ** -power / (1 + (bent / knee) ** 2)
        return np.asarray(slow + (floor**2 + corner**2) ** -power)

    bands = np.round(_BANDS_PER_DOUBLING * np.log2(np.arange(1, size)))
    starts = 1 + np.flatnonzero(np.diff(bands, prepend=-1))
    # Fejér's kernel. Far out, its ripples are replaced by their mean.
    points = np.geomspace(_END_OF_MEMORY / 30, size, 150)
    kernel = points * np.where(points < 5, np.sinc(points / 2) ** 2, 2 / (np.pi * points) ** 2)
    centres = (starts + np.append(starts[1:], size) - 1) / 2
    return starts, spectrum(centres), spectrum(points) @ kernel / kernel.sum()
