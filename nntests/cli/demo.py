"""A guided tour, on data sets that come with statsmodels."""

import textwrap

from scipy import stats
from statsmodels.datasets import anes96, engel

from ..inference.estimates import mutual_information
from ..inference.goodness_of_fit import goodness_of_fit_test
from ..inference.permutation_tests import independence_test, two_sample_test
from ..resampling.result import TestResult

_LEVEL = 0.05


def run_demo() -> None:
    print("The first run compiles its kernels, which takes some seconds. Later runs reuse them.")
    voters = anes96.load_pandas().data
    profile = ["age", "educ", "income"]
    clinton, dole = (voters.loc[voters["vote"] == vote, profile] for vote in (0, 1))
    _explain(
        "Do these samples differ?",
        f"Age, education and income of {len(clinton)} Clinton voters and {len(dole)} Dole voters "
        "(American National Election Studies, 1996).",
        "nt.two_sample_test(clinton, dole, rng=0)",
        two_sample_test(clinton, dole, rng=0),
        "The two groups of voters differ.",
    )
    halves = voters[profile].sample(frac=1, random_state=0)
    _explain(
        "And when there is nothing to find?",
        "The same voters, split into halves at random.",
        "nt.two_sample_test(first_half, second_half, rng=0)",
        two_sample_test(halves[::2], halves[1::2], rng=0),
        "The halves differ by chance, as one random split in twenty does.",
    )

    households = engel.load_pandas().data
    income, food = households["income"], households["foodexp"]
    _explain(
        "Are these variables dependent?",
        f"Income and the share of it spent on food in {len(households)} Belgian households "
        "(Engel, 1857).",
        "nt.independence_test(income, food / income, rng=0)",
        independence_test(income, food / income, rng=0),
        "The share spent on food depends on income. Their mutual information is "
        f"{mutual_information(income, food / income):.2f} nats, where 0 means independence.",
    )
    _explain(
        "Does this sample follow that distribution?",
        "The same incomes, against a normal distribution with their mean and spread.",
        "nt.goodness_of_fit_test(income, stats.norm(income.mean(), income.std()), rng=0)",
        goodness_of_fit_test(income, stats.norm(income.mean(), income.std()), rng=0),
        "The incomes are not normal.",
    )


def _explain(question: str, data: str, call: str, result: TestResult, finding: str) -> None:
    arrangements = len(result.null_distribution)
    as_extreme = round(result.pvalue * (arrangements + 1)) - 1
    if result.pvalue <= _LEVEL:
        verdict = f"{finding} The evidence is strongest at '{result.strongest}'."
    else:
        verdict = "That is no evidence against chance."
    chance = (
        f"p = {result.pvalue:.3g}: {as_extreme} of {arrangements} random rearrangements of the "
        "data were as extreme."
    )
    print(f"\n{question}")
    for paragraph in (data, f">>> {call}", f"{chance} {verdict}"):
        print(textwrap.fill(paragraph, 90, initial_indent="  ", subsequent_indent="  "))
