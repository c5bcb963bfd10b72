"""The options that commands share, and the rule that a mistake gets one line."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup

from ..statistics.registry import NAMES


def _option(panel: str, text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False, **options)


def columns(text: str) -> Any:
    return typer.Option(metavar="COLS", help=f"{text} Separate names with commas.")


def statistic(kind: str) -> Any:
    return typer.Option(help=f"One of {', '.join(NAMES[kind])}.")


def statistics() -> Any:
    choices = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in NAMES.items())
    return typer.Option(help=f"Statistics, separated by commas. For {choices}.")


def _delimiter(text: str | None) -> str | None:
    character = {"tab": "\t", "\\t": "\t", "space": " "}.get(text or "", text)
    if character is not None and len(character) != 1:
        raise typer.BadParameter(f"it must be one character, 'tab' or 'space', not {text!r}.")
    return character


File = Annotated[Path, typer.Argument(help="A CSV, TSV, Excel or Parquet file.")]
Given = Annotated[list[str] | None, columns("Confounders to hold fixed.")]
Alternative = Annotated[
    Literal["two-sided", "greater", "less"] | None,
    typer.Option(help="Test for a larger first group or a rising y, or for the reverse."),
]
Metric = Annotated[
    str | None,
    typer.Option(
        help="The distance between rows: precomputed, or a SciPy name such as cosine or jaccard. "
        "independence also takes a pair, such as cosine,none.",
        callback=lambda text: None if str(text).lower() == "none" else text,
    ),
]
Alpha = Annotated[float, typer.Option(help="The level at which a finding is declared.")]
Resamples = Annotated[int, typer.Option(help="Random arrangements to try.")]

Seed = Annotated[int | None, _option("Output", "Without one, a seed is drawn and printed.", min=0)]
Json = Annotated[bool, _option("Output", "Print JSON instead of text.", "--json")]
Plot = Annotated[Path | None, _option("Output", "Save a picture: .png, .svg or .pdf.")]

_ROWS = "Dependent rows"
Within = Annotated[str | None, _option(_ROWS, "A column of strata, batches or matched pairs.")]
Clusters = Annotated[str | None, _option(_ROWS, "A column of ids of repeated measures.")]
Time = Annotated[
    str | None, _option(_ROWS, "A column of dates or numbers that makes the rows steps in time.")
]
Serial = Annotated[
    bool, _option(_ROWS, "The rows are a time series, even if they do not look it.", "--serial")
]
Independent = Annotated[
    bool, _option(_ROWS, "The rows are independent, whatever their order.", "--independent")
]

_FILE = "Reading the file"
Delimiter = Annotated[
    str | None,
    _option(_FILE, "The character between cells, 'tab' or 'space'.", callback=_delimiter),
]
Decimal = Annotated[Literal[".", ","] | None, _option(_FILE, "The decimal mark.")]
Encoding = Annotated[str | None, _option(_FILE, "If not UTF-8, UTF-16 or Windows-1252.")]
Sheet = Annotated[str | None, _option(_FILE, "The name of a spreadsheet's sheet.")]
HeaderRow = Annotated[int | None, _option(_FILE, "The line with the names; 0 if none.", min=0)]
SkipFooter = Annotated[int | None, _option(_FILE, "Rows at the end to leave out.", min=0)]
DateFormat = Annotated[str | None, _option(_FILE, "Such as %d/%m/%Y.")]
Missing = Annotated[list[str] | None, _option(_FILE, "A further spelling of 'no value'.")]
NotMissing = Annotated[list[str] | None, _option(_FILE, "A value, such as NA, that is real.")]
Categorical = Annotated[list[str] | None, _option(_FILE, "Columns whose values are labels.")]


class OneLineErrors(TyperGroup):
    def main(self, args: Sequence[str] | None = None, *rest: Any, **options: Any) -> Any:
        args = list(sys.argv[1:] if args is None else args) or ["--help"]
        options["standalone_mode"] = False
        try:
            sys.exit(super().main(args, *rest, **options))
        except typer.TyperException as error:
            message, status = error.format_message(), 2
        except (ValueError, TypeError, OSError, ImportError) as error:
            message, status = str(error), 1
        print("Error:", *message.split(), file=sys.stderr)
        sys.exit(status)
