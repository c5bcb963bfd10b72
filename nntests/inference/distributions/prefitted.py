"""Recognises a distribution that the user has fitted to the very sample that it is to judge.

Taken as given, it lies so close to the sample that a test has almost no power.
"""

import warnings
from typing import Any

import numpy as np
from scipy import stats

from ...inputs.variables import Variable
from .family import Family, is_family

_DIGITS = 1e-6  # As a share of the scale; a float32 sample has no more.
_NUDGE = 1e-5
# In standard errors. Chance comes this close to the top of the likelihood in 1 sample of 60.
_FLAT = 0.02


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
            # Counts can have a whole mean by chance, and the user may have meant just that one.
            mean = distribution.mean()
            same = mean % 1 and abs(mean - values.mean()) < 1e-12 * mean
            return (source, {}) if same and distribution.support()[0] == 0 else None
        if not isinstance(source, stats.rv_continuous) or source.name == "vonmises":
            return None
        if (family := Family(source, {})).slow:
            return None
        given = dict(zip(family.names, distribution.args, strict=False)) | distribution.kwds
        parameters = [({"loc": 0.0, "scale": 1.0} | given)[name] for name in family.names]
        known = _known_beside_estimates(source, parameters, values)
    return None if known is None else (source, known)


def _known_beside_estimates(
    source: Any, parameters: list[float], x: np.ndarray
) -> dict[str, float] | None:
    *shapes, loc, scale = parameters

    def matches(estimates: Any) -> bool:
        units = np.array([*np.abs(shapes), scale, scale])
        return bool((np.abs(np.subtract(estimates, parameters)) <= _DIGITS * units).all())

    if source.name == "norm":
        return {} if any(matches([x.mean(), x.std(ddof=ddof)]) for ddof in (0, 1)) else None
    # SciPy's fits can take seconds, so they are tried only where the likelihood is flat.
    wider, narrower = (source.logpdf(x, *shapes, loc, scale * (1 + d)) for d in (_NUDGE, -_NUDGE))
    slopes = wider - narrower
    if not abs(slopes.sum()) < _FLAT * np.sqrt(slopes @ slopes):
        return None
    for known in ({}, {"loc": loc}):
        try:
            if matches(source.fit(x, **{f"f{name}": value for name, value in known.items()})):
                return known
        except (ValueError, stats.FitError):
            continue
    return None
