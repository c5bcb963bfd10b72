"""Checks and forms of options that several functions share."""

import difflib
from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_shares(**shares: float) -> None:
    for name, share in shares.items():
        if not isinstance(share, Real) or not 0 < share < 1:
            raise ValueError(f"{name} must lie between 0 and 1, not {share!r}.")


def check_counts(**counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or isinstance(count, bool) or count < 1:
            raise ValueError(f"{name} must be a positive integer, not {count!r}.")


def check_name(noun: str, name: Hashable, known: Iterable[Hashable]) -> None:
    """Refuse a name that is not known, and offer the nearest ones."""
    known = list(known)
    if name not in known:
        spellings = {str(other).lower(): other for other in known}
        close = difflib.get_close_matches(str(name).lower(), spellings, cutoff=0)
        nearest = ", ".join(repr(spellings[match]) for match in close)
        raise ValueError(f"There is no {noun} {name!r}; the nearest names are {nearest}.")


def several(values: Any, argument: str) -> list[Any]:
    """For an option that takes one thing, a list of them, or a dict of them by name."""
    if isinstance(values, str) or not np.iterable(values):
        return [values]
    listed = list(values.values() if isinstance(values, Mapping) else values)
    if not listed:
        raise ValueError(f"{argument} is empty; give at least one.")
    return listed


def name_of(thing: Any) -> str:
    return thing if isinstance(thing, str) else getattr(thing, "__name__", repr(thing))


def by_name(values: Any, argument: str) -> dict[str, Any]:
    """Things that share a name are numbered."""
    listed = several(values, argument)
    if isinstance(values, Mapping):
        return dict(values)
    names = [name_of(thing) for thing in listed]
    return {
        f"{name} {place + 1}" if names.count(name) > 1 else name: thing
        for place, (name, thing) in enumerate(zip(names, listed, strict=True))
    }
