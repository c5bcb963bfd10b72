"""Arguments that take one thing, a list of them, or a dict of them by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def several(values: Any, argument: str) -> list[Any]:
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
