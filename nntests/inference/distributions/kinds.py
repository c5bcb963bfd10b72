"""What kind of SciPy distribution an object is. Importing this does not import `scipy.stats`."""

import inspect
from typing import Any

import scipy


def is_family(distribution: Any) -> bool:
    """Whether this is a univariate SciPy distribution whose parameters have not been given."""
    if isinstance(distribution, type):
        return hasattr(distribution, "_parameterizations")
    tabulated = isinstance(distribution, scipy.stats.rv_histogram) or hasattr(distribution, "xk")
    classic = scipy.stats.rv_continuous | scipy.stats.rv_discrete
    return isinstance(distribution, classic) and not tabulated


def is_discrete(distribution: Any) -> bool:
    """Of a family or a member. SciPy's newer ones all have a `pmf`, and no public base class."""
    source = getattr(distribution, "dist", distribution)
    ancestors = inspect.getmro(source if isinstance(source, type) else type(source))
    return any(cls.__name__ in ("rv_discrete", "DiscreteDistribution") for cls in ancestors)
