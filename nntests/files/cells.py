"""A file's cells as text, in rows that know their line numbers."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from ..extras import needs_extra

_SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 200


class Cells(NamedTuple):
    """The rows that are not empty, by line. A spreadsheet has no `delimiter`, and typed cells."""

    rows: dict[int, list]
    delimiter: str | None


def is_spreadsheet(path: Path) -> bool:
    return path.suffix.lower() in _SPREADSHEETS


def spreadsheet_cells(path: Path, sheet: str | None) -> Cells:
    with needs_extra("excel", "Reading a spreadsheet"):
        from python_calamine import CalamineError, CalamineWorkbook
    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
            if sheet in (None, name)
        }
    except CalamineError as error:
        raise ValueError(f"{path.name} cannot be read as a spreadsheet: {error}") from None
    filled = [rows for rows in sheets.values() if rows]
    if len(filled) > 1 or not sheets:
        names = ", ".join(map(repr, book.sheet_names))
        raise ValueError(f"{path.name} has the sheets {names}; choose one with --sheet.")
    return Cells(_not_empty(enumerate(filled[0] if filled else [], 1)), None)


def text_cells(path: Path, encoding: str | None, delimiter: str | None) -> Cells:
    choices = [encoding] if encoding else _ENCODINGS
    text = charset_normalizer.from_path(path, cp_isolation=choices, threshold=10).best()
    if text is None or "\0" in str(text):
        raise ValueError(
            f"{path.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; name its "
            "--encoding or, if it is a spreadsheet or Parquet, give it the usual file extension."
        )
    stream = io.StringIO(str(text), newline="")
    delimiter = delimiter or _find_delimiter(stream)
    stream.seek(0)
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = _not_empty((reader.line_num, row) for row in reader)
    except csv.Error as error:
        raise ValueError(
            f"Line {reader.line_num} of {path.name} cannot be read: {error}; is a quote left open?"
        ) from None
    _refuse_open_quote(path, rows, delimiter)
    return Cells(rows, delimiter)


def _not_empty(rows: Iterable[tuple[int, list]]) -> dict[int, list]:
    return {line: row for line, row in rows if any(map(is_filled, row))}


def is_filled(cell: object) -> bool:
    return bool(cell.strip(" \t\r\n\xa0\x1a")) if isinstance(cell, str) else True


def _find_delimiter(stream: io.StringIO) -> str:
    """The one that cuts the most rows into the same number of cells. A comma may be a decimal."""
    lines = list(islice((line for line in stream if line.strip()), _SAMPLE_ROWS))

    def agreement(delimiter: str) -> int:
        rows = csv.reader((line[:100_000] for line in lines), delimiter=delimiter)
        widths = Counter(len(row) for row in islice(rows, _SAMPLE_ROWS) if len(row) > 1)
        return max(widths.values(), default=0)

    counts = {delimiter: agreement(delimiter) for delimiter in _DELIMITERS}
    best = max(counts.values())
    if best <= len(lines) / 4:
        return "\t"  # One column, which may hold commas.
    return next(delimiter for delimiter, count in counts.items() if count >= 0.8 * best)


def _refuse_open_quote(path: Path, rows: dict[int, list], delimiter: str) -> None:
    """An open quote swallows the rows that follow, delimiters and all."""
    previous, width = 0, max(map(len, rows.values()), default=0)
    for line, row in rows.items():
        for cell in row if line > previous + 1 else ():
            if any(0 < width - 1 == part.count(delimiter) for part in cell.splitlines()[1:3]):
                raise ValueError(
                    f"{path.name} has a quote on line {previous + 1} that is not closed; remove it."
                )
        previous = line
