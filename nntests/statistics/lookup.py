"""Turns the `statistic` argument of a test into a statistic."""

import inspect
from collections.abc import Callable
from typing import Any

from .contract import Statistic
from .custom import FunctionStatistic
from .default import Auto
from .hsic import HSIC, DistanceCovariance
from .kl import KL
from .mi import KSG, MI
from .mmd import MMD, Energy
from .strength import Capacity, UniformMI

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


def two_sample_statistic(statistic: StatisticLike) -> Statistic:
    return _find(statistic, TWO_SAMPLE, INDEPENDENCE, "measures dependence, not a difference")


def independence_statistic(statistic: StatisticLike) -> Statistic:
    return _find(statistic, INDEPENDENCE, TWO_SAMPLE, "measures a difference, not dependence")


def _find(
    statistic: Any, known: dict[str, type], other: dict[str, type], mismatch: str
) -> Statistic:
    choices = f"choose from {', '.join(map(repr, known))}, or pass a function of x and y"
    if inspect.isfunction(statistic) and statistic.__module__ == "nntests.causal.strength":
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
