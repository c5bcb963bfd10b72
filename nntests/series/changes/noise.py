"""Tells serial dependence from changes, and takes the dependence out of the features.

Changes make rows look autocorrelated, and autocorrelation makes them look changed. So each feature
is fitted both ways, by its own past alone and by steps plus its past, with a penalty for each step.
The filter is then fitted to what the winning steps leave, and applied to the whole feature.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...numerics.outliers import clipped_scores
from ...numerics.past_and_steps import RATES, Past, Splits, step_means
from ...temporal.autocorrelation import autocorrelations
from .features import FeatureFamily


class _Penalties(NamedTuple):
    """What an account of a feature must gain, in units of twice the log-likelihood.

    Attributes
    ----------
    precedence : float
        Features ask for steps in the order of this times what their past explains.
    slow : float
        To use the slower exponential mean of the past.
    clear : float
        Beyond the feature's penalty for multiplicity, to show that the rows are dependent.
    entry, brevity : float
        To have steps at all, and for each unit of their `_brevity`.
    credit : float
        What steps get back if they leave nothing of a persistence of one. They seldom account for
        all of a true memory.
    """

    precedence: float
    slow: float
    clear: float
    entry: float
    brevity: float
    credit: float


# A spread clusters in time far more often than a level or a shape does by itself.
_PENALTIES = {
    "linear": _Penalties(3, 6, 5, 3, 0.5, 0),
    "curve": _Penalties(1, 6, 8, 4, 1, 0),
    "spread": _Penalties(1.5, 4, 1.5, 16, 4, 12),
}
# For lags 1 and 2, a season's lag and the next, and the faster mean.
_LAG_PENALTIES = (2.0, 6, 10, 6, 6)
# Taking out steps makes the two means look negative, which they hardly ever are.
_NEGATIVE_PENALTIES = (8, 8, 10, 8, np.inf, np.inf)
_KNOWN_PENALTY = 1.0
# Each step has a penalty, which rises with the autocorrelation that remains.
_STEP_PENALTY, _PERSISTENT_PENALTY = 5.0, 13.0
# A feature asks for steps if its past gains within this much of its penalty for multiplicity.
_LEEWAY = 4.0
# The least z² of a step that may stand in for a slow memory.
_FAINT_STEP = 11.0
# Families with cells this large are too sparse or noisy to propose steps.
_TOO_SUBTLE = 4
# Normal scores stretch the noise of the outermost segments by about this much.
_RANK_DISPERSION = 1.6
_WANDERING = 1 / 20
_MOST_CROSSED = 48


@dataclass(frozen=True)
class Dependence:
    """What is known of the dependence between rows. A stretch inherits it from the whole series.

    Attributes
    ----------
    memory : float
        The mean lag at which a row still matters, or 0 if the rows look independent.
    far_lag : int
        The lag of a season.
    terms : mapping
        For each family, which terms of the past its features clearly needed.
    """

    memory: float = 0.0
    far_lag: int = 0
    terms: Mapping[str, np.ndarray] = field(default_factory=dict)


class Noise(NamedTuple):
    """`families` hold innovations, and `cuts` are the steps that the past could not explain."""

    families: list[FeatureFamily]
    cuts: np.ndarray
    dependence: Dependence


class _Feature(NamedTuple):
    family: FeatureFamily
    values: np.ndarray
    penalties: np.ndarray
    multiplicity: float  # For being one of many features that could show something by chance.

    def past(self, cuts: np.ndarray, lags: np.ndarray) -> Past:
        return Past(self.values - step_means(self.values, cuts), lags)


class _Filter(NamedTuple):
    """`gain` is in twice the log-likelihood, and `clear` says that it is beyond chance."""

    coefficients: np.ndarray
    gain: float
    clear: bool
    shrinkage: float


def separate(families: list[FeatureFamily], inherited: Dependence, cuts: np.ndarray) -> Noise:
    """`cuts` are changes that need no further evidence."""
    size = families[0].features.shape[1]
    far = inherited.far_lag or _far_lag(families[0].features)
    lags = np.array([1, 2, far or 3, (far or 3) + 1])
    features = _penalised(families, inherited)
    filters = [_filter(feature, cuts, lags) for feature in features]
    known, cuts = cuts, _steps(features, filters, cuts, lags)
    if len(cuts) > len(known):
        filters = [
            _filter(feature, cuts, lags) if old.gain else old
            for feature, old in zip(features, filters, strict=True)
        ]
    memory, terms = inherited.memory, dict(inherited.terms)
    for feature, (coefficients, _, clear, _) in zip(features, filters, strict=True):
        if clear:
            terms[feature.family.name] = terms.get(feature.family.name, False) | (coefficients != 0)
            delay = np.average(np.append(lags, 1 / RATES), weights=np.abs(coefficients))
            memory = max(memory, delay / np.clip(1 - coefficients.sum(), 1 / size, 1))
    memory = memory or float(_crossed(families, cuts))
    filtered = (_prewhitened(*pair, lags) for pair in zip(features, filters, strict=True))
    families = [
        family._replace(features=np.array([next(filtered) for _ in family.features], np.float32))
        for family in families
    ]
    if memory > size * _WANDERING:
        # Such a series passes through each part of its range only a few times.
        families = [family for family in families if family.finest == 1] or families
    return Noise(families, cuts, Dependence(memory, far, terms))


def _penalised(families: list[FeatureFamily], inherited: Dependence) -> list[_Feature]:
    total, features = sum(sum(family.weights) for family in families), []
    for family in families:
        multiplicity = 2 * np.log(len(family.features) * total / sum(family.weights))
        penalties = np.array([(*_LAG_PENALTIES, _PENALTIES[family.kind].slow), _NEGATIVE_PENALTIES])
        penalties[0, inherited.terms.get(family.name, [])] = _KNOWN_PENALTY
        features += [
            _Feature(family, values, penalties, multiplicity) for values in family.features
        ]
    return features


def _filter(feature: _Feature, cuts: np.ndarray, lags: np.ndarray) -> _Filter:
    past = feature.past(cuts, lags)
    coefficients, cost = past.fit(feature.penalties)
    if not coefficients.any():
        return _Filter(coefficients, 0.0, False, 1.0)
    gain, errors = past.cost_of_no_terms - cost, past.innovations(coefficients)
    left = errors @ errors / past.gram[-1, -1]
    evidence = -len(errors) * np.log(left + 1e-12) / _dispersion(past.values[-1] - errors, errors)
    clear = evidence > feature.multiplicity + _PENALTIES[feature.family.kind].clear
    return _Filter(coefficients, gain, clear, np.sqrt(left))


def _prewhitened(feature: _Feature, fitted: _Filter, lags: np.ndarray) -> np.ndarray:
    if not fitted.gain:
        return feature.values
    innovations = Past(feature.values, lags).innovations(fitted.coefficients)
    return (innovations - innovations.mean()) / max(fitted.shrinkage, 0.01)


def _dispersion(fitted: np.ndarray, errors: np.ndarray) -> float:
    """How many times larger the errors are where the fit is large, which inflates a gain."""
    weights, squares = fitted**2, errors**2
    return max(1.0, len(errors) * (weights @ squares) / (weights.sum() * squares.sum() + 1e-12))


def _steps(
    features: list[_Feature], filters: list[_Filter], cuts: np.ndarray, lags: np.ndarray
) -> np.ndarray:
    """Each feature that seems to remember its past may add cuts, which the next ones get free."""
    asking = [
        (feature, fitted.gain * _PENALTIES[feature.family.kind].precedence - feature.multiplicity)
        for feature, fitted in zip(features, filters, strict=True)
        if feature.family.finest < _TOO_SUBTLE and fitted.gain
    ]
    persistence = 0.0
    for feature, _ in sorted(asking, key=lambda pair: -pair[1]):
        if _filter(feature, cuts, lags).gain > max(0, feature.multiplicity - _LEEWAY):
            # A curve of a persistent column echoes it, too faintly to be fitted by its own past.
            kind = feature.family.kind
            cuts = _with_steps(feature, cuts, lags, 0 if kind == "linear" else persistence)
            fitted = _filter(feature, cuts, lags)
            if kind != "curve" and (fitted.clear or kind == "spread"):
                persistence = max(persistence, min(fitted.coefficients.sum(), 1))
    return cuts


def _with_steps(feature: _Feature, known: np.ndarray, lags: np.ndarray, echo: float) -> np.ndarray:
    """The `known` cuts, and those further ones that explain the feature better than its past."""
    without = feature.past(known, lags)
    series, size = without.values[-1], len(feature.values)
    coefficients = without.fit(feature.penalties).coefficients
    # Steps that are each too faint to be significant can still add up to a slow memory.
    variance, significant = (
        np.mean(np.diff(series) ** 2) / 2,
        2 * np.log(size) + feature.multiplicity,
    )
    least = _FAINT_STEP if coefficients[len(lags) :].any() else significant
    splits = Splits(series, max(least * variance, 1e-3))
    if not len(splits.cuts):
        return known
    squares = without.innovations(coefficients) ** 2
    jumps = _jump_evidence(squares)
    before, spikiness = max(without.first_lag, 0), _spikiness(squares)
    *_, entry, brevity, credit = _PENALTIES[feature.family.kind]
    entry += 2 * np.log(len(feature.family.features))
    best, best_net = known, entry - brevity * _brevity(known, size)
    for further in splits.ladder():
        cuts = np.union1d(known, further)
        new, past = np.setdiff1d(cuts, known, assume_unique=True), feature.past(cuts, lags)
        # The rows of the jumps count alike in both fits, and are weighed apart.
        plain, fit = (p.fit(feature.penalties, new, squares[new].sum()) for p in (without, past))
        gain = (plain.cost - fit.cost) / spikiness**before
        dispersion = _dispersion(series - past.values[-1], past.innovations(fit.coefficients))
        gain /= max(1, dispersion / (_RANK_DISPERSION if feature.family.kind == "linear" else 1))
        own = max(past.first_lag, 0)
        # Many short steps would soak up the autocorrelation that should raise their penalty.
        penalty = _STEP_PENALTY + max(own, echo, min(before, 0.5) ** 2) * _PERSISTENT_PENALTY
        net = gain + own * jumps[new].sum() - penalty * len(new) - brevity * _brevity(cuts, size)
        net += credit * (coefficients.sum() - past.slow_slope)
        if net > best_net:
            best, best_net = cuts, net
        only_faint = np.all(splits.gains[len(further) :] < significant * variance)
        if only_faint and len(best) > len(known) and not fit.coefficients[len(lags) :].any():
            break
    return best


def _brevity(cuts: np.ndarray, size: int) -> float:
    """Large if segments are short enough to be the swings of a slow state."""
    return float(np.log1p(min(100, size / 4) / np.diff(cuts, prepend=0, append=size)).sum())


def _spikiness(squares: np.ndarray) -> float:
    """How far squared error overrates rare spikes: one row in k counts k, but is worth 2 log k."""
    kurtosis = max(np.mean(squares**2) / (squares.mean() ** 2 + 1e-24), 3)
    return max(1.0, kurtosis / (2 * np.log(kurtosis)) - 0.6)


def _jump_evidence(squares: np.ndarray) -> np.ndarray:
    """Twice the log of how rare each jump is.

    A normal likelihood would take every switch of a Markov chain, or every shock of a heavy-tailed
    series, for proof of a change. So a jump counts only as far as few others come near it.
    """
    rivals = len(squares) - np.sort(squares).searchsorted(squares / 2)
    return np.minimum(squares / (squares.mean() + 1e-12), 2 * np.log(len(squares) / rivals))


def _far_lag(features: np.ndarray) -> int:
    """The lag past 2 at which the differences clearly repeat, or 0. Steps hardly affect those."""
    differences = clipped_scores(np.diff(features[:_MOST_CROSSED]), 2.5)
    size = differences.shape[1]
    products = size * autocorrelations(differences)[:, 3 : size // 4]
    # Differences of white noise have autocorrelations with a variance of 1.5 / size.
    scores = products.max(axis=0) / np.sqrt(1.5 * size)
    if not len(scores) or scores.max() ** 2 < 2 * np.log(products.size) + 4:
        return 0
    return 3 + int(np.argmax(scores > 0.8 * scores.max()))


def _crossed(families: list[FeatureFamily], cuts: np.ndarray) -> bool:
    """Whether one feature foretells another, as in a chaotic series or among lagged columns."""
    features = np.vstack([family.features[: _MOST_CROSSED // 4] for family in families])
    features = features - step_means(features, cuts)
    # Two features that are both wide in one segment would have large products by chance.
    features = (features / np.sqrt(step_means(features**2, cuts) + 1e-12)).clip(-2.5, 2.5)
    products = features[:, 1:] @ features[:, :-1].T
    return bool(np.max(products**2) / features.shape[1] > 2 * np.log(products.size) + 6)
