"""Finds the table among a file's cells: its header, and the rows that are data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise, takewhile, zip_longest

import pandas as pd

from .cells import COMMENT, Cells, count_filled, count_numbers
from .values import is_word, spelled

_SEARCHED_ROWS = 200
_SUMMARY = re.compile(r"(?i)\s*(grand |sub-?)?(totals?|sum|mean|average|avg|summe|gesamt)\s*:?\s*")


def tabulate(
    cells: Cells,
    name: str,
    header_row: int | None,
    units_rows: int | None,
    skip_footer: int | None,
    missing: Sequence[str],
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, list[int]]]:
    """By line, the cells of the columns with and without a name; and what was left out.

    `header_row` 0 means there is no header.
    """
    rows = dict(list(cells.rows.items())[: -skip_footer if skip_footer else None])
    if not rows:
        raise ValueError(f"{name} is empty.")
    if cells.delimiter == " ":  # A comment's mark is not a cell of its own.
        rows = {n: [" ".join(r[:2]), *r[2:]] if r[0] in COMMENT else r for n, r in rows.items()}
    table = _below_comments(rows)
    line = _find_header(table, name) if header_row is None else header_row
    if line and line not in rows:
        raise ValueError(f"Line {line} of {name} is empty, so it cannot be the --header-row.")
    header = rows.get(line) or [f"column{i + 1}" for i in range(max(map(len, table.values())))]
    below = {number: row for number, row in rows.items() if number > line}
    labels = _label_rows(below, missing)
    if skip_footer is None:
        _refuse_second_table(below, labels, header, name)
    if units_rows is None:
        units_rows = len(list(takewhile(labels.__contains__, below)))
    body = {n: row for n, row in islice(below.items(), units_rows, None) if row != header}
    header = [header[0].lstrip("#% ") if cells.delimiter == " " else header[0], *header[1:]]
    _drop_notes(body, header)
    if not body:
        raise ValueError(f"{name} has a header but no rows.")
    if all(len(row) == len(header) + 1 for row in body.values()):
        header = _longer_header(header, body, name)
    _check_widths(body, header, name)
    padded = [row[: len(header)] + [""] * (len(header) - len(row)) for row in body.values()]
    frame = pd.DataFrame(padded, list(body), dtype=object)
    names = [" ".join(spelled(cell).split()) for cell in header]
    names = ["" if label == "Unnamed: 0" else label for label in names]
    unnamed = [place for place, label in enumerate(names) if not label]
    lines = [number for number in cells.rows if number != line and number not in body]
    left_out = {"line": lines, "column": [i + 1 for i in unnamed if count_filled(frame[i])]}
    nameless = frame[[place - 1 for place in left_out["column"]]]
    frame = frame.drop(columns=unnamed).set_axis(list(filter(None, names)), axis=1)
    if skip_footer is None:
        _refuse_summary_rows(frame, name)
    return frame, nameless, left_out


def _below_comments(rows: dict[int, list]) -> dict[int, list]:
    """The last of the opening comments stays if it is as wide as the data that follows at once."""
    lines, cells = list(rows), list(rows.values())
    start = next((i for i, row in enumerate(cells) if not str(row[0]).startswith(COMMENT)), 0)
    if start and count_filled(cells[start]) <= count_filled(cells[start - 1]) <= len(cells[start]):
        start -= 2 * count_numbers(cells[start]) >= count_numbers(cells[(start + len(cells)) // 2])
    return dict(zip(lines[start:], cells[start:], strict=True))


def _find_header(rows: dict[int, list], name: str) -> int:
    """The first row that is about as full as the rest. Titles above it fill a cell or two."""
    first = dict(islice(rows.items(), _SEARCHED_ROWS))
    usual = Counter(map(count_filled, first.values())).most_common(1)[0][0]
    width = Counter(map(len, first.values())).most_common(1)[0][0]
    fewest = max(min(2, usual), usual - 1)
    lines = [n for n, row in first.items() if count_filled(row) >= fewest and len(row) >= width - 1]
    numbers = {line: count_numbers(rows[line]) for line in lines or first}
    line, *below = numbers
    typical = Counter(map(numbers.get, below)).most_common(1)[0][0] if below else 0
    fuller = below and (count_filled(rows[below[0]]) >= usual or len(rows[line]) < width)
    names_follow = typical and not numbers[below[0]] and fuller
    title = count_filled(rows[line]) < usual or (usual == 1 and " " in str(rows[line][0]))
    if (title or count_filled(rows[line]) > width + 1) and names_follow:
        return below[0]  # A title can fill most cells of a narrow table, or more.
    if typical and numbers[line] >= typical:
        raise ValueError(
            f"Line {line} of {name} looks like data, not column names; pass --header-row {line} if "
            "it holds the names, or --header-row 0 to call them column1, column2 and so on."
        )
    return line


def _label_rows(rows: dict[int, list], missing: Sequence[str]) -> set[int]:
    """The lines that have words, and no number, in the columns of numbers: units, or names."""
    first = enumerate(zip_longest(*islice(rows.values(), _SEARCHED_ROWS), fillvalue=""))
    places = [place for place, cells in first if 2 * count_numbers(cells) > count_filled(cells)]

    def is_labels(row: list) -> bool:
        if any(count_numbers(row[place : place + 1]) for place in places):
            return False
        cells = [row[place] for place in places if place < len(row)]
        return any(is_word(cell) and spelled(cell) not in missing for cell in cells)

    return {line for line, row in rows.items() if is_labels(row)}


def _refuse_second_table(rows: dict[int, list], labels: set[int], header: list, name: str) -> None:
    """Its names follow a title, or an empty line unless they only repeat the header."""
    last = max(rows, default=0)
    for before, line in pairwise(rows):
        if line not in labels or count_filled(rows[line]) < 2 or line == last:
            continue
        titled = count_filled(rows[before]) == 1 and not str(rows[before][0]).startswith(COMMENT)
        if titled or (line > before + 1 and before not in labels and rows[line] != header):
            count = sum(number >= line for number in rows) + titled
            raise ValueError(
                f"A second table starts on line {line} of {name}; pass --skip-footer {count} to "
                f"read the first, or --header-row {line} to read the second."
            )


def _drop_notes(body: dict[int, list], header: list) -> None:
    """Remove comments, and the remarks of one cell that follow a table of several columns."""
    for line, row in list(body.items()):
        if str(row[0]).startswith(("# ", "% ") if len(row) == len(header) else COMMENT):
            del body[line]
    while body and count_filled(header) > 1:
        last = body[next(reversed(body))]
        if count_filled(last) > 1 or not isinstance(last[0], str) or " " not in last[0].strip():
            break
        body.popitem()


def _longer_header(header: list, body: dict[int, list], name: str) -> list:
    """Every row has a cell more than the header: a trailing delimiter, or R's row names."""
    if not any(count_filled(row[-1:]) for row in body.values()):
        return header
    firsts = [row[0].strip() for row in body.values()]
    # R's row numbers run on, with a few gaps where rows were removed.
    whole = {int(cell) for cell in firsts if cell.isdecimal()}
    gaps = sum(number + 1 not in whole for number in whole) - 1
    numbered = len(whole) == len(body) and gaps <= 0.3 * len(body)
    if len(set(firsts)) == len(body) and header[1:] and (numbered or not count_numbers(firsts)):
        return ["", *header]
    raise ValueError(
        f"Every row of {name} has a cell more than its header, and the first do not look like row "
        "names; add the missing name to the header, or check --delimiter."
    )


def _check_widths(body: dict[int, list], header: list, name: str) -> None:
    named = max(place for place, cell in enumerate(header) if count_filled([cell])) + 1
    for line, row in body.items():
        if len(row) < named or (len(row) > len(header) and count_filled(row[len(header) :])):
            raise ValueError(
                f"Line {line} of {name} has {len(row)} cells but the header has {len(header)}; "
                "mend that line, or check --delimiter, --header-row and --skip-footer."
            )


def _refuse_summary_rows(frame: pd.DataFrame, name: str) -> None:
    for line, row in frame.tail(3).iterrows():
        for column, cell in row.items():
            if _SUMMARY.fullmatch(str(cell)) and (frame[column] == cell).sum() == 1:
                count = int((frame.index >= line).sum())
                raise ValueError(
                    f"Line {line} of {name} looks like a summary ({cell.strip()!r}), not a record; "
                    f"pass --skip-footer {count} to leave it out, or --skip-footer 0 to keep it."
                )
