"""Writes the saved results of `run.py` into the manual.

    python benchmarks/tables.py

A page asks for a table with a line such as `<!-- results: NAME case rejected=Level -->`, which
names the benchmark and its columns, each with an optional heading in which `_` is a space. The
table, and a line on how it was measured, follow it up to `<!-- end -->`.
"""

import re
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
MARKED = re.compile(r"(<!-- results: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def saved(name):
    """A benchmark's table, and the facts about its run."""
    path = ROOT / "benchmarks" / "results" / f"{name}.csv"
    notes = re.findall(r"^# (\w+): (.*)$", path.read_text(encoding="utf-8"), re.MULTILINE)
    return pd.read_csv(path, comment="#"), dict(notes)


def markdown(name, *columns):
    table, facts = saved(name)
    pairs = [column.replace("_", " ").partition("=") for column in columns]
    table = table.rename(columns=lambda column: column.replace("_", " "))[[p[0] for p in pairs]]
    forms = {"f": "{:.3f}", "i": "{:,}"}
    rows = [
        [heading or column.capitalize() for column, _, heading in pairs],
        ["--:" if dtype.kind in forms else "---" for dtype in table.dtypes],
        *zip(
            *(values.map(forms.get(values.dtype.kind, "{}").format) for _, values in table.items()),
            strict=True,
        ),
    ]
    command = f"python benchmarks/run.py {name} --runs {facts['runs']} --seed {facts['seed']}"
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join(["", *lines, "", f"From `{command}`, at commit {facts['commit']}.", "", ""])


def with_tables(text):
    return MARKED.sub(lambda found: found[1] + markdown(*found[2].split()) + found[3], text)


if __name__ == "__main__":
    for page in (ROOT / "docs").rglob("*.md"):
        page.write_text(with_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
