"""What speaks for and against one variable being the cause of the other."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...numerics.features import normal_scores, rank_polynomials, standardised
from . import models
from .models import Model
from .smoother import Smoother

Measures = Iterator[tuple[str, Any]]

# More rows make the measures steadier, but no more decisive: every model is a little wrong.
MOST_TRUSTED_ROWS = 3000
_DEGREE = 8
_DAMPING = 1 / np.arange(1, _DEGREE + 1)
_BINS, _REACH = 256, 2.5
_FINEST = 2e-3
_NORMAL_ENTROPY = (np.log(2 * np.pi) + 1) / 2
# Half the inverse variance of each moment of a standardised normal sample.
_SKEW_WEIGHT, _PEAK_WEIGHT = 36 / (8 * np.sqrt(3) - 9), 24 / (16 * np.sqrt(3) - 27)


class Sample:
    """Standardised values, with the estimates of their density that the measures need."""

    def __init__(self, values: np.ndarray) -> None:
        self.values, self.order = values, values.argsort()
        self.ordered = values[self.order]

    @cached_property
    def log_densities(self) -> np.ndarray:
        """From the spacings of the sorted values, which follow sharp edges and peaks."""
        size = len(self.values)
        places, reach = np.arange(size), round(np.sqrt(size))
        low, high = np.maximum(places - reach, 0), np.minimum(places + reach, size - 1)
        spacings = (self.ordered[high] - self.ordered[low]) * size / (high - low)
        logs = np.empty(size)
        logs[self.order] = -np.log(spacings + _FINEST)
        return logs

    @cached_property
    def entropy(self) -> float:
        """Less that of a normal variable."""
        return float(-self.log_densities.mean() - _NORMAL_ENTROPY)

    @cached_property
    def smooth_entropy(self) -> float:
        """The same from a kernel estimate, which is steadier for nearly normal values."""
        size = len(self.values)
        drawn_in = np.clip(np.arcsinh(self.values / 2), -_REACH, _REACH)
        grid, step = np.linspace(-_REACH, _REACH, _BINS, retstep=True)
        places = (drawn_in + _REACH) / step
        below = np.minimum(places.astype(int), _BINS - 2)
        share = places - below
        counts = np.bincount(below, 1 - share, _BINS) + np.bincount(below + 1, share, _BINS)
        density = gaussian_filter1d(counts / (size * step), 0.35 * size**-0.2 / step)
        logs = np.log(np.interp(drawn_in, grid, density) / np.hypot(2, self.values))
        return float(-logs.mean() - _NORMAL_ENTROPY)

    @cached_property
    def skew(self) -> float:
        """Bounded, so that a few rows cannot decide it."""
        return float(np.mean(self.values * np.exp(-(self.values**2) / 2)))

    @cached_property
    def peakedness(self) -> float:
        return float(np.mean(np.exp(-(self.values**2) / 2)) - np.sqrt(0.5))

    @cached_property
    def moment_entropy(self) -> float:
        """The entropy that those two imply, to second order: the steadiest of the three."""
        return -_SKEW_WEIGHT * self.skew**2 - _PEAK_WEIGHT * self.peakedness**2


class MeasuredColumn:
    """One variable: as `recorded` when it is the cause, and `untied` when it is the effect."""

    def __init__(self, recorded: np.ndarray, untied: np.ndarray) -> None:
        self.recorded, self.untied = standardised(recorded), Sample(untied)
        scores = normal_scores(np.array([recorded, untied]))
        self.recorded_scores, self.scores = standardised(scores)
        self.curves, curves = rank_polynomials(scores, _DEGREE).swapaxes(0, 1).astype(float)
        # These serve any column without ties, once it is sorted.
        self.sorted_curves = curves[:, self.untied.order]


def measure_both(recorded: np.ndarray, untied: np.ndarray) -> list[dict[str, float]]:
    """The measures by name with the first of two variables as the cause, and with the second."""
    first, second = map(MeasuredColumn, recorded, untied)
    return [dict(_measures(first, second)), dict(_measures(second, first))]


def _measures(cause: MeasuredColumn, effect: MeasuredColumn) -> Measures:
    smoother, values = Smoother(cause.recorded), effect.untied.values
    fitted = {
        "linear": models.linear(cause.recorded, values),
        "additive": models.additive(smoother, values),
        "location-scale": models.location_scale(smoother, values),
        "post-nonlinear": models.post_nonlinear(smoother, values, effect.scores),
    }
    for name, model in fitted.items():
        yield from _prefixed(name, _adequacy(model, cause, effect.untied))
    # A change of either variable's scale that keeps its order leaves these two as they are.
    ranked, scores = Smoother(cause.recorded_scores), Sample(effect.scores)
    on_ranks = {
        "ranks, linear": models.linear(cause.recorded_scores, effect.scores),
        "ranks, location-scale": models.location_scale(ranked, effect.scores),
    }
    for name, model in on_ranks.items():
        yield from _prefixed(name, _adequacy(model, cause, scores))
    yield from _prefixed("mechanism", _mechanism(fitted["location-scale"], cause, effect.untied))
    mechanism = _mechanism(on_ranks["ranks, location-scale"], cause, scores)
    yield from _prefixed("ranks, mechanism", mechanism)
    yield "post-nonlinear: bend", np.log(fitted["post-nonlinear"].log_spreads.std() + 0.02)
    yield from _prefixed("cause", _marginal(cause))


def _prefixed(prefix: str, measures: Measures) -> Measures:
    return ((f"{prefix}: {name}", float(value)) for name, value in measures)


def _adequacy(model: Model, cause: MeasuredColumn, effect: Sample) -> Measures:
    """The model's gain in log likelihood over independence, and how its noise follows the cause."""
    noise, spread = Sample(model.noise), model.log_spreads.mean()
    yield "normal likelihood", -spread
    yield "likelihood", effect.entropy - noise.entropy - spread
    yield "smooth likelihood", effect.smooth_entropy - noise.smooth_entropy - spread
    yield "moment likelihood", effect.moment_entropy - noise.moment_entropy - spread
    yield "noise skew", abs(noise.skew)
    yield "noise peakedness", noise.peakedness
    size = len(model.noise)
    squares = (cause.curves[:, noise.order] @ cause.sorted_curves.T / size) ** 2
    trusted = min(size, MOST_TRUSTED_ROWS)
    by_curve = _DAMPING @ squares / _DAMPING.sum()
    dependences = {
        "location": by_curve[0],
        "spread": by_curve[1],
        "skew": by_curve[2],
        "tails": by_curve[3],
        "smooth": by_curve @ _DAMPING / _DAMPING.sum(),
        "any": squares.mean(),
    }
    for name, square in dependences.items():
        yield f"{name} dependence", np.log(0.5 + trusted * square + 1 - trusted / size)


