"""The program: it lists the commands, and gives a mistake one line."""

import dataclasses
import gc
import inspect
import sys
from collections.abc import Sequence
from typing import Annotated, Any, get_type_hints

import typer
from typer.core import TyperGroup

from .. import __version__
from .commands.benchmark import BenchmarkCommand
from .commands.changes import ChangesCommand
from .commands.demo import DemoCommand
from .commands.direction import DirectionCommand
from .commands.goodness_of_fit import GoodnessOfFitCommand
from .commands.independence import IndependenceCommand
from .commands.lags import LagsCommand
from .commands.monitor import MONITOR_COMMANDS
from .commands.power import PowerCommand
from .commands.screen import ScreenCommand
from .commands.select import SelectCommand
from .commands.strength import StrengthCommand
from .commands.two_sample import TwoSampleCommand
from .options import Command
from .report import deliver

COMMANDS: dict[str, type[Command]] = {
    "two-sample": TwoSampleCommand,
    "independence": IndependenceCommand,
    "goodness-of-fit": GoodnessOfFitCommand,
    "screen": ScreenCommand,
    "select": SelectCommand,
    "lags": LagsCommand,
    "changes": ChangesCommand,
    "strength": StrengthCommand,
    "direction": DirectionCommand,
    "power": PowerCommand,
    "benchmark": BenchmarkCommand,
    "demo": DemoCommand,
}
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


class _OneLineErrors(TyperGroup):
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


app = typer.Typer(
    cls=_OneLineErrors,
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
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None: ...


def _register(group: typer.Typer, name: str, command: type[Command]) -> None:
    """Typer reads options from a function's signature, so this makes one of the fields."""

    def run(**options: Any) -> None:
        raise typer.Exit(deliver(command(**options)))

    hints = get_type_hints(command, include_extras=True)
    parameters = inspect.signature(command).parameters
    # The help lists a command's own options before those that it inherits.
    declared = [field for base in command.__mro__ for field in inspect.get_annotations(base)]
    fields = sorted((field.name for field in dataclasses.fields(command)), key=declared.index)
    run.__annotations__ = hints
    run.__dict__["__signature__"] = inspect.Signature(
        [parameters[field].replace(annotation=hints[field]) for field in fields]
    )
    group.command(name, help=command.__doc__)(run)


for _name, _command in COMMANDS.items():
    _register(app, _name, _command)

_monitor = typer.Typer(help="Is a new batch of a table like the sound ones before it?")
for _name, _command in MONITOR_COMMANDS.items():
    _register(_monitor, _name, _command)
app.add_typer(_monitor, name="monitor")


def main() -> None:
    """The console script. Imports and a file's cells are many objects and little garbage."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        app()
    finally:
        gc.freeze()  # Or Python would go through them all once more as it exits.
