"""A guided tour, on data sets that come with statsmodels."""

import sys
import textwrap
from types import SimpleNamespace

from scipy import stats
from statsmodels.datasets import anes96, engel

from ..inference.estimates import mutual_information
from ..inference.goodness_of_fit import GoodnessOfFitResult, goodness_of_fit_test
from ..inference.permutation_tests import independence_test, two_sample_test
from ..resampling.result import TestResult
from .report import Report, fields_of

_LEVEL = 0.05


def demo(options: SimpleNamespace) -> Report:
    print("A first run compiles its kernels, which takes some seconds.", file=sys.stderr)
    seed, paragraphs, results = options.seed, [], []

    def explain(question: str, data: str, call: str, result: TestResult, finding: str) -> None:
        paragraphs.append(f"\n{question}")
        for text in (data, f">>> {call.format(seed=seed)}", _verdict(result, finding)):
            paragraphs.append(textwrap.fill(text, 94, initial_indent="  ", subsequent_indent="  "))
        results.append(result)

    voters = anes96.load_pandas().data
    profile = ["age", "educ", "income"]
    clinton, dole = (voters.loc[voters["vote"] == vote, profile] for vote in (0, 1))
    explain(
        "Do these samples differ?",
        f"Age, education and income of {len(clinton)} Clinton voters and {len(dole)} Dole voters "
        "(American National Election Studies, 1996).",
        "nt.two_sample_test(clinton, dole, rng={seed})",
        two_sample_test(clinton, dole, rng=seed),
        "The two groups of voters differ.",
    )
    halves = voters[profile].sample(frac=1, random_state=0)
    explain(
        "And when there is nothing to find?",
        "The same voters, split into halves at random.",
        "nt.two_sample_test(first_half, second_half, rng={seed})",
        two_sample_test(halves[::2], halves[1::2], rng=seed),
        "The halves differ by chance, as one random split in twenty does.",
    )

    households = engel.load_pandas().data
    income, food = households["income"], households["foodexp"]
    explain(
        "Are these variables dependent?",
        f"Income and the share of it spent on food in {len(households)} Belgian households "
        "(Engel, 1857).",
        "nt.independence_test(income, food / income, rng={seed})",
        independence_test(income, food / income, rng=seed),
        "The share spent on food depends on income. Their mutual information is "
        f"{mutual_information(income, food / income):.2f} nats, where 0 means independence.",
    )
    explain(
        "Does this sample follow that family of distributions?",
        "The same incomes, against the normal family. The test fits the mean and spread itself, "
        "and fits them again to each sample that it simulates.",
        "nt.goodness_of_fit_test(income, stats.norm, rng={seed})",
        goodness_of_fit_test(income, stats.norm, rng=seed),
        "The incomes are not normal.",
    )
    return Report(paragraphs, {"results": [fields_of(result) for result in results]}, results[0])


def _verdict(result: TestResult, finding: str) -> str:
    arrangements = len(result.null_distribution)
    as_extreme = round(result.pvalue * (arrangements + 1)) - 1
    if result.pvalue <= _LEVEL:
        verdict = f"{finding} The evidence is strongest at '{result.strongest}'."
    else:
        verdict = "That is no evidence against chance."
    simulated = isinstance(result, GoodnessOfFitResult)
    draws = "simulated samples" if simulated else "random rearrangements of the data"
    count = f"{as_extreme} of {arrangements} {draws} were as extreme"
    return f"p = {result.pvalue:.3g}: {count}. {verdict}"
