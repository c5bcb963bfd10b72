"""Tests a column against a family of distributions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

import typer

import nntests as nt

from ...results.notes import listed
from ..options import (
    RESAMPLES,
    Alpha,
    CommandWithNull,
    DropsBlanks,
    Extrapolate,
    File,
    FileOptions,
    OrderOptions,
    column_names,
)
from ..report import SEED, Report
from ..significance import fields_of_test, sentences_of_test, unused_by_formula


@dataclass(frozen=True, kw_only=True)
class GoodnessOfFitCommand(CommandWithNull, OrderOptions, FileOptions):
    """Does a column follow a family of distributions?"""

    file: File
    x: Annotated[list[str], column_names("What to test: one column, or several for normality.")]
    family: Annotated[
        str, typer.Option(help="normal, or a name in scipy.stats, such as expon, gamma or poisson.")
    ] = "normal"
    known: Annotated[
        list[str] | None, typer.Option(help="Parameters that are not to be fitted, such as loc=0.")
    ] = None
    nan_policy: DropsBlanks = "omit"
    resamples: Annotated[int, typer.Option(help="Samples to simulate.")] = RESAMPLES
    extrapolate: Extrapolate = False
    alpha: Alpha = 0.05

    def run(self) -> Report:
        from scipy import stats

        from ..loader import load_rows, open_table

        family, known = _family(self.family.lower()), _parameters(self.known or [])
        table = open_table(self.file, self, self.time)
        names = table.names(self.x)
        rows = load_rows(table, names, self.nan_policy)
        if len(names) > 1 and family is stats.norm:
            family = stats.multivariate_normal
        result = nt.goodness_of_fit_test(
            rows.dated("x", names),
            family,
            known_params=known,
            permute=self.order(),
            n_resamples=self.resamples,
            extrapolate=self.extrapolate,
            rng=self.seed,
        )
        lines = sentences_of_test(result, self.alpha)
        if len(names) > 1:
            lines.insert(1, f"Here x is {listed(names)}, taken together.")
        if result.pvalue <= self.alpha:
            lines.append(f"The evidence is strongest in the {result.strongest}.")
        lines += [*rows.notes, SEED(seed=self.seed)]
        fields = fields_of_test(result, self.alpha, self.null)
        fields |= {"dropped": rows.dropped, "notes": rows.notes}
        cautions = unused_by_formula(result, self.resamples, self.extrapolate) + self.unused_time()
        return Report(lines, fields, result, cautions)


def _family(name: str) -> Any:
    from scipy import stats

    from ...inference.distributions.kinds import is_family
    from ...inputs.checks import check_name

    families = {
        "normal": stats.norm,
        "exponential": stats.expon,
        "lognormal": stats.lognorm,
        "multivariate_normal": stats.multivariate_normal,
        **{key: value for key, value in vars(stats).items() if key.islower() and is_family(value)},
    }
    check_name("family", name, families)
    return families[name]


def _parameters(settings: list[str]) -> dict[str, float]:
    known = {}
    for setting in (part for text in settings for part in text.split(",")):
        name, _, value = setting.partition("=")
        try:
            known[name.strip()] = float(value)
        except ValueError:
            raise ValueError(
                f"--known takes NAME=NUMBER, such as loc=0, not {setting!r}."
            ) from None
    return known
