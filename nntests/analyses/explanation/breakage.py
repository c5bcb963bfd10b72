"""Damage that a comparison of the values cannot see.

Ids, dates and free text differ between any two tables, but their blanks, their variety and their
length do not. Each measure here marks some rows, and compares their shares in the two samples.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...inputs.columns import read_column
from ...inputs.ties import row_codes
from ...reduction.total_variation import Gap
from ...results.notes import count_of
from ...results.phrases import column_title
from ..identifiers import DATES
from .tables import Tables, are_infinite
from .wording import percentages, shown

BREAKAGE = ["column", "change", "share", "low", "certain"]
# Repeats grow with the rows, and with the span of the dates. A finding needs this many times as
# many as that explains (benchmarks/run.py drift-gate).
_TIMES_AS_OFTEN = 3
# Running numbers gain digits, so lengths must differ by more than this factor and these characters.
_LONGER, _FEW_CHARACTERS = 1.2, 2
# Software writes 1970-01-01 for a missing date, or else a year such as 1, 1900 or 9999.
_DAY = 86400
_EARLIEST, _LATEST = (pd.Timestamp(day).timestamp() for day in ("1900-01-02", "2260-01-01"))


class _Finding(NamedTuple):
    """The `counts` of the marked rows in each sample. A `certain` finding needs no interval."""

    words: str
    counts: np.ndarray
    certain: bool = False


def breakage(tables: Tables, lows: pd.Series, level: float) -> pd.DataFrame:
    """The clear findings, the largest first. One about whole rows has no column.

    `lows` has the lower end of each compared column's separation, by its position.
    """
    frames, records = tables.originals, []
    sizes = np.array([len(frame) for frame in frames])
    found: list[tuple[Hashable, _Finding]] = [(None, f) for f in _repeated_rows(frames, sizes)]
    found += _infinities(frames)
    if tables.nan_policy == "include":
        found += _new_blanks(tables, lows)
    for name in tables.bookkeeping:
        parts, are_times = [frame[name] for frame in frames], tables.excluded[name] == DATES
        found += [(name, finding) for finding in _of_column(parts, sizes, are_times)]
    for name, (words, counts, certain) in found:
        order = np.argsort(counts / sizes)
        gap = Gap((counts / sizes)[order], sizes[order], sizes.sum() - 2)
        if (low := gap.interval(level)[0]) or certain:
            records.append((name, words, gap.size, low, certain))
    table = pd.DataFrame(records, columns=BREAKAGE, dtype=object)
    table = table.astype({"share": float, "low": float, "certain": bool})
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def broken_lines(broken: pd.DataFrame) -> list[str]:
    lines = [f"- {phrase}" for phrase in broken_phrases(broken)]
    return ["Other signs of damage:", *lines] if lines else []


def broken_phrases(broken: pd.DataFrame) -> list[str]:
    return [
        words if name is None else f"{column_title(name)}: {words}"
        for name, words in zip(broken["column"], broken["change"], strict=True)
    ]


def _repeated_rows(frames: list[pd.DataFrame], sizes: np.ndarray) -> Iterator[_Finding]:
    # Only the rows whose first value recurs can repeat, and most often they are few.
    suspects = (frame[frame.iloc[:, 0].duplicated(keep=False).to_numpy()] for frame in frames)
    repeats = np.array([rows.duplicated().sum() for rows in suspects])
    fewer, more = np.argsort(repeats / sizes)
    # The share of rows that repeat by chance grows at most as the rows do.
    growth = max(1, sizes[more] / sizes[fewer])
    if repeats[more] / sizes[more] > _TIMES_AS_OFTEN * growth * (repeats[fewer] + 1) / sizes[fewer]:
        yield _Finding(f"rows that repeat an earlier row {percentages(*repeats / sizes)}", repeats)


def _infinities(frames: list[pd.DataFrame]) -> Iterator[tuple[Hashable, _Finding]]:
    old, new = (pd.Series(are_infinite(frame).sum(axis=0), frame.columns) for frame in frames)
    old, new = (counts.groupby(level=0, sort=False).sum() for counts in (old, new))
    for name, before in old.items():
        if before or new[name]:
            words = f"infinite in {count_of(new[name], 'row')} ({before or 'none'} before)"
            counts = np.array([before, new[name]])
            yield name, _Finding(f"{words}, which count as blank", counts, not before)


def _new_blanks(tables: Tables, lows: pd.Series) -> Iterator[tuple[Hashable, _Finding]]:
    """Rows with a set of blank columns that no old row has, unless the comparison saw as much.

    Blanks that come in bursts, as those of cancelled flights do, can hide a column's own.
    """
    codes, split = row_codes(np.packbits(tables.blank, axis=1)), tables.sizes[0]
    seen = np.bincount(codes[:split], minlength=codes.max() + 1)
    new = tables.blank[split:][seen[codes[split:]] == 0]
    if not new.any():
        return
    place = int(np.argmax(new.mean(axis=0) - tables.blank[:split].mean(axis=0)))
    # Good and Turing: by chance, as many rows are new as have a pattern that was seen once.
    counts = np.array([np.sum(seen == 1), new[:, place].sum()])
    before, share = counts / tables.sizes
    if share > _TIMES_AS_OFTEN * before and not lows[place] > share / 2:
        words = f"blank in {share:.0%} of the rows, in a pattern of blanks that no old row has"
        yield tables.variable.names[place], _Finding(words, counts)


def _of_column(parts: list[pd.Series], sizes: np.ndarray, are_times: bool) -> Iterator[_Finding]:
    blanks = np.array([part.isna().sum() for part in parts])
    yield _Finding(f"blank {percentages(*blanks / sizes)}", blanks)
    parts = [part.dropna() for part in parts]
    if not all(map(len, parts)):
        return
    columns = [read_column(part, f"Column {part.name!r}") for part in parts]
    kinds, crowded = {column.kind for column in columns}, _crowded(parts, sizes, "the value")
    if kinds == {"categories"}:
        texts = [part.astype(str) for part in parts]
        # An error page differs from row to row only in its numbers.
        patterns = [text.str.replace(r"\w*\d\w*", "#", regex=True) for text in texts]
        yield from crowded or _crowded(patterns, sizes, "the pattern")
        yield _lengths([np.sort(text.str.len().to_numpy(int)) for text in texts], sizes)
    elif kinds == {"dates"}:
        old, new = (column.values for column in columns)
        # A batch can be a single day, if that day follows the others.
        if crowded and ((old % _DAY).any() or np.median(new) < np.median(old)):
            yield from crowded
        else:
            counts = np.array([_are_placeholders(old).sum(), _are_placeholders(new).sum()])
            words = f"dates such as 1970-01-01 or 9999-12-31 {percentages(*counts / sizes)}"
            yield _Finding(words, counts)
    elif not are_times:
        yield from crowded


def _crowded(parts: list[pd.Series], sizes: np.ndarray, noun: str) -> list[_Finding]:
    """Values that one sample repeats far more than the other repeats any, by count and by share."""
    counts = [part.value_counts() for part in parts]
    for own, other in ((1, 0), (0, 1)):
        usual = counts[other].iloc[0] * max(1, sizes[own] / sizes[other])
        crowded = counts[own][counts[own] > _TIMES_AS_OFTEN * usual]
        if len(crowded):
            marked = np.where(np.arange(2) == own, crowded.sum(), 0)
            words = f"{noun} {shown(crowded.index[0])} {'fills' if own else 'filled'}"
            words += f" {crowded.iloc[0] / sizes[own]:.0%} of the rows"
            return [_Finding(words, marked)]
    return []


def _lengths(lengths: list[np.ndarray], sizes: np.ndarray) -> _Finding:
    """The largest share of one sample's texts that must be clearly longer than in the other."""
    limits = np.unique(np.concatenate(lengths))

    def up_to(sample: int, limit: np.ndarray) -> np.ndarray:
        return lengths[sample].searchsorted(limit, "right") / len(lengths[sample])

    shares = np.array(
        [
            [up_to(short, limits), up_to(1 - short, limits * _LONGER + _FEW_CHARACTERS)]
            for short in (0, 1)
        ]
    )
    gaps = shares[:, 0] - shares[:, 1]
    short, place = np.unravel_index(gaps.argmax(), gaps.shape)
    found = np.minimum(shares[short, :, place], shares[short, 0, place])[:: -1 if short else 1]
    before, after = ("{:.0f} to {:.0f}".format(*np.quantile(own, [0.1, 0.9])) for own in lengths)
    return _Finding(f"most lengths {before} → {after} characters", found * sizes)


def _are_placeholders(seconds: np.ndarray) -> np.ndarray:
    return np.asarray((np.abs(seconds) < _DAY) | (seconds < _EARLIEST) | (seconds > _LATEST))
