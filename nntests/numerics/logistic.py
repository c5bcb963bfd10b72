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
    """The `coefficients` are a constant, and then a slope for each of the `functions`.

    `hessian` is that of minus the penalised log-likelihood. A `separated` fit has no maximum, and
    its `log_odds` only put every row on its own side.
    """

    functions: np.ndarray
    coefficients: np.ndarray
    log_odds: np.ndarray
    hessian: np.ndarray
    separated: bool

    def left_out_log_odds(self, outcome: np.ndarray) -> np.ndarray:
        """Each row's log odds after one Newton step towards the fit without that row."""
        chances, inverse = expit(self.log_odds), np.linalg.inv(self.hessian)
        parts = (_design(self.functions, rows) for rows in _chunks(self.functions))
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
    penalties = np.append(0, np.full(len(functions), float(ridge)))
    coefficients = np.append(logit(outcome.mean()), np.zeros(len(functions)))

    def objective(trial: np.ndarray) -> float:
        return log_likelihood(trial[0] + trial[1:] @ functions, outcome) - penalties @ trial**2 / 2

    best, high, low = objective(coefficients), np.flatnonzero(outcome), np.flatnonzero(~outcome)
    for steps in range(_MOST_STEPS + 1):
        log_odds = coefficients[0] + coefficients[1:] @ functions
        chances = expit(log_odds)
        roots, hessian = np.sqrt(chances * (1 - chances) + 1e-12), np.diag(penalties)
        for rows in _chunks(functions):
            scaled = _design(functions, rows)
            scaled *= roots[rows]
            hessian += scaled @ scaled.T
        separated = not ridge and log_odds[high].min() > log_odds[low].max() + 1e-9
        misses = outcome - chances
        gradient = np.append(misses.sum(), functions @ misses) - penalties * coefficients
        step = np.linalg.solve(hessian, gradient)
        if separated or step @ gradient < _CONVERGED or steps == _MOST_STEPS:
            break
        while (reached := objective(coefficients + step)) < best and np.abs(step).max() > 1e-9:
            step /= 2
        coefficients, best = coefficients + step, reached
    return LogisticFit(functions, coefficients, log_odds, hessian, bool(separated))


def _chunks(functions: np.ndarray) -> list[slice]:
    return spans(functions.shape[1], _CHUNK_CELLS / (len(functions) + 1))


def _design(functions: np.ndarray, rows: slice) -> np.ndarray:
    """Ones, and then the functions. For all rows at once it would double their memory."""
    return np.vstack([np.ones(rows.stop - rows.start), functions[:, rows]])
