"""Checks of options that several functions share."""

import difflib
from collections.abc import Hashable, Iterable
from numbers import Integral, Real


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
