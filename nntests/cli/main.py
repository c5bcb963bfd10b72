"""The commands and their options. The work is imported on use, so that `--help` appears at once."""

import importlib
import inspect
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from .. import __version__
from . import options as o

app = typer.Typer(
    cls=o.OneLineErrors,
    add_completion=False,
    pretty_exceptions_enable=False,
    help="Fast, exact nearest-neighbour tests and information estimates.",
)


def _print_version(asked: bool) -> None:
    if asked:
        print("nntests", __version__)
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None: ...


def _output(seed: o.Seed = None, as_json: o.Json = False, plot: o.Plot = None) -> None: ...


def _rows(within: o.Within = None, clusters: o.Clusters = None) -> None: ...


def _order(
    time: o.Time = None, serial: o.Serial = False, independent: o.Independent = False
) -> None: ...


def _file(
    delimiter: o.Delimiter = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    header_row: o.HeaderRow = None,
    skip_footer: o.SkipFooter = None,
    date_format: o.DateFormat = None,
    missing: o.Missing = None,
    not_missing: o.NotMissing = None,
    categorical: o.Categorical = None,
) -> None: ...


def _command(
    module: str, *shared: Callable[..., None], seed: int | None = None
) -> Callable[[Callable[..., None]], None]:
    """Register a declaration with the `shared` options. Its namesake in `module` does the work."""

    def register(declaration: Callable[..., None]) -> None:
        def run(**options: Any) -> None:
            from .report import deliver

            work = getattr(importlib.import_module(f".{module}", __package__), declaration.__name__)
            raise typer.Exit(deliver(work, SimpleNamespace(**options)))

        parts = [inspect.signature(part).parameters for part in (declaration, _output, *shared)]
        parameters = {name: parameter for part in parts for name, parameter in part.items()}
        parameters["seed"] = parameters["seed"].replace(default=seed)
        signature = inspect.Signature(list(parameters.values()))
        run.__annotations__ = {name: p.annotation for name, p in signature.parameters.items()}
        run.__dict__["__signature__"] = signature
        app.command(declaration.__name__.replace("_", "-"), help=declaration.__doc__)(run)

    return register


@_command("questions", _rows, _order, _file)
def two_sample(
    files: Annotated[list[Path], Argument(help="A file for each sample, or one file with --by.")],
    by: Annotated[str | None, Option(help="The column that names each row's group.")] = None,
    columns: Annotated[list[str] | None, o.columns("What to compare; by default all.")] = None,
    exclude: Annotated[list[str] | None, o.columns("What not to compare.")] = None,
    given: o.Given = None,
    nan_policy: Annotated[
        Literal["include", "omit"], Option(help="Count a blank as a value, or drop its row.")
    ] = "include",
    explain: Annotated[bool, Option("--explain", help="Also say how each column differs.")] = False,
    fail_above: Annotated[
        float | None,
        Option(
            metavar="SIZE",
            help="Exit with status 3 if the separation is surely above this, or a column is "
            "added, dropped or emptied.",
        ),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write the explanation as a page.")
    ] = None,
    statistic: Annotated[str, o.statistic("two-sample")] = "auto",
    metric: o.Metric = None,
    alternative: o.Alternative = None,
    resamples: o.Resamples = 999,
    alpha: o.Alpha = 0.05,
) -> None:
    """Do two or more samples differ?"""


@_command("questions", _rows, _order, _file)
def independence(
    file: o.File,
    x: Annotated[list[str], o.columns("One variable.")],
    y: Annotated[list[str], o.columns("The other.")],
    given: o.Given = None,
    statistic: Annotated[str, o.statistic("independence")] = "auto",
    metric: o.Metric = None,
    alternative: o.Alternative = None,
    resamples: o.Resamples = 999,
    alpha: o.Alpha = 0.05,
) -> None:
    """Are two variables dependent?"""


@_command("fit", _order, _file)
def goodness_of_fit(
    file: o.File,
    x: Annotated[list[str], o.columns("What to test: one column, or several for normality.")],
    family: Annotated[
        str, Option(help="normal, or a name in scipy.stats, such as expon, gamma or poisson.")
    ] = "normal",
    known: Annotated[
        list[str] | None, Option(help="Parameters that are not to be fitted, such as loc=0.")
    ] = None,
    resamples: Annotated[int, Option(help="Samples to simulate.")] = 999,
    alpha: o.Alpha = 0.05,
) -> None:
    """Does a column follow a family of distributions?"""


