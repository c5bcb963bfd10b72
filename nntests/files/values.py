"""Turns a column's cells into numbers, dates or categories, and never guesses between readings."""

import datetime
import re
from collections.abc import Collection
from typing import NoReturn
from unicodedata import normalize

import pandas as pd

from ..inputs.time import DATE, PERIOD, layouts, read_dates

MISSING = {
    "", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "(null)", "\\n", "missing", "(blank)",
    ".", "..", "?", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "#n/a", "#div/0!", "#value!", "#num!",
    "#null!", "#ref!",
}  # fmt: skip
# Among numbers these can only mean "no value". Among words they are answers.
_MISSING_NUMBERS = {"none", "nil"}
_DIGITS = "(\\d+|[1-9]\\d{0,2}([GROUP '\N{RIGHT SINGLE QUOTATION MARK}]\\d{3})+)"
_NUMBERS = {
    mark: rf"[-+]?({_DIGITS.replace('GROUP', group)}(\{mark}\d*)?|\{mark}\d+)([eE][-+]?\d+)?"
    for mark, group in ((".", ","), (",", "."))
}
_DECORATED = r"^(?P<sign>[-+]?)(?P<before>[$€£¥]?) ?(?P<digits>.*?) ?(?P<after>[%$€£¥]?)$"
_FACTORS = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}
_CLOCK = r"-?\d+:\d\d(:\d\d(\.\d+)?)?"
# A hash, a UUID or an address may start with a digit, as a measurement does.
_LABEL = r"(?s)[\da-fA-F-]{8,}|.*[A-Za-z]{3}\W+[A-Za-z]{2}.*"
_MOST_LABELS, _MOST_CHECKED_LABELS = 12, 64
# Spaces that do not break, and the full-width letters and digits of East Asian keyboards.
_PLAIN_FORMS = dict.fromkeys(map(ord, "\xa0\u202f\u3000"), ord(" ")) | {
    code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)
}


def as_text(cells: pd.Series, missing: Collection[str], kept: Collection[str]) -> pd.Series:
    """The cells that are not missing, as trimmed text."""
    text = cells.map(spelled).astype(str)
    absent = text.str.lower().isin(MISSING) & ~text.isin(kept)
    if missing:
        codes = pd.to_numeric(pd.Series(list(missing)), errors="coerce").dropna()
        numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
        absent |= text.isin(missing) | numbers.isin(codes)
    return text[~absent]


