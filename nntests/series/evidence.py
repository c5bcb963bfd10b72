"""The conditional test, for many lags of a source against one fit of the target."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..conditioning.covariance import COMPONENTS, covariance_components
from ..conditioning.learning import terms
from ..conditioning.learning.bias import approximation_bias
from ..conditioning.learning.covariates import Covariates
from ..conditioning.learning.selection import fit
from ..conditioning.regression import highest_degree
from ..conditioning.residuals import Adjusted, adjust_block, blocks_of, rank_curves
from ..inputs.ties import is_heavily_tied
from ..inputs.variables import Variable
from ..numerics.features import standardised
from ..resampling.pvalues import sidak_tail
from ..temporal.autocorrelation import autocorrelations

_LOW_DEGREES, _TIED_DEGREE = 3, 4
_CHANGE_SHARE = 0.4
_FEWEST_IN_LEVEL = 10
_DEGREES = {
    c.template.format(x="x", y="y"): (c.x_degrees.start, c.y_degrees.start) for c in COMPONENTS
}


class LagEvidence(NamedTuple):
    """The `statistic` still orders p-values that are too small for a float."""

    pvalue: float
    statistic: float


class Target:
    """The present of a series, regressed on `z`."""

    def __init__(self, variable: Variable, z: Covariates) -> None:
        blocks = _blocks(variable)
        degree = highest_degree(sum(map(len, blocks)))
        self._fits = [found for block in blocks for found in adjust_block(block, z, degree, None)]
        self._z = z

    def evidence(self, source: Variable, changes: np.ndarray, thorough: bool) -> LagEvidence:
        """For a link with the source's values, or with any (column, row) `changes` in them.

        Unless it is `thorough`, the source is regressed only on the terms of the target's fit.
        """
        blocks = _blocks(source)
        tables = [self._components(blocks, highest_degree(sum(map(len, blocks))), thorough, 1)]
        if len(changes):
            tables.append(self._components([*changes[:, None]], 1, thorough, _CHANGE_SHARE))
        scores, weights = np.hstack(tables)
        if not len(scores):  # The history determines the source or the target.
            return LagEvidence(1.0, 0.0)
        weights /= weights.sum()
        statistic = np.max(scores + np.log(weights))
        return LagEvidence(float(sidak_tail(statistic, weights)), float(statistic))

    def _components(
        self, blocks: list[np.ndarray], degree: int, thorough: bool, share: float
    ) -> np.ndarray:
        """Minus the log of each component's p-value, and its weight."""
        fits = []
        for block in blocks:
            if thorough and len(block) > 1:
                fits += adjust_block(block, self._z, degree, None)
            else:
                fits += [_source_curves(column, self._z, degree, thorough) for column in block]
        table = covariance_components(fits, self._fits, self._z, None, 0)
        if table.empty:
            return np.empty((2, 0))
        effects = self._design_effects(fits)
        places = np.minimum([_DEGREES.get(name, (1, 1)) for name in table.index], _LOW_DEGREES) - 1
        sizes = special.ndtri_exp(-table["score"].to_numpy() - np.log(2))
        scores = -special.log_ndtr(sizes / np.sqrt(effects[*places.T])) - np.log(2)
        return np.array([scores, share * table["weight"].to_numpy()])

    def _design_effects(self, source: list[Adjusted]) -> np.ndarray:
        """By the degrees of both curves: how much memory raises the variance of their products.

        This is Bartlett's formula. It is 1 if the history has left the target no memory.
        """
        # A real link hands the source's memory to the target, and must not count against itself.
        curves = np.vstack([column.residuals[:_LOW_DEGREES] for column in source])
        basis = self._z.linear.extended(curves, curves.shape[1] // 10)
        first = _autocorrelations([column.residuals for column in source])
        second = _autocorrelations(
            [basis.residuals(f.residuals[:_LOW_DEGREES]) for f in self._fits]
        )
        return np.maximum(1 + 2 * first @ second.T, 1)


def _autocorrelations(columns: list[np.ndarray]) -> np.ndarray:
    """(degree, lag from 1), averaged over the columns' curves. The last curve fills in for more."""
    curves = [c[np.minimum(np.arange(_LOW_DEGREES), len(c) - 1)] for c in columns if len(c)]
    lags = slice(1, int(np.sqrt(curves[0].shape[1])) + 1)
    return np.asarray(autocorrelations(standardised(np.array(curves)))[..., lags].mean(axis=0))


def _blocks(variable: Variable) -> list[np.ndarray]:
    """The numbers, and indicators of the levels. Rare levels would be learnt by heart."""
    return blocks_of(variable, min(_FEWEST_IN_LEVEL, len(variable) // 10))


def _source_curves(column: np.ndarray, z: Covariates, degree: int, thorough: bool) -> Adjusted:
    """Curves in the column itself, and not in its residual: a target responds to the value."""
    if is_heavily_tied(column):
        degree = min(degree, _TIED_DEGREE)
    curves = rank_curves(column, max(1, min(degree, len(np.unique(column)) - 1)))
    curves[0] = standardised(column)
    basis, bias_shares = z.linear, np.zeros(len(curves))
    for place, curve in enumerate(curves[:_LOW_DEGREES] if thorough else ()):
        found = fit(z, basis, curve, first=terms.QUICK if place else terms.ALL)
        basis, bias_shares[place] = found.basis, approximation_bias(found)
    residuals = basis.residuals(curves)
    residuals[residuals.std(axis=1) < 1e-6] = 0
    vectors = basis.vectors[len(z.linear.vectors) :]
    return Adjusted(residuals, bias_shares, vectors, 1 - residuals[0].var(), residuals[0])
