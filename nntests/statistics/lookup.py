"""Turns the `statistic` argument of a test into a statistic."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .contract import Statistic
from .custom import FunctionStatistic
from .default import Auto
from .hsic import HSIC, DistanceCovariance
from .kl import KL
from .mi import KSG, MI
from .mmd import MMD, Energy
from .strength import Capacity, UniformMI
from .tails import Alternative, Tailed, check_alternative

StatisticLike = str | Statistic | Callable[..., Any]

TWO_SAMPLE: dict[str, type] = {"auto": Auto, "kl": KL, "mmd": MMD, "energy": Energy}
INDEPENDENCE: dict[str, type] = {
    "auto": Auto,
    "mi": MI,
    "ksg": KSG,
    "hsic": HSIC,
    "dcov": DistanceCovariance,
    "uniform_mutual_information": UniformMI,
    "capacity": Capacity,
}


def two_sample_statistic(statistic: StatisticLike, alternative: Alternative = None) -> Statistic:
    found = _find(statistic, TWO_SAMPLE, INDEPENDENCE, "measures dependence, not a difference")
    return _directed(found, alternative)


def independence_statistic(statistic: StatisticLike, alternative: Alternative = None) -> Statistic:
    found = _find(statistic, INDEPENDENCE, TWO_SAMPLE, "measures a difference, not dependence")
    return _directed(found, alternative)


def is_function(statistic: Any) -> bool:
    """Whether it is a user's function, rather than a statistic or something that names one."""
    return callable(statistic) and not (hasattr(statistic, "prepare") or _is_strength(statistic))


def _is_strength(statistic: Any) -> bool:
    return inspect.isfunction(statistic) and statistic.__module__ == "nntests.causal.strength"


def _directed(statistic: Statistic, alternative: Alternative) -> Statistic:
    check_alternative(alternative)
    if alternative is None:
        return statistic
    if isinstance(statistic, Auto | FunctionStatistic):
        return replace(statistic, alternative=alternative)
    if type(statistic) not in {*TWO_SAMPLE.values(), *INDEPENDENCE.values()}:
        return Tailed(statistic, alternative)
    if alternative != "two-sided":
        raise ValueError(
            f"alternative={alternative!r} needs a statistic with a sign, but "
            f"{type(statistic).__name__} measures a departure in any direction; use the default, "
            'statistic="auto", or a function such as scipy.stats.ttest_ind or pearsonr.'
        )
    return statistic


def _find(
    statistic: Any, known: dict[str, type], other: dict[str, type], mismatch: str
) -> Statistic:
    choices = f"choose from {', '.join(map(repr, known))}, or pass a function of x and y"
    if _is_strength(statistic):
        statistic = statistic.__name__
    if isinstance(statistic, str):
        name = statistic.lower()
        if name not in known and name not in other:
            raise ValueError(f"There is no statistic {statistic!r}; {choices}.")
        statistic = known.get(name) or other[name]
    if isinstance(statistic, type):
        statistic = statistic()
    if type(statistic) in set(other.values()) - set(known.values()):
        raise ValueError(f"The statistic {type(statistic).__name__} {mismatch}; {choices}.")
    if hasattr(statistic, "prepare"):
        return statistic
    if callable(statistic):
        return FunctionStatistic(statistic)
    raise TypeError(f"{statistic!r} is not a statistic; {choices}.")


def kind_of(statistic: Any) -> str:
    """Which question a statistic answers, where the statistic alone says so."""
    name = statistic.lower() if isinstance(statistic, str) else None
    cls = statistic if isinstance(statistic, type) else type(statistic)
    tables = {"two-sample": TWO_SAMPLE, "independence": INDEPENDENCE}
    kinds = [kind for kind, known in tables.items() if name in known or cls in known.values()]
    if len(kinds) != 1:
        raise ValueError(
            f"It is not clear whether {statistic!r} should compare samples or test independence; "
            'pass nntests.Scenario(generate, kind="two-sample") or kind="independence".'
        )
    return kinds[0]
