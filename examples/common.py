"""The examples' command line, and where their figures go."""

import argparse
from pathlib import Path


def arguments(description, data=False, runs=None):
    """`runs` is the usual number of repeats, in a script that the manual takes a table from."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="run at small sizes")
    if runs:
        parser.add_argument("--runs", type=int, default=runs, help="repeats at each size")
        parser.add_argument("--seed", type=int, default=0)
    if data:
        parser.add_argument("data", type=Path, help="the folder that docs/data.md describes")
    return parser.parse_args()


def save(figure, script):
    path = Path("figures", Path(script).stem).with_suffix(".png")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)
    print(f"Saved {path}")


def show(table):
    print(table.to_string(float_format="%.3f"), end="\n\n")
