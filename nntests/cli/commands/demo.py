"""A guided tour of the main jobs, on data sets that come with statsmodels and on simulated days."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, NamedTuple

import typer

import nntests as nt

from ...results.notes import listed
from ..options import OUTPUT, CommandWithNull
from ..report import Report, json_fields, say, sentences

_LEVEL, _WIDTH = 0.05, 94


class _Scene(NamedTuple):
    """A question, the data that it is asked of, and each call with its answer in words."""

    question: str
    data: str
    answers: dict[str, str]
    tests: tuple[nt.TestResult, ...] = ()


@dataclass(frozen=True, kw_only=True)
class DemoCommand(CommandWithNull):
    """Show each main job on real or simulated data."""

    chosen_seed: Annotated[
        int, typer.Option("--seed", help="Another seed.", min=0, rich_help_panel=OUTPUT)
    ] = 0

    def run(self) -> Report:
        print(
            "A first run compiles the inner loops, so some answers take seconds.", file=sys.stderr
        )
        scenes = []
        for scene in chain(_samples(self.seed), _dependence(self.seed), _series(self.seed)):
            scenes.append(scene)
            if not self.as_json:  # At once, so that there is something to read while waiting.
                say(["", scene.question, _indented(scene.data)])
                for call, answer in scene.answers.items():
                    say([f"  >>> nt.{call}", _indented(answer)])
        tests = [test for scene in scenes for test in scene.tests]
        fields = {
            "results": [json_fields(test, self.null) for test in tests],
            "answers": {call: text for scene in scenes for call, text in scene.answers.items()},
        }
        return Report([], fields, tests[0])


def _indented(text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent="  ", subsequent_indent="  ")


def _verdict(result: nt.TestResult, finding: str) -> str:
    verdict = finding if result.pvalue <= _LEVEL else f"there is no evidence that {finding}"
    return f"p = {result.pvalue:.2g}: {verdict}."


def _samples(seed: int) -> Iterator[_Scene]:
    from statsmodels.datasets import anes96

    voters = anes96.load_pandas().data
    profiles = voters[["age", "educ", "income"]]
    clinton, dole = (profiles[voters["vote"] == vote] for vote in (0, 1))
    result = nt.two_sample_test(clinton, dole, rng=seed)
    yield _Scene(
        "Do these samples differ?",
        f"Age, education and income of {len(clinton)} Clinton voters and {len(dole)} Dole voters "
        "(American National Election Studies, 1996).",
        {f"two_sample_test(clinton, dole, rng={seed})": _verdict(result, "the voters differ")},
        (result,),
    )

    shuffled = profiles.sample(frac=1, random_state=0)
    old, new = shuffled[::2], shuffled[1::2]
    halves, damaged = nt.two_sample_test(old, new, rng=seed), new.copy()
    damaged.loc[new.index[:100], "age"] = float("nan")
    damaged.loc[new.index[-20:], "income"] = 999
    columns = nt.explain_difference(old, damaged, rng=seed).columns.query("reject")
    changes = listed(f"{name} ({change})" for name, change in columns["change"].items())
    yield _Scene(
        "Has a table drifted, and where?",
        "The same voters, split at random into an old and a new half. In a damaged copy of the new "
        "half, 100 ages are blank and 20 incomes are 999.",
        {
            f"two_sample_test(old, new, rng={seed})": _verdict(halves, "the halves differ"),
            f"explain_difference(old, damaged, rng={seed})": f"Changed: {changes or 'nothing'}.",
        },
        (halves,),
    )


def _dependence(seed: int) -> Iterator[_Scene]:
    import numpy as np

    rng = np.random.default_rng(0)
    heat = rng.uniform(10, 35, 500)
    ice_cream, sunburn = np.maximum(heat - 20, 0) + rng.normal(0, 2, (2, 500))
    plain = nt.independence_test(ice_cream, sunburn, rng=seed)
    adjusted = nt.independence_test(ice_cream, sunburn, given=heat)
    yield _Scene(
        "Are two variables dependent, and is a confounder the reason?",
        f"{len(heat)} simulated days, on which heat above 20 degrees drives both the sales of ice "
        "cream and the cases of sunburn.",
        {
            f"independence_test(ice_cream, sunburn, rng={seed})": _verdict(
                plain, "they are linked"
            ),
            "independence_test(ice_cream, sunburn, given=heat)": _verdict(
                adjusted, "they are linked among equally hot days"
            ),
        },
        (plain, adjusted),
    )

    size, strength = (
        nt.association(ice_cream, sunburn),
        nt.uniform_mutual_information(heat, ice_cream),
    )
    answer = nt.causal_direction(heat, ice_cream, rng=seed)
    causes = {"x->y": "Heat looks like the cause", "y->x": "Ice cream looks like the cause"}
    confidence = f"{answer.confidence:.2f}" if answer.confidence < 0.99 else "above 0.99"
    yield _Scene(
        "How strong is a link, and which way does it run?",
        "The same days.",
        {
            "association(ice_cream, sunburn)": (
                f"Their association is {size.value:.2f}, on the scale of a correlation."
            ),
            "uniform_mutual_information(heat, ice_cream)": (
                f"Heat drives ice cream with a strength of {strength.value:.2f} nats, where 0 "
                "means no effect."
            ),
            f"causal_direction(heat, ice_cream, rng={seed})": (
                f"{causes.get(answer.direction, 'Undecided')} (confidence {confidence}). On real "
                "data, take this as a hint."
            ),
        },
    )


def _series(seed: int) -> Iterator[_Scene]:
    import numpy as np
    from statsmodels.datasets import macrodata, nile

    economy = macrodata.load_pandas().data
    growth = np.log(economy[["realcons", "realinv"]]).diff().dropna()
    lags = nt.lag_scan(
        growth["realcons"].rename("consumption"), growth["realinv"].rename("investment"), max_lag=2
    )
    yield _Scene(
        "Does one series lead another?",
        "The quarterly growth of consumption and of investment in the United States, from 1959 to "
        "2009. Lags count quarters.",
        {"lag_scan(consumption, investment, max_lag=2)": str(sentences(lags)[0])},
    )

    flow = nile.load_pandas().data.astype(int).set_index("year")
    changes = nt.change_points(flow, rng=seed)
    yield _Scene(
        "Where does a series change?",
        "The yearly flow of the Nile at Aswan, from 1871 to 1970.",
        {f"change_points(flow, rng={seed})": str(sentences(changes)[0])},
    )
