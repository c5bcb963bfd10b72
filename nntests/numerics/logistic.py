"""Ridge logistic regression, by Newton's method with step halving."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ..parallel.threads import spans

_MOST_STEPS = 40
# Newton's decrement: about twice the log-likelihood that is still to be gained.
_CONVERGED = 1e-8
_CHUNK_CELLS = 2**20


class LogisticFit(NamedTuple):
    """The `design` is a row of ones and then the functions, and `coefficients` has one for each.

    `hessian` is that of minus the penalised log-likelihood. A `separated` fit has no maximum, and
    its `log_odds` only put every row on its own side.
    """

    design: np.ndarray
    coefficients: np.ndarray
    log_odds: np.ndarray
    hessian: np.ndarray
    separated: bool

    def left_out_log_odds(self, outcome: np.ndarray) -> np.ndarray:
        """Each row's log odds after one Newton step towards the fit without that row."""
        chances, inverse = expit(self.log_odds), np.linalg.inv(self.hessian)
        parts = (self.design[:, rows] for rows in _chunks(self.design))
        variances = np.concatenate([np.einsum("ki,ki->i", inverse @ part, part) for part in parts])
        leverages = variances * chances * (1 - chances)
        return self.log_odds - variances * (outcome - chances) / np.maximum(1 - leverages, 0.05)


def log_chances(log_odds: np.ndarray) -> np.ndarray:
    """SciPy's `log_expit`, in functions that NumPy vectorises."""
    return np.asarray(np.minimum(log_odds, 0) - np.log1p(np.exp(-np.abs(log_odds))))


def log_likelihood(log_odds: np.ndarray, outcome: np.ndarray) -> float:
    return float(log_chances(log_odds * (2.0 * outcome - 1)).sum())


def logistic_fit(functions: np.ndarray, outcome: np.ndarray, ridge: float) -> LogisticFit:
    """Maximise the log-likelihood, less `ridge` / 2 times the sum of the squared slopes.

    `functions` is (function, row), and the Boolean `outcome` must take both values.
    """
    design = np.vstack([np.ones(len(outcome)), functions])
    penalties = np.append(0, np.full(len(functions), float(ridge)))
    coefficients = np.append(logit(outcome.mean()), np.zeros(len(functions)))

    def objective(trial: np.ndarray) -> float:
        return log_likelihood(trial @ design, outcome) - penalties @ trial**2 / 2

    best, high, low = objective(coefficients), np.flatnonzero(outcome), np.flatnonzero(~outcome)
    for steps in range(_MOST_STEPS + 1):
        log_odds = coefficients @ design
        chances = expit(log_odds)
        roots, hessian = np.sqrt(chances * (1 - chances) + 1e-12), np.diag(penalties)
        for rows in _chunks(design):
            scaled = design[:, rows] * roots[rows]
            hessian += scaled @ scaled.T
        separated = not ridge and log_odds[high].min() > log_odds[low].max() + 1e-9
        gradient = design @ (outcome - chances) - penalties * coefficients
        step = np.linalg.solve(hessian, gradient)
        if separated or step @ gradient < _CONVERGED or steps == _MOST_STEPS:
            break
        while (reached := objective(coefficients + step)) < best and np.abs(step).max() > 1e-9:
            step /= 2
        coefficients, best = coefficients + step, reached
    return LogisticFit(design, coefficients, log_odds, hessian, bool(separated))


def _chunks(design: np.ndarray) -> list[slice]:
    return spans(design.shape[1], _CHUNK_CELLS / len(design))
