"""A file's table, with each column parsed when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from ..extras import needs_extra
from ..inputs.checks import check_name
from ..inputs.frames import Argument, dated, read
from ..inputs.time import Clock, find_clock
from . import values
from .cells import SPREADSHEETS, Cells, spreadsheet_cells, text_cells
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
    units_rows: int | None = None
    skip_footer: int | None = None
    date_format: str | None = None
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    categorical: Sequence[str] = ()
    time: str | None = None


def is_parquet(path: Path) -> bool:
    """A file, or a folder of partitions."""
    files = path.rglob("*") if path.is_dir() else [path]
    return any(file.suffix.lower() in (".parquet", ".pq") and file.exists() for file in files)


class TableFile:
    def __init__(self, path: Path, reading: Reading) -> None:
        parquet = is_parquet(path)
        if not (parquet or path.is_file()):
            raise FileNotFoundError(f"There is no file {str(path)!r}.")
        self.name, self._reading, cells = path.name, reading, Cells({})
        self.left_out: dict[str, list[int]] = {}
        if parquet:
            with needs_extra("parquet", "Reading Parquet"):
                frame = pd.read_parquet(path, engine="pyarrow", dtype_backend="pyarrow")
            index = frame.index
            keys = [key for key in frame.index.names if key is not None and key not in frame]
            frame = read(self.name, frame.reset_index(keys) if keys else frame).frame
            self._cells = frame.rename(columns=str).set_axis(range(1, len(frame) + 1))
            self._nameless = pd.DataFrame(index=self._cells.index)
            if index.names == [None]:
                self._nameless = read(self.name, index).frame.set_axis(self._cells.index)
        else:
            if path.suffix.lower() in SPREADSHEETS:
                cells = spreadsheet_cells(path, reading.sheet)
            else:
                cells = text_cells(path, reading.encoding, reading.delimiter)
            layout = reading.header_row, reading.units_rows, reading.skip_footer, reading.missing
            self._cells, self._nameless, self.left_out = tabulate(cells, self.name, *layout)
        self._delimiter, self.encoding = cells.delimiter, cells.encoding
        self.columns: list[str] = list(self._cells.columns.unique())
        self._categorical = self.names(reading.categorical)
        self.time = self.names([reading.time] if reading.time else [])
        if len(self.time) > 1:
            raise ValueError("--time takes one column; join the parts of each time into one.")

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

    def has(self, name: str) -> bool:
        return self._spelling(values.tidy(name)) in self.columns

    def _spelling(self, name: str) -> str:
        alike = [column for column in self.columns if column.casefold() == name.casefold()]
        return alike[0] if len(alike) == 1 else name

    def frame(self, names: Sequence[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self.column(name) for name in names}, self._cells.index)

    def labels(self, name: str) -> pd.Series:
        """A column of ids, as it is written."""
        return self._text(self._only(name)).reindex(self._cells.index)

    def groups(self, name: str) -> pd.Series:
        labels = self.labels(name)
        if name not in self._categorical:
            values.refuse_twin_labels(labels.dropna(), f"Column {name!r} of {self.name}")
        return labels

    def column(self, name: str) -> pd.Series:
        cells, reading = self._only(name), self._reading
        if name in self._categorical:
            return self.labels(name).astype("category")
        if cells.dtype != object and infer_dtype(cells) != "string":
            return cells.where(self.labels(name).notna()) if reading.missing else cells
        where, text = f"Column {name!r} of {self.name}", self._text(cells)
        if not self._delimiter:
            present = cells.loc[text.index]
            if not infer_dtype(present).startswith(("string", "mixed")):
                return present.infer_objects().reindex(cells.index)
            if present.map(is_list_like).any():
                raise ValueError(f"{where} holds lists or records; choose other columns.")
            mark = reading.decimal or self._mark or "."
            text = present.map(lambda cell: values.spelled(cell, mark, reading.date_format))
        parsed = values.parse(text, where, reading.decimal, self._mark, reading.date_format)
        return parsed.reindex(cells.index)

    def in_steps(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Numbered so that a record which was dropped leaves a gap, and an empty line does not."""
        lines = self._cells.index
        return frame.set_axis(lines[0] + lines.get_indexer(frame.index))

    def dated(self, name: str, rows: pd.DataFrame) -> Argument:
        """Some of the table's lines, with their times if it has any."""
        clock = self.clock and self.clock.rows(self._cells.index.get_indexer(rows.index))
        return dated(name, self.in_steps(rows), clock)

    @cached_property
    def clock(self) -> Clock | None:
        """From the column that `--time` names, or else from any column of dates, named or not."""
        layout = self._reading.date_format
        if not self.time:
            cells = [self._nameless, self._cells.drop(columns=self._categorical)]
            return find_clock(pd.concat(cells, axis=1), layout)
        times = self.column(*self.time)  # This names a cell that cannot be read.
        # Only the cells as they are written show a time zone's local hours.
        written = self._cells[self.time[0]].where(times.notna())
        clock = Clock.of_times(written if times.dtype.kind == "M" else times, layout)
        if clock is None:
            raise ValueError(
                f"Column {self.time[0]!r} of {self.name} holds {times.iloc[0]!r}, which is no date "
                "or number; check --time, or pass --date-format."
            )
        return clock

    def _only(self, name: str) -> pd.Series:
        if (cells := self._cells[name]).ndim > 1:
            raise ValueError(
                f"{self.name} has several columns named {name!r}; rename them, or check "
                "--header-row."
            )
        return cells

    def _text(self, cells: pd.Series) -> pd.Series:
        return values.as_text(cells.dropna(), self._reading.missing, self._reading.not_missing)

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark that the file's clear columns use, or that its delimiter implies."""
        sample = self._cells.head(_SAMPLE_ROWS).select_dtypes(["object", "string"])
        written = [self._text(c[[isinstance(cell, str) for cell in c]]) for _, c in sample.items()]
        clear = {marks.pop() for marks in map(values.decimal_marks, written) if len(marks) == 1}
        if len(clear) == 1:
            return clear.pop()
        commas = any(text.str.fullmatch(r"[-+]?\d+,\d{3}").any() for text in written)
        return None if clear or commas or self._delimiter == ";" else "."
