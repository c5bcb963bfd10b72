"""One series as lines between cuts, plus noise. Cuts and memory compete by their likelihood.

Changes make rows look autocorrelated, and autocorrelation makes them look changed. So each set of
cuts is scored by its likelihood averaged over all the noises, and so is the series without cuts.
"""

from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import gammaln

from ...numerics.features import standardised
from ...temporal.autocorrelation import autocorrelations
from ...temporal.segments import SHOCK, Fit
from .noise import TINY, noises, persistence, variances

SHORTEST = 4
NO_CUTS = np.empty(0, dtype=np.int64)
# Cuts are proposed with a penalty that is this much too low, since their places are uncertain.
_LENIENCE = 2.0
# Real series that wander have far more jolts than any of the noises. So there the first cut pays
# this many times the log of the rows, and each further cut that many.
_FIRST_JOLT, _FURTHER_JOLT = 0.5, 2.0
# Steps in white noise that lead by this much log-likelihood need no other start.
_PLAIN, _ROUNDS = 10, 3
_EVENNESS = np.array([2, 12])


class Beliefs(NamedTuple):
    """What is expected of a series: a `measured` column, or else a feature of the rows.

    In units of its variance, `level` is the prior variance of a segment's level and `least` the
    floor of the noise. `trend` is the cost of letting segments slope. `loudest` bounds the memory,
    and `inherited` is the persistence of the columns that a feature comes from.
    """

    measured: bool
    level: float
    least: float
    trend: float
    loudest: int
    inherited: float = 0.0


MEASURED, FEATURE = Beliefs(True, 1.0, TINY, 2.0, 6), Beliefs(False, 0.25, 0.05, 4.0, 1)


def log_sum(logs: np.ndarray) -> float:
    """SciPy's `logsumexp` spends longer on its checks than a short series takes to filter."""
    return float(logs.max() + np.log(np.exp(logs - logs.max()).sum()))