@_command("questions", _rows, _order, _file)
def screen(
    file: o.File,
    target: Annotated[list[str] | None, o.columns("Test against these only.")] = None,
    given: o.Given = None,
    columns: Annotated[list[str] | None, o.columns("What to test; by default all.")] = None,
    statistic: Annotated[str, o.statistic("independence")] = "auto",
    correction: Annotated[str, Option(help="A statsmodels method, such as holm.")] = "fdr_bh",
    alpha: o.Alpha = 0.05,
) -> None:
    """Which of a table's columns are related?"""


@_command("selection", _rows, _order, _file)
def select(
    file: o.File,
    target: Annotated[list[str], o.columns("What to predict.")],
    columns: Annotated[list[str] | None, o.columns("The candidates; by default all.")] = None,
    max_columns: Annotated[int | None, Option(help="Stop after this many.", min=1)] = None,
    alpha: o.Alpha = 0.05,
) -> None:
    """Which few columns carry the information about a target?"""


@_command("lags", _file)
def lags(
    file: o.File,
    x: Annotated[list[str], o.columns("One series.")],
    y: Annotated[list[str], o.columns("The other.")],
    max_lag: Annotated[int, Option(help="The longest lead to try, in steps.", min=1)] = 6,
    time: Annotated[
        str | None,
        Option(help="A column of dates or numbers; by default any even dates, or else the rows."),
    ] = None,
    given: Annotated[list[str] | None, o.columns("Other series to hold fixed.")] = None,
    alpha: o.Alpha = 0.05,
) -> None:
    """At which lags does one series tell about another?"""


@_command("changes", _file)
def changes(
    file: o.File,
    columns: Annotated[list[str] | None, o.columns("What to search; by default all.")] = None,
    exclude: Annotated[list[str] | None, o.columns("What not to search.")] = None,
    time: Annotated[
        str | None, Option(help="A rising column of dates or numbers that labels the changes.")
    ] = None,
    nan_policy: Annotated[
        Literal["include", "omit"], Option(help="Count a blank as a value, or drop its row.")
    ] = "include",
    alpha: Annotated[float, Option(help="The chance of reporting any false change.")] = 0.05,
) -> None:
    """Where does the distribution of a table's rows change?"""


@_command("causes", _order, _file)
def strength(
    file: o.File,
    x: Annotated[list[str], o.columns("The cause.")],
    y: Annotated[list[str], o.columns("The effect.")],
    measure: Annotated[str, Option(help="umi (uniform mutual information) or capacity.")] = "umi",
    free: Annotated[bool, Option("--free", help="Lift capacity's limit on x's variance.")] = False,
    resamples: o.Resamples = 999,
) -> None:
    """How strongly does x drive y?"""


@_command("causes", _file)
def direction(
    file: o.File,
    x: Annotated[str, Option(help="One numeric column.")],
    y: Annotated[str, Option(help="Another.")],
    method: Annotated[
        str, Option(help="auto, lsnm, anm, reci, igci, umi, capacity or entropy.")
    ] = "auto",
) -> None:
    """Which of two variables is the cause?"""


@_command("simulations")
def power(
    scenario: Annotated[
        list[str] | None, Argument(help="Built-in scenarios; none lists them.")
    ] = None,
    test: Annotated[list[str] | None, o.statistics()] = None,
    alternative: o.Alternative = None,
    n: Annotated[list[str] | None, Option(help="Numbers of rows, such as 50,100.")] = None,
    dimension: Annotated[list[str] | None, Option(help="Numbers of columns.")] = None,
    effect: Annotated[list[str] | None, Option(help="Sizes of the effect.")] = None,
    null: Annotated[bool, Option("--null", help="Measure the level instead.")] = False,
    runs: Annotated[int, Option(help="Data sets for each setting.")] = 200,
    resamples: o.Resamples = 999,
    alpha: o.Alpha = 0.05,
) -> None:
    """How often do tests find a simulated effect?"""


@_command("simulations")
def benchmark(
    path: Annotated[str, Argument(help="A suite's folder or zip file, or 'simulated'.")],
    method: Annotated[
        list[str] | None,
        Option(help="Our methods, or your own as module:function or file.py:function."),
    ] = None,
    pairs: Annotated[int, Option(help="Pairs from each simulated family.")] = 25,
) -> None:
    """Score cause-effect methods on pairs whose direction is known."""


@_command("demo", seed=0)
def demo() -> None:
    """Show each main job on real or simulated data."""