def _mechanism(model: Model, cause: MeasuredColumn, effect: Sample) -> Measures:
    """How complex the fitted mechanism is, and how far it mirrors the density of the cause.

    Nature picks the two separately, so a mechanism that mirrors the density is a reversed one.
    """
    order, density = cause.untied.order, standardised(cause.untied.log_densities)
    size, mean, spreads = len(order), standardised(model.mean), model.log_spreads
    spreads = spreads - spreads.mean()
    edges = order[np.linspace(0, size - 1, min(size // 3, 25)).round().astype(int)]
    rises, runs = np.diff(mean[edges]), np.diff(cause.untied.values[edges]) + _FINEST
    slopes = np.log(np.abs(rises) / runs + 0.05)
    yield "freedom", np.log(model.freedom)
    yield "curvature", np.log(1.002 - np.mean(mean * cause.recorded) ** 2)
    yield "monotony", abs(rises.sum()) / (np.abs(rises).sum() + 1e-9)
    yield "slope", slopes.mean()
    yield "slope by density", -np.mean(slopes * (np.log(runs) - np.log(runs).mean()))
    between = spreads[edges[1:]] + spreads[edges[:-1]]
    yield "slope by spread", np.mean((slopes - slopes.mean()) * between)
    yield "uneven spread", np.log(spreads.std() + 0.02)
    yield "spread by density", np.mean(spreads * density)
    yield "spread by mean", abs(np.mean(spreads * mean))
    yield "spread by distance", np.mean(spreads * np.abs(cause.recorded_scores))
    skew = Sample(model.noise).skew
    yield "skew by spread", skew * np.mean(spreads * mean)
    yield "skew by effect", skew * effect.skew
    yield "skew by cause", skew * cause.untied.skew * np.mean(mean * cause.recorded)
    yield "skew by distance", np.mean(model.noise * np.exp(-(model.noise**2) / 2) * mean)
    yield "absolute error", np.log(np.abs(effect.values - model.mean).mean() + 1e-4)


def _marginal(cause: MeasuredColumn) -> Measures:
    sample = cause.untied
    size = len(sample.values)
    shares = np.unique(cause.recorded, return_counts=True)[1] / size
    yield "rows", np.log(min(size, MOST_TRUSTED_ROWS))
    # Fine rounding says nothing of the direction.
    yield "levels", np.log(shares @ shares - 1 / size + 0.03)
    yield "pile at an end", np.sqrt(max(shares[0], shares[-1]) - 1 / size + 1e-3)
    yield "pile", np.sqrt(shares.max() - shares @ shares + 1e-2)
    yield "entropy", sample.entropy
    yield "smooth entropy", sample.smooth_entropy
    yield "skew", abs(sample.skew)
    yield "peakedness", sample.peakedness
