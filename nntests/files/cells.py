"""A file's cells as text, in rows that know their line numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple

from bs4.dammit import UnicodeDammit

from ..extras import needs_extra

SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_DELIMITERS = "\t;,| "
_SAMPLE_ROWS, _LONGEST_CELL = 200, 2**31 - 1
COMMENT = ("#", "%")
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")


class Cells(NamedTuple):
    """The rows that are not empty, by line. A spreadsheet has no `delimiter`, and typed cells."""

    rows: dict[int, list]
    delimiter: str | None = None
    encoding: str | None = None


def spreadsheet_cells(path: Path, sheet: str | None) -> Cells:
    with needs_extra("excel", "Reading a spreadsheet"):
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    merges = path.suffix.lower() != ".ods"  # The reader cannot see those of OpenDocument.
    try:
        book = CalamineWorkbook.from_path(path)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = shown if sheet is None else {sheet} & set(book.sheet_names)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in names]
    except CalamineError as error:
        raise ValueError(f"{path.name} cannot be read as a spreadsheet: {error}") from None
    sheets = [each for each in sheets if each.height] or sheets[:1]
    if len(sheets) != 1:
        raise ValueError(f"{path.name} has the sheets {book.sheet_names}; choose one with --sheet.")
    rows = sheets[0].to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheets[0].merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return Cells({line: row for line, row in enumerate(rows, 1) if count_filled(row)})


def text_cells(path: Path, encoding: str | None, delimiter: str | None) -> Cells:
    choices = [encoding] if encoding else ["utf-8", "windows-1252"]
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=choices)
    text = decoded.unicode_markup or ""
    if "\0" in text or (text and len(decoded.tried_encodings) > len(choices)):
        raise ValueError(
            f"{path.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; name its "
            "--encoding or, if it is a spreadsheet or Parquet, give it the usual file extension."
        )
    lines = io.StringIO(text, newline="").readlines()
    csv.field_size_limit(_LONGEST_CELL)
    mark = delimiter or _find_delimiter(lines)
    reader, rows, line = _split(lines, mark), {}, 0
    try:
        for row in reader:
            if reader.line_num > line + 1:  # An open quote swallows the rows that follow.
                list(_split(lines[line : reader.line_num], mark, strict=True))
            line = reader.line_num
            rows[line] = row
    except csv.Error:
        raise ValueError(f"A quote on line {line + 1} of {path.name} is open; close it.") from None
    filled = {line: row for line, row in rows.items() if count_filled(row)}
    return Cells(filled, mark, decoded.original_encoding)


def count_filled(row: Iterable) -> int:
    return sum(not isinstance(cell, str) or bool(cell.strip(" \t\r\n\xa0\x1a")) for cell in row)


def count_numbers(row: Iterable) -> int:
    return sum(bool(_NUMBER.fullmatch(str(cell))) for cell in row)


def _split(lines: list[str], delimiter: str, strict: bool = False) -> Any:
    spaced = (line.expandtabs(1).strip() if delimiter == " " else line for line in lines)
    return csv.reader(spaced, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_delimiter(lines: list[str]) -> str:
    """The one that cuts the largest share of rows into equally many cells."""
    table = dropwhile(lambda line: line.lstrip().startswith(COMMENT), filter(str.strip, lines))
    lines = [*islice(table, _SAMPLE_ROWS)] or lines[:1]

    def agreement(delimiter: str) -> float:
        rows = list(_split(lines, delimiter))
        if delimiter == " " and not (any(map(count_numbers, rows[-9:])) and len(rows[0]) > 1):
            return 0  # Words, or grouped thousands, in one column.
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0) / max(len(rows), 1)

    counts = {delimiter: agreement(delimiter) for delimiter in _DELIMITERS}
    best = max(counts.values())
    if best <= 1 / 4:
        return "\t"  # One column, which may hold commas.
    return next(delimiter for delimiter, count in counts.items() if count >= 0.8 * best)
