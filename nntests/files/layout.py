"""Finds the table among a file's cells: its header, and the rows that are data."""

import re
from collections import Counter
from itertools import islice

import pandas as pd

from .cells import Cells, is_filled
from .values import tidy

_SEARCHED_ROWS = 200
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")
_SUMMARY = re.compile(
    r"\s*(grand |sub-?)?(totals?|sum|mean|average|avg|summe|gesamt)\s*:?\s*", re.I
)


def tabulate(
    cells: Cells, name: str, header_row: int | None, skip_footer: int | None
) -> pd.DataFrame:
    """The data cells, indexed by line. `header_row` 0 means that there is no header."""
    rows = dict(list(cells.rows.items())[: -skip_footer if skip_footer else None])
    if not rows:
        raise ValueError(f"{name} is empty.")
    line = _find_header(rows, name) if header_row is None else header_row
    if line and line not in rows:
        raise ValueError(f"Line {line} of {name} is empty, so it cannot be the --header-row.")
    header = rows[line] if line else [f"column{i + 1}" for i in range(max(map(len, rows.values())))]
    body = {number: row for number, row in rows.items() if number > line and row != header}
    _drop_notes(body, _filled(header))
    if not body:
        raise ValueError(f"{name} has a header but no rows.")
    if all(len(row) == len(header) + 1 for row in body.values()):
        header = _longer_header(header, body, name)
    _check_widths(body, header, name)
    frame = pd.DataFrame([row[: len(header)] for row in body.values()], list(body), dtype=object)
    frame = _with_names(frame.reindex(columns=range(len(header))).fillna(""), header, name)
    if skip_footer is None:
        _refuse_summary_rows(frame, name)
    return frame


def _filled(row: list) -> int:
    return sum(map(is_filled, row))


def _is_number(cell: object) -> bool:
    return bool(_NUMBER.fullmatch(cell)) if isinstance(cell, str) else isinstance(cell, float | int)


def _find_header(rows: dict[int, list], name: str) -> int:
    """The first row that is about as full as the rest. Titles above it fill a cell or two."""
    first = dict(islice(rows.items(), _SEARCHED_ROWS))
    usual = Counter(map(_filled, first.values())).most_common(1)[0][0]
    width = Counter(map(len, first.values())).most_common(1)[0][0]
    lines = [
        line
        for line, row in first.items()
        if _filled(row) >= max(min(2, usual), usual - 1) and len(row) >= width - 1
    ] or list(first)

    def numbers(line: int) -> int:
        return sum(map(_is_number, rows[line]))

    line, below = lines[0], lines[1:]
    typical = Counter(map(numbers, below)).most_common(1)[0][0] if below else 0
    names_follow = typical and not numbers(below[0]) and _filled(rows[below[0]]) >= usual
    if names_follow and (_filled(rows[line]) < usual or (usual == 1 and " " in str(rows[line][0]))):
        return below[0]  # A title can fill most cells of a narrow table.
    if typical and numbers(line) >= typical:
        raise ValueError(
            f"Line {line} of {name} looks like data, not column names; pass --header-row {line} if "
            "it holds the names, or --header-row 0 to call them column1, column2 and so on."
        )
    return line


def _drop_notes(body: dict[int, list], names: int) -> None:
    """Remove comments, and the remarks of one cell that follow a table of several columns."""
    for line in [line for line, row in body.items() if str(row[0]).startswith("# ")]:
        del body[line]
    while body and names > 1:
        last = body[next(reversed(body))]
        if _filled(last) > 1 or not isinstance(last[0], str) or " " not in last[0].strip():
            break
        body.popitem()


def _longer_header(header: list, body: dict[int, list], name: str) -> list:
    """Every row has a cell more than the header: a trailing delimiter, or R's row names."""
    if not any(is_filled(row[-1]) for row in body.values()):
        return header
    if len({row[0] for row in body.values()}) == len(body) and len(header) > 1:
        return ["", *header]
    raise ValueError(f"Every row of {name} has a cell more than its header; check --delimiter.")


def _check_widths(body: dict[int, list], header: list, name: str) -> None:
    named = max(place for place, cell in enumerate(header) if is_filled(cell)) + 1
    for line, row in body.items():
        if len(row) < named or (len(row) > len(header) and _filled(row[len(header) :])):
            raise ValueError(
                f"Line {line} of {name} has {len(row)} cells but the header has {len(header)}; "
                "mend that line, or check --delimiter, --header-row and --skip-footer."
            )


def _with_names(frame: pd.DataFrame, header: list, name: str) -> pd.DataFrame:
    """Columns without a name hold row numbers or nothing, and are left out."""
    names = [
        " ".join(f"{cell:g}".split() if isinstance(cell, float) else tidy(str(cell)).split())
        for cell in header
    ]
    kept = [place for place, label in enumerate(names) if label and label != "Unnamed: 0"]
    repeated = [label for label, count in Counter(names).items() if label and count > 1]
    if repeated:
        raise ValueError(
            f"{name} has several columns named {repeated[0]!r}; rename them, or check --header-row."
        )
    return frame[kept].set_axis([names[place] for place in kept], axis=1)


def _refuse_summary_rows(frame: pd.DataFrame, name: str) -> None:
    for line, row in frame.tail(3).iterrows():
        for column, cell in row.items():
            if (
                isinstance(cell, str)
                and _SUMMARY.fullmatch(cell)
                and (frame[column] == cell).sum() == 1
            ):
                count = int((frame.index >= line).sum())
                raise ValueError(
                    f"Line {line} of {name} looks like a summary ({cell.strip()!r}), not a record; "
                    f"pass --skip-footer {count} to leave it out, or --skip-footer 0 to keep it."
                )
