"""Measures how often tests find a simulated effect."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import typer

import nntests as nt

from ...statistics.registry import NAMES
from ..options import RESAMPLES, Alpha, Alternative, Command, Resamples, comma_separated
from ..report import NO_EFFECT, SEED, Report, sentences, table_lines

_STATISTICS = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in NAMES.items())


@dataclass(frozen=True, kw_only=True)
class PowerCommand(Command):
    """How often do tests find a simulated effect?"""

    scenario: Annotated[
        list[str] | None, typer.Argument(help="Built-in scenarios; none lists them.")
    ] = None
    test: Annotated[
        list[str] | None, typer.Option(help=f"Statistics, separated by commas. For {_STATISTICS}.")
    ] = None
    alternative: Alternative = None
    n: Annotated[list[str] | None, typer.Option(help="Numbers of rows, such as 50,100.")] = None
    dimension: Annotated[list[str] | None, typer.Option(help="Numbers of columns.")] = None
    effect: Annotated[list[str] | None, typer.Option(help="Sizes of the effect.")] = None
    null: Annotated[bool, typer.Option("--null", help="Measure the level instead.")] = False
    runs: Annotated[int, typer.Option(help="Data sets for each setting.")] = 200
    resamples: Resamples = RESAMPLES
    alpha: Alpha = 0.05

    def run(self) -> Report:
        if not self.scenario:
            return self._catalogue()
        table = nt.power(
            comma_separated("--test", self.test, str) or "auto",
            self.scenario,
            n=comma_separated("--n", self.n, int) or None,
            dimension=comma_separated("--dimension", self.dimension, int) or None,
            effect=comma_separated("--effect", self.effect, float) or None,
            null=self.null,
            alternative=self.alternative,
            runs=self.runs,
            alpha=self.alpha,
            n_resamples=self.resamples,
            rng=self.seed,
        )
        lines = [*sentences(table), SEED(seed=self.seed), *table_lines(table)]
        return Report(lines, {"power": table.to_dict()["rows"]}, table)

    def _catalogue(self) -> Report:
        import pandas as pd

        if self.plot:
            raise ValueError("Name a scenario to plot; without --plot, this command lists them.")
        settings = ["name", "kind", "n", "dimension", "effect"]
        known = pd.DataFrame([vars(scenario) for scenario in nt.scenarios().values()])[settings]
        report = Report(
            ["Name one or more scenarios:", *table_lines(known)], {"scenarios": known}, None
        )
        if self != PowerCommand(scenario=self.scenario, as_json=self.as_json):
            report.cautions.append(
                NO_EFFECT(flag="Any flag but --json", reason="no scenario is named")
            )
        return report
