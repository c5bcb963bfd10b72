"""The commands. Each imports what it needs, so that `--help` appears at once."""

import typer

app = typer.Typer(add_completion=False, no_args_is_help=True)


@app.callback()
def main() -> None:
    """Fast, exact nearest-neighbour tests and information estimates."""


@app.command()
def demo() -> None:
    """Run the tests on real data, and explain the results."""
    from .demo import run_demo

    run_demo()