def spelled(cell: object, mark: str = ".", dates: str | None = None) -> str:
    """A typed cell as it would be written with this decimal mark and layout of dates."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else str(cell).replace(".", mark)
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09f}"
    if isinstance(cell, datetime.date):
        return cell.strftime(dates) if dates else cell.isoformat()
    return tidy(str(cell))


def is_word(cell: object) -> bool:
    """Whether a cell is neither blank nor a measurement such as "<0.1" or "5%"."""
    text = spelled(cell).lower()
    return text not in MISSING | _MISSING_NUMBERS and not re.fullmatch(r"[\W\d]*\d[\W\dkmb]*", text)


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    return (text if text.isascii() else normalize("NFC", text).translate(_PLAIN_FORMS)).strip()


def refuse_twin_labels(text: pd.Series, where: str) -> None:
    """'Male' beside 'male' is a slip, but 'AA' beside 'aa' is two genotypes."""
    labels = text.drop_duplicates()
    keys = labels.str.casefold().str.rstrip(".")
    if len(labels) <= _MOST_CHECKED_LABELS and keys.duplicated().any():
        twins = labels[keys == keys[keys.duplicated()].iloc[0]]
        problem = f"and also {twins.iloc[0]!r}; spell them alike or, if they differ, pass"
        _refuse(where, twins.iloc[1:], f"{problem} --categorical")


def _bare(text: pd.Series) -> pd.Series:
    """Without a currency or per cent sign that all cells share, and with plain minus signs."""
    text = text.str.replace("\N{MINUS SIGN}", "-").str.replace(r"^\((.+)\)$", r"-\1", regex=True)
    if not text.head(100).str.contains("[%$€£¥]").any():
        return text
    parts = text.str.extract(_DECORATED)
    shared = len(set(parts["before"] + parts["after"])) == 1
    return parts["sign"] + parts["digits"] if shared else text


def decimal_marks(text: pd.Series) -> set[str]:
    """The marks with which every cell reads as a number."""
    bare = _bare(text)
    return {mark for mark, pattern in _NUMBERS.items() if bare.str.fullmatch(pattern).all()}


def parse(
    text: pd.Series, where: str, decimal: str | None, likely: str | None, dates: str | None
) -> pd.Series:
    """`decimal` and `dates` are the user's word; `likely` is the mark that the file suggests."""
    present = text[~text.str.lower().isin(_MISSING_NUMBERS)]
    bare = _bare(present)
    fits = {mark: bare.str.fullmatch(pattern) for mark, pattern in _NUMBERS.items()}
    marks = [mark for mark in decimal or fits if fits[mark].all()]
    if marks and len(present):
        marked = bare[bare.str.contains("[.,]")]
        if len(marks) > 1 and len(marked) and not likely:
            _refuse(where, marked, "whose mark may be a decimal or group thousands; pass --decimal")
        mark = likely if likely in marks else marks[0]
        plain = bare.str.replace(rf"[^\d\{mark}eE+-]", "", regex=True).str.replace(",", ".")
        whole = plain.str.len().max() > 15 and plain.str.fullmatch(r"[-+]?\d+").all()
        return plain.map(int).astype(object) if whole else plain.astype(float)  # Floats round.
    if len(present) and dates and dates.strip() and not (read := _in_utc(present, dates)).hasnans:
        return read
    if len(present) and present.str.fullmatch(PERIOD).all():
        return present  # As they are written, which every function reads as dates.
    if len(present) and present.str.fullmatch(DATE).mean() > 0.5:
        return _sure_dates(present, where, dates)
    if len(present) and present.str.fullmatch(_CLOCK).all():
        return pd.to_timedelta(present.mask(present.str.count(":") == 1, present + ":00"))
    best = fits[decimal] if decimal else max(fits.values(), key=lambda fit: fit.sum())
    either = fits["."] | fits[","]
    measured = bare.str.match(r"[<>~≤≥$€£¥]? ?[-+]?\.?\d") & ~bare.str.fullmatch(_LABEL)
    many = bare[measured].nunique() > _MOST_LABELS and measured.mean() > 0.5
    if many or either.mean() >= 0.5 or bare[either].nunique() > _MOST_LABELS:
        factors = present.str[-1].map(_FACTORS)
        if factors.notna().any() and present[factors.notna()].str.contains("[.,]").any():
            digits = present.mask(factors.notna(), present.str[:-1].str.strip())
            return parse(digits, where, decimal, likely, None) * factors.fillna(1)
        stray = present[~best]
        flags = f"--missing {stray.iloc[0]!r}, --decimal or, if they are all labels, --categorical"
        _refuse(where, stray, f"among what look like numbers; mend it, or pass {flags}")
    refuse_twin_labels(text, where)
    return text.astype("category")


def _in_utc(text: pd.Series, layout: str) -> pd.Series:
    (dates,) = read_dates(text, layout)
    return pd.Series(dates.instants.tz_localize("UTC"), text.index, name=text.name)


def _sure_dates(text: pd.Series, where: str, layout: str | None) -> pd.Series:
    """A clock takes the likelier order of day and month. Values to test need a sure one."""
    first = text[text.str.fullmatch(DATE)].iloc[0]
    formats = [layout] if layout else layouts(first)
    readings = sorted((_in_utc(text, each) for each in formats), key=lambda r: -r.count())
    if readings[0].isna().any():
        problem = "unlike its other dates; pass --date-format, --missing or --categorical"
        _refuse(where, text[readings[0].isna()], problem)
    if len(readings) > 1 and readings[1].notna().all() and not readings[0].equals(readings[1]):
        problem = "which may start with the day or the month; pass --date-format {!r} or {!r}"
        _refuse(where, text[readings[0] != readings[1]], problem.format(*formats))
    return readings[0]


def _refuse(where: str, cells: pd.Series, problem: str) -> NoReturn:
    raise ValueError(f"{where} has {cells.iloc[0]!r} on line {cells.index[0]}, {problem}.")
