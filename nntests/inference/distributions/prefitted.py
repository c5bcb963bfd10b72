"""Recognises a distribution that the user has fitted to the very sample that it is to judge.

Taken as given, it lies so close to the sample that a test has almost no power.
"""

import warnings
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

import numpy as np
from scipy import special, stats

from ...inputs.variables import Variable
from ...results.notes import Note
from .family import Family
from .kinds import is_family

PREFITTED = Note(
    "The distribution's parameters equal the usual estimates from the sample, as far as their "
    "digits go, so its family was tested instead."
)

_DIGITS = 1e-6  # As a share of the scale; a float32 sample has no more.
_NUDGE = 1e-5
# Parameters that were truly given may be taken for rounded estimates in this share of the samples.
# The level then rises by at most that share of itself (benchmarks/run.py fit-prefitted).
_BY_CHANCE = 0.1
# Digits that most samples would round to, as those of norm(0, 1) are, say nothing of their source.
_TOO_ROUND = 0.5


def fitted_family(distribution: Any, x: Variable) -> tuple[Any, dict[str, float]] | None:
    """The family and its known parameters, if the others are their usual estimates from `x`."""
    if x.values.shape[1] > 1 or x.categorical[0] or not np.ptp(x.values):
        return None
    if isinstance(distribution, stats.Normal):
        distribution = stats.norm(distribution.mu, distribution.sigma)
    source, values = getattr(distribution, "dist", None), x.values[:, 0]
    if source is None or not is_family(source) or np.ndim(distribution.support()[0]):
        return None
    with warnings.catch_warnings(action="ignore"):
        if source.name == "poisson":
            from_zero = distribution.support()[0] == 0
            return (source, {}) if from_zero and _is_mean(distribution.mean(), values) else None
        if not isinstance(source, stats.rv_continuous) or source.name == "vonmises":
            return None
        if (family := Family(source, {})).slow:
            return None
        given = dict(zip(family.names, distribution.args, strict=False)) | distribution.kwds
        parameters = [({"loc": 0.0, "scale": 1.0} | given)[name] for name in family.names]
        known = _known_beside_estimates(source, np.array(parameters, dtype=float), values)
    return None if known is None else (source, known)


def _is_mean(rate: float, counts: np.ndarray) -> bool:
    """Counts can have a whole mean by chance, and the user may have meant just that one."""
    if not rate % 1:
        return False
    gap, error, step = abs(rate - counts.mean()), np.sqrt(rate / len(counts)), _last_digit(rate)
    rounded = gap <= step / 2 and _could_be_rounded(np.array([step / error]), (gap / error) ** 2)
    return bool(rounded or gap < 1e-12 * rate)


def _known_beside_estimates(
    source: Any, parameters: np.ndarray, x: np.ndarray
) -> dict[str, float] | None:
    *shapes, loc, scale = parameters
    units = np.array([*np.abs(shapes), scale, scale])
    steps = np.array([*map(_last_digit, parameters)])
    scores = _scores(lambda at: source.logpdf(x, *at), parameters, units)
    # The slope of the likelihood says nothing of a location that is an end of the support.
    smooth = np.ones(len(parameters), dtype=bool)
    smooth[-2] = np.isinf(source.support(*shapes)).all()
    total, information = scores[smooth].sum(axis=1), scores[smooth] @ scores[smooth].T
    covariance = np.linalg.pinv(information)
    distance = total @ covariance @ total
    # SciPy's fits can take seconds, so they are tried only where the likelihood is flat.
    if source.name != "norm" and not _is_flat(distance, len(total)):
        return None
    # A location and a scale mostly have the same decimals, of which the last may be 0.
    finest = np.append(steps[:-2], [steps[-2:].min()] * 2)
    rounded = _could_be_rounded((finest / units)[smooth] / np.sqrt(covariance.diagonal()), distance)
    tolerance = _DIGITS * units + rounded * np.minimum(steps, finest.clip(min=1)) / 2
    for known, estimates in _usual_estimates(source, x, loc):
        if (np.abs(estimates - parameters) <= tolerance).all():
            return known
    return None


def _scores(
    log_density: Callable[[np.ndarray], np.ndarray], parameters: np.ndarray, units: np.ndarray
) -> np.ndarray:
    """(parameter, row) slopes of the log density, in `units`. Outside the support they are 0."""
    slopes = [
        (log_density(parameters + nudge) - log_density(parameters - nudge)) / (2 * _NUDGE)
        for nudge in np.diag(_NUDGE * units)
    ]
    return np.nan_to_num(slopes, posinf=0, neginf=0)


def _could_be_rounded(steps: np.ndarray, distance: float) -> bool:
    """From the last digits' `steps` in standard errors, and the score test's chi-square."""
    same_digits = np.prod(special.erf(steps / np.sqrt(8)))
    return bool(same_digits <= _TOO_ROUND and _is_flat(distance, len(steps)))


def _is_flat(distance: float, count: int) -> bool:
    return bool(stats.chi2.cdf(distance, count) <= _BY_CHANCE)


def _usual_estimates(
    source: Any, x: np.ndarray, loc: float
) -> Iterator[tuple[dict[str, float], np.ndarray]]:
    """Each with the parameters that it takes as known."""
    if source.name == "norm":
        yield from (({}, np.array([x.mean(), x.std(ddof=ddof)])) for ddof in (0, 1))
        return
    for known in ({"loc": float(loc)}, {}) if loc == 0 else ({}, {"loc": float(loc)}):
        try:
            yield known, np.array(source.fit(x, **{f"f{name}": v for name, v in known.items()}))
        except (ValueError, stats.FitError):
            continue


def _last_digit(value: float) -> float:
    """The unit of the last digit that is not 0, such as 0.01 for 2.85 and 1,000 for 52,000."""
    return 10.0 ** int(Decimal(f"{value:.12g}").normalize().as_tuple().exponent)
