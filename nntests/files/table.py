"""A file's table, with each column parsed when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from ..extras import needs_extra
from ..inputs.checks import check_name
from . import values
from .cells import is_spreadsheet, spreadsheet_cells, text_cells
from .layout import tabulate

_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Reading:
    """What the user has settled about a file. None leaves a thing to be found out."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    skip_footer: int | None = None
    date_format: str | None = None
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    categorical: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise ValueError(f"--delimiter must be one character or 'tab', not {self.delimiter!r}.")


class TableFile:
    def __init__(self, path: Path, reading: Reading) -> None:
        if not path.is_file():
            raise FileNotFoundError(f"There is no file {str(path)!r}.")
        self.name, self._reading, self._delimiter = path.name, reading, None
        if path.suffix.lower() in (".parquet", ".pq"):
            with needs_extra("parquet", "Reading Parquet"):
                frame = pd.read_parquet(path, engine="pyarrow")
            frame = frame.reset_index(drop=frame.index.names == [None]).rename(columns=str)
            self._cells, self._typed = frame.set_axis(frame.index + 1), True
        else:
            if is_spreadsheet(path):
                cells = spreadsheet_cells(path, reading.sheet)
            else:
                cells = text_cells(path, reading.encoding, reading.delimiter)
            self._cells = tabulate(cells, self.name, reading.header_row, reading.skip_footer)
            self._delimiter, self._typed = cells.delimiter, False
        self.columns: list[str] = list(self._cells.columns)
        self._categorical = self.names(reading.categorical)

    def names(self, choices: Sequence[str] | None) -> list[str]:
        """Each choice is a column's name, or several with commas between them."""
        names = [
            self._spelling(values.tidy(name))
            for choice in choices or ()
            for name in ([choice] if choice in self.columns else choice.split(","))
        ]
        if len(self.columns) == 1 and not set(names) <= set(self.columns):
            raise ValueError(
                f"{self.name} seems to have only the column {self.columns[0]!r}; check the name, "
                "or pass --delimiter."
            )
        for name in names:
            check_name(f"column of {self.name} named", name, self.columns)
        return list(dict.fromkeys(names))

    def _spelling(self, name: str) -> str:
        alike = [column for column in self.columns if column.casefold() == name.casefold()]
        return alike[0] if len(alike) == 1 else name

    def frame(self, names: Sequence[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self.column(name) for name in names}, self._cells.index)

    def labels(self, name: str) -> pd.Series:
        """A column of ids, as it is written."""
        return self._text(self._cells[name]).reindex(self._cells.index)

    def groups(self, name: str) -> pd.Series:
        labels = self.labels(name)
        if labels.isna().all():
            raise ValueError(f"Column {name!r} of {self.name} is empty, so it names no groups.")
        if name not in self._categorical:
            values.refuse_twin_labels(labels.dropna(), f"Column {name!r} of {self.name}")
        return labels

    def column(self, name: str) -> pd.Series:
        cells, reading = self._cells[name], self._reading
        if name in self._categorical:
            return self.labels(name).astype("category")
        if self._typed and pd.api.types.infer_dtype(cells) != "string":
            return cells.where(self.labels(name).notna()) if reading.missing else cells
        where = f"Column {name!r} of {self.name}"
        parsed = values.parse(
            self._text(cells), where, reading.decimal, self._mark, reading.date_format
        )
        return parsed.reindex(cells.index)

    def _text(self, cells: pd.Series) -> pd.Series:
        return values.as_text(cells.dropna(), self._reading.missing, self._reading.not_missing)

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark that the file's clear columns use, or that its delimiter implies."""
        if self._delimiter is None:
            return "."
        found = [
            values.decimal_marks(self._text(c)) for _, c in self._cells.head(_SAMPLE_ROWS).items()
        ]
        clear = {mark for marks in found if len(marks) == 1 for mark in marks}
        if len(clear) == 1:
            return clear.pop()
        cells = self._cells.head(_SAMPLE_ROWS).stack()
        commas = cells.str.fullmatch(r"\s*[-+]?\d+,\d{3}\s*").any()
        return None if clear or commas or self._delimiter == ";" else "."
