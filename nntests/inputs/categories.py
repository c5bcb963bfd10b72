"""Gives labels their codes, which owe nothing to how they are spelt or where their rows stand."""

import datetime
import graphlib
import itertools
import zlib
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

_LABEL_TYPES: dict[str, Any] = {
    "numbers": (Number, np.bool_),
    "text": str,
    "bytes": bytes,
    "dates": (datetime.date, np.datetime64),
}
# Each round tells apart the levels that share rows with levels told apart in the last.
_ROUNDS = 3


def check_label_types(labels: Mapping[str, np.ndarray]) -> None:
    """Refuse 1 beside "1". `labels` has each sample's, by the column's description."""
    examples: dict[str, dict[str, Any]] = {}
    spellings: dict[str, tuple[str, Any]] = {}
    for where, part in labels.items():
        distinct = pd.unique(part[~pd.isna(part)])
        by_type = {type(label): label for label in distinct[::-1]}
        examples[where] = {_type_of(label): label for label in by_type.values()}
        first, known = next(iter(examples.items()))
        if known and by_type and known.keys().isdisjoint(examples[where]):
            _refuse_types(first, next(iter(known.values())), where, distinct[0])
        for label in distinct if len(labels) > 1 or len(by_type) > 1 else ():
            other, twin = spellings.setdefault(str(label), (where, label))
            if type(twin) is not type(label) and _type_of(twin) != _type_of(label):
                _refuse_types(other, twin, where, label)


def _type_of(label: Any) -> str:
    known = (name for name, classes in _LABEL_TYPES.items() if isinstance(label, classes))
    return next(known, type(label).__name__)


def _refuse_types(first: str, one: Any, second: str, other: Any) -> None:
    rest = "also" if first == second else f"{second} has"
    raise TypeError(
        f"{first} has the label {one!r} but {rest} {other!r}, and labels of different types never "
        "match; give them one type, for example with .astype(str)."
    )


def common_order(orders: Iterable[list[Any]], labels: np.ndarray, where: str) -> np.ndarray:
    """The one order of the labels that agrees with each sample's."""
    sorter = graphlib.TopologicalSorter(dict.fromkeys(labels, ()))
    for order in orders:
        for lower, higher in itertools.pairwise(order):
            sorter.add(higher, lower)
    way_out = "give every sample the same ordered categories, or make them unordered"
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        one, other = error.args[1][:2]
        raise ValueError(
            f"{where} is ordered, but the samples disagree on whether {one!r} comes before "
            f"{other!r}; {way_out}."
        ) from None
    merged: list[Any] = []
    while ready := sorter.get_ready():
        if len(ready) > 1:
            raise ValueError(
                f"{where} is ordered, but no sample says whether {ready[0]!r} comes before "
                f"{ready[1]!r}; {way_out}."
            )
        merged += ready
        sorter.done(*ready)
    return np.fromiter(merged, dtype=object)


def level_orders(columns: list[np.ndarray], categorical: np.ndarray) -> dict[int, np.ndarray]:
    """For each categorical column of codes 0, 1, 2 ..., its codes from commonest to rarest.

    Spelling or first appearance would line equally common levels up with the samples, as ids do,
    and a test would find that. So they are shuffled, by a seed that is a hash of the data. The
    shuffle starts from an order that their rows' contents decide, so that an estimate is the same
    for any order of the rows and columns.
    """
    codes = {int(place): columns[place].astype(np.intp) for place in np.flatnonzero(categorical)}
    counts = {place: np.bincount(column) for place, column in codes.items()}
    if all(len(np.unique(count)) == len(count) for count in counts.values()):
        return {place: np.argsort(-count) for place, count in counts.items()}
    contents, orders = _level_hashes(columns, codes, counts), {}
    for place, count in counts.items():
        # Levels with the same contents are interchangeable, and chance decides between them.
        seen, firsts = pd.factorize(codes[place])
        chance = np.random.default_rng(zlib.crc32(seen.tobytes())).random(len(count))
        start = np.lexsort((chance[np.argsort(firsts)], contents[place], -count))
        shuffle = np.random.default_rng(int(contents[place].sum())).random(len(count))
        orders[place] = start[np.lexsort((shuffle, -count[start]))]
    return orders


def _level_hashes(
    columns: list[np.ndarray], codes: dict[int, np.ndarray], counts: dict[int, np.ndarray]
) -> dict[int, np.ndarray]:
    """A hash of each level's rows. It sees numbers by rank, so their units do not matter."""
    numbers = np.zeros(len(columns[0]), dtype=np.uint64)
    for place, column in enumerate(columns):
        if place not in codes and column.min() < column.max():
            _, level_of, repeats = np.unique(column, return_inverse=True, return_counts=True)
            numbers += _hashed(np.cumsum(repeats) ^ zlib.crc32(repeats.tobytes()))[level_of]
    hashes = {place: _hashed(-count) for place, count in counts.items()}
    varying = [place for place, count in counts.items() if len(count) > 1]
    for _ in range(_ROUNDS):
        rows = _hashed(sum((hashes[place][codes[place]] for place in varying), numbers))
        for place in varying:
            np.add.at(hashes[place], codes[place], rows)
            hashes[place] = _hashed(hashes[place])
    return hashes


def _hashed(integers: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(integers)