class Signal:
    """A series at whole `steps` of time, in which NaN is a row that does not count."""

    def __init__(self, values: np.ndarray, steps: np.ndarray, shortest: int, beliefs: Beliefs):
        self._shortest, self._beliefs, self._size = shortest, beliefs, len(values)
        self._used = used = ~np.isnan(values)
        self._noises = noises(len(values), beliefs.loudest, beliefs.measured)
        self.unit = float(values[used].std()) or 1.0
        kept = (values[used] - values[used].mean(dtype=float)) / self.unit
        local, self._filled, self.rounding = variances(kept, beliefs.measured)
        self._least = max(self.rounding, beliefs.least)
        usual = np.interp(steps, steps[used], local * max(1, self._least / local.min()))
        rows = np.array([values, steps, usual, usual], dtype=float)
        rows[0, used] = _without_spikes(kept, local, shortest) if beliefs.measured else kept
        # A segment's rise is expected to be twice as large as its level.
        self._sloped = beliefs.level, 2**2 * beliefs.level, 1.0
        self._flat = *self._sloped[:2], np.inf
        self.white = Fit(NO_CUTS, rows, self._noises.models[0], self._flat)

    def proposal(self, fit: Fit) -> np.ndarray:
        """The best cuts for the noise of this fit."""
        count = len(fit.cuts)
        penalty = max(np.log(self._size / (count + 1)) - _LENIENCE, _LENIENCE)
        penalty += _FURTHER_JOLT * self._wandering(fit) if count > 1 else 0
        return fit.best_cuts(penalty, self._shortest)

    def refitted(self, fit: Fit, cuts: np.ndarray, head_start: float = 0) -> Fit:
        """The best noise for these cuts. Flat, white noise gets the `head_start`."""
        fit, (models, log_priors) = fit._replace(cuts=cuts), self._noises
        for _ in range(2 if self._beliefs.measured else 1):
            if self._beliefs.measured and fit.score > -np.inf:
                fit = fit.with_shocks()
            squares, rest = fit.costs(models, self._sloped)
            # The variance is profiled out, from the rows that fill it.
            usual = fit.rows[2, self._used]
            factors = np.maximum(squares / len(usual) / self._filled, self._least / usual.min())
            costs = len(usual) * self._filled * np.log(factors * usual.min()) + squares / factors
            costs += rest + np.log(usual / usual.min()).sum() + fit.shock_cost
            scores = log_priors - [[0], [self._beliefs.trend]] - costs / 2
            scores[0, 0] += head_start
            sloped, best = np.unravel_index(scores.argmax(), scores.shape)
            rows, prior = fit.rows.copy(), self._sloped if sloped else self._flat
            rows[2:] *= factors[sloped, best]
            fit = Fit(cuts, rows, models[best], prior, log_sum(scores))
        return fit

    def search(self, head_start: float = 0) -> tuple[Fit, Fit, float]:
        """The fit without cuts, the best with some, and the log Bayes factor between them."""
        null = self.refitted(self.white, NO_CUTS, head_start)
        tried = {NO_CUTS.tobytes(): (-np.inf, null)}

        def climb(fit: Fit, cuts: np.ndarray) -> tuple[float, Fit]:
            for _ in range(_ROUNDS):
                if cuts.tobytes() in tried:
                    break
                fit = self.refitted(fit, cuts)
                tried[cuts.tobytes()], cuts = (self._with_places(fit), fit), self.proposal(fit)
            return max(tried.values(), key=lambda pair: pair[0])

        score, best = climb(self.white, self.proposal(self.white))
        if best.model[0] or best.is_sloped or -np.inf < score < null.score + _PLAIN:
            # White noise takes a trend or a memory for many steps, and never finds its way back.
            start = self.white
            if self._beliefs.measured:
                start = null.stretch(slice(None))._replace(prior=self._sloped)
                for fit in (start, self.white._replace(prior=self._sloped)):
                    climb(fit, self.proposal(fit))
            one = start.profile(0, self._size, self._shortest).argmax() + self._shortest
            score, best = climb(start, np.array([one]))
            if self._beliefs.measured:
                null = max(null, self.refitted(best, NO_CUTS), key=lambda fit: fit.score)
        echo = _echo(best) if score > null.score else 1
        best.rows[2:] *= echo
        return null, best, (score - null.score) / echo

    def _wandering(self, fit: Fit) -> float:
        return float(np.log(self._size) * max(persistence(fit.model), self._beliefs.inherited) ** 2)

    def _with_places(self, fit: Fit) -> float:
        """The score with each cut anywhere near its place, or absent."""
        count, ends = len(fit.cuts), fit.ends
        shares = np.diff(ends) / self._size
        # The lengths have the Dirichlet prior of Green (1995) or, less often, a more even one.
        priors = gammaln(_EVENNESS * (count + 1)) - (count + 1) * gammaln(_EVENNESS)
        priors += (_EVENNESS - 1) * np.log(shares).sum() - [0, _LENIENCE]
        score = fit.score + log_sum(priors) - count * np.log(self._size)
        # Enough cuts can follow any slow swing of a column, so k cuts have a prior of 1 / k.
        score -= np.log(count) if self._beliefs.measured else 0
        odds = 2 * count * (2 * count + 1) / (1 / shares[1:] + 1 / shares[:-1]) / self._size
        for start, cut, stop, own in zip(ends, ends[1:], ends[2:], odds, strict=False):
            profile = fit.profile(start, stop, self._shortest)
            score += np.logaddexp(log_sum(profile), -np.log(own) if count > 1 else -np.inf)
            # A profile has no shocks, and under a memory those can move its peak.
            score -= profile.max() if fit.model[0] else profile[cut - start - self._shortest]
        return float(score - self._wandering(fit) * (_FIRST_JOLT + _FURTHER_JOLT * (count - 1)))


def _echo(fit: Fit) -> float:
    """How many rows say as much as one, if the innovations repeat at a lag such as a year."""
    scores = standardised(np.nan_to_num(fit.parts()[2]).clip(-SHOCK, SHOCK))
    lags = autocorrelations(scores)[2 : SHORTEST + 1 + len(scores) // SHORTEST]
    # A smooth wave is as alike at the lags beside its period, and averages out.
    peak = np.max(lags[1:-1] - (lags[:-2] + lags[2:]) / 2, initial=0)
    clear = peak**2 * len(scores) > SHORTEST * np.log(len(scores))
    return float((1 + peak) / max(1 - peak, FEATURE.least)) if clear else 1.0


def _without_spikes(values: np.ndarray, variance: np.ndarray, shortest: int) -> np.ndarray:
    """Hampel's filter. A running median keeps each step that lasts long enough to be a segment."""
    line = np.median(np.diff(values)) * np.arange(len(values))
    width = 2 * min(shortest, SHORTEST) - 1
    middle = line + scipy.ndimage.median_filter(values - line, width, mode="mirror")
    reach = SHOCK * np.sqrt(2 * variance)
    return np.asarray(values.clip(middle - reach, middle + reach))
