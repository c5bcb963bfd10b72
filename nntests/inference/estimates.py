"""Estimates of entropy, divergence and mutual information."""

import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ..estimators.divergence import divergence
from ..estimators.entropy import conditional_entropy
from ..estimators.information import density_information, ksg_information
from ..estimators.shared_rows import find_twins
from ..inputs.points import Points, locate
from ..inputs.rounding import at_common_precision
from ..inputs.variables import NanPolicy, paired, pooled
from ..numerics.choice_of_k import K
from ..parallel.threads import running
from .missing import propagates

_INFORMATION = {"ksg": ksg_information, "density": density_information}


def _with_condition(nan_policy: NanPolicy, scale: bool, given: Any, **data: Any) -> list[Points]:
    """The variables, then the condition. No condition is one without columns."""
    if given is not None:
        return [locate(variable, scale) for variable in paired(nan_policy, **data, given=given)]
    points = [locate(variable, scale) for variable in paired(nan_policy, **data)]
    return [*points, Points.none(len(points[0]))]


@propagates(lambda: math.nan)
def entropy(
    x: Any,
    *,
    given: Any = None,
    k: K | None = None,
    scale: bool = True,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> float:
    """Estimate the entropy of `x`, or its conditional entropy, in nats.

    This is eq. 9 (eq. 15 with `given`) of Pérez-Cruz (2008), corrected to tend to the true value.
    Numbers have a differential entropy, in their own units; categories have a Shannon entropy.

    Args:
        x: One observation in each row.
        given: The variables to condition on, paired with the rows of `x`.
        k: Neighbours: an integer, "sqrt", "half" or a fraction of the rows. By default 4, or half
            the rows if that is fewer. An estimate converges only if k / n tends to zero.
        scale: Whether to give all columns the same spread before measuring distances.
        nan_policy: "raise" an error, "omit" incomplete rows, or "propagate" NaN.
        n_jobs: Threads; by default all cores.
        progress: Whether to show a bar; by default for long runs in a terminal or notebook.
    """
    points, condition = _with_condition(nan_policy, scale, given, x=x)
    with running(n_jobs, progress):
        return conditional_entropy(points, condition, k)


@propagates(lambda: math.nan)
def kl_divergence(
    x: Any,
    y: Any,
    *,
    k: K | None = None,
    scale: bool = True,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> float:
    """Estimate the Kullback-Leibler divergence D(x || y) between two samples, in nats.

    With `scale=False` and no ties this is exactly eq. 2 of Pérez-Cruz (2008). A relative `k`
    refers to the smaller sample. The samples may share rows, as a subset and the whole do: no row
    counts as its own neighbour. The options are those of `entropy`.
    """
    variable, sizes = pooled(nan_policy, x=x, y=y)
    # A copy that was saved with fewer digits still holds the same rows.
    coarse = at_common_precision(variable.values, sizes[0])
    if coarse is not variable.values and (find_twins(*np.split(coarse, sizes[:1])) >= 0).any():
        variable = replace(variable, values=coarse)
    with running(n_jobs, progress):
        return divergence(locate(variable, scale), sizes, k)


@propagates(lambda: math.nan)
def mutual_information(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    k: K | None = None,
    estimator: Literal["ksg", "density"] = "ksg",
    scale: bool = True,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> float:
    """Estimate the mutual information of `x` and `y`, optionally `given` others, in nats.

    `estimator` is "ksg" (eq. 11 of Gao et al., 2016) or "density" (eqs. 17 and 19 of Pérez-Cruz,
    2008). Noise can make the estimate slightly negative. The other options are those of `entropy`.
    """
    if estimator not in _INFORMATION:
        raise ValueError(f'estimator must be "ksg" or "density", not {estimator!r}.')
    first, second, condition = _with_condition(nan_policy, scale, given, x=x, y=y)
    with running(n_jobs, progress):
        return _INFORMATION[estimator](first, second, condition, k)
