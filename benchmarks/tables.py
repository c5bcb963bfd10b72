"""Writes the saved results of `run.py` into the manual and the README.

    python benchmarks/tables.py [PAGE ...]

A page asks for a table with a line such as

    <!-- results: NAME kind==samples case rejected=Level:.2f -->

It names the benchmark, any conditions `column==value` on the rows, and then the columns, each with
an optional `=heading` and `:format`. Quote what has spaces, as in a shell. Without columns, all are
shown that no condition fixes. The table and a line on how it was measured follow, up to
`<!-- end -->`.

A sentence asks for one cell with `<!-- figure: NAME case==walks rejected:.0% -->5%<!-- end -->`.
In place of a column it may name one of the benchmark's `figures`, which sum up its table. Such a
mark must not start a line, or Markdown takes the line for HTML.
"""

import re
import shlex
import sys
from pathlib import Path

import pandas as pd
from cases import all_benchmarks
from cases.common import saved

ROOT = Path(__file__).parents[1]
MARKED = re.compile(r"(<!-- (results|figure): (.*?) -->).*?(<!-- end -->)", re.DOTALL)
FORMATS = {"f": ".3f", "i": ","}


def pages():
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def selected(table, words):
    """The rows that meet the conditions among the words, without their columns; the other words."""
    for column, _, value in (word.partition("==") for word in words if "==" in word):
        table = table[table[column].astype(str) == value].drop(columns=column)
    if table.empty:
        raise ValueError(f"No saved row matches {words}.")
    return table, [word for word in words if "==" not in word]


def cell(value, form):
    return "" if pd.isna(value) else format(value, form).replace("|", r"\|")


def markdown(name, *words):
    table, facts = saved(name)
    table, wanted = selected(table, words)
    columns = []
    for word in wanted or table.columns:
        titled, _, form = word.partition(":")
        column, _, heading = titled.partition("=")
        kind, plain = table[column].dtype.kind, column.replace("_", " ")
        cells = [cell(value, form or FORMATS.get(kind, "")) for value in table[column]]
        rule = "--:" if kind in FORMATS else "---"
        columns.append([heading or plain[0].upper() + plain[1:], rule, *cells])
    lines = [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
    command = f"python benchmarks/run.py {name} --runs {facts['runs']} --seed {facts['seed']}"
    where = f", on {facts['machine']}" if "machine" in facts else ""
    source = f"From `{command}`, at commit {facts['commit']}{where}."
    return "\n".join(["", "", *lines, "", source, "", ""])


def figure(name, *words):
    whole = saved(name)[0]
    table, (word,) = selected(whole, words)
    column, _, form = word.partition(":")
    if column in table:
        (value,) = table[column]
        return cell(value, form or FORMATS.get(table[column].dtype.kind, ""))
    return cell(all_benchmarks()[name].figures(whole.loc[table.index])[column], form)


def with_results(text):
    def filled(found):
        write = markdown if found[2] == "results" else figure
        return found[1] + write(*shlex.split(found[3])) + found[4]

    return MARKED.sub(filled, text)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:] or pages()):
        page.write_text(with_results(page.read_text(encoding="utf-8")), encoding="utf-8")
