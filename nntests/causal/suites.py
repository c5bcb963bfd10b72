"""Collections of pairs with a known direction: folders, zip files and simulations."""

import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..inputs.checks import check_counts
from .generators import FAMILIES

Folder = Path | zipfile.Path

_TUEBINGEN, _LS = "pairmeta.txt", "pairs_gt.txt"
_DEEPEST = 3
_SIMULATED_PAIRS, _SIMULATED_ROWS = 25, 1000


class KnownPair(NamedTuple):
    """`load` gives the cause and the effect as two columns. It is None if either has several."""

    name: str
    weight: float
    load: Callable[[], np.ndarray] | None


def find_pairs(source: str | PathLike[str], count: int | None, seed: int) -> list[KnownPair]:
    """The pairs at a path, or `count` from each simulated family that `source` names."""
    path = Path(source)
    if not path.exists():
        if source != "simulated" and source not in FAMILIES:
            raise FileNotFoundError(
                f"{path} does not exist, and is not 'simulated' or one of the built-in families "
                f"{', '.join(FAMILIES)}."
            )
        count = _SIMULATED_PAIRS if count is None else count
        check_counts(simulated_pairs=count)
        return [
            KnownPair(f"{family} {number}", 1.0, partial(_simulate, family, [seed, place, number]))
            for place, family in enumerate(FAMILIES)
            if source in ("simulated", family)
            for number in range(1, count + 1)
        ]
    if count is not None:
        raise ValueError(
            f"A number of simulated pairs was given, but {path} has pairs of its own; leave the "
            "number out."
        )
    if not (path.is_dir() or zipfile.is_zipfile(path)):
        raise ValueError(f"{path} is neither a folder nor a zip file.")
    found = list(_suites_in(path if path.is_dir() else zipfile.Path(path), _DEEPEST))
    if len(found) != 1:
        problem = f"several suites ({', '.join(f.name for f in found)}); name one"
        raise ValueError(f"{path} holds {problem if found else f'no {_TUEBINGEN} or {_LS}'}.")
    return list((_tuebingen if (found[0] / _TUEBINGEN).exists() else _ls)(found[0]))


def _simulate(family: str, seed: list[int]) -> np.ndarray:
    return np.transpose(FAMILIES[family](_SIMULATED_ROWS, np.random.default_rng(seed)))


def _suites_in(folder: Folder, depth: int) -> Iterator[Folder]:
    if (folder / _TUEBINGEN).exists() or (folder / _LS).exists():
        yield folder
    elif depth:
        for child in folder.iterdir():
            if child.is_dir():
                yield from _suites_in(child, depth - 1)


def _numbers(file: Folder) -> np.ndarray:
    try:
        return np.loadtxt(file.read_text(encoding="utf-8-sig").splitlines(), ndmin=2)
    except ValueError as error:
        raise ValueError(f"{file.name} is not a table of numbers: {error}") from None


def _columns(file: Folder, columns: list[int]) -> np.ndarray:
    return _numbers(file)[:, columns]


def _tuebingen(folder: Folder) -> Iterator[KnownPair]:
    meta = _numbers(folder / _TUEBINGEN)
    if meta.shape[1] != 6 or not (meta[:, 1:5] >= 1).all() or not (meta[:, 5] >= 0).all():
        raise ValueError(
            f"Each line of {_TUEBINGEN} must give the pair's number, the first and last columns "
            "of the cause and of the effect, counted from 1, and a weight."
        )
    for number, cause, last_cause, effect, last_effect, weight in meta:
        name = f"pair{int(number):04d}"
        load = partial(_columns, folder / f"{name}.txt", [int(cause) - 1, int(effect) - 1])
        yield KnownPair(
            name, weight, load if (cause, effect) == (last_cause, last_effect) else None
        )


def _ls_columns(file: Folder, step: int) -> np.ndarray:
    with file.open("rb") as stream:
        return pd.read_csv(stream).iloc[:, -2:].to_numpy(dtype=float)[:, ::step]


def _ls(folder: Folder) -> Iterator[KnownPair]:
    truths = _numbers(folder / _LS).ravel()
    if not np.isin(truths, (0, 1)).all():
        raise ValueError(
            f"Each line of {_LS} must be 1 if the first column is the cause, or else 0."
        )
    for number, first_is_cause in enumerate(truths, 1):
        load = partial(_ls_columns, folder / f"pair_{number}.txt", 1 if first_is_cause else -1)
        yield KnownPair(f"pair_{number}", 1.0, load)
