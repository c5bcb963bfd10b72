"""Repeats a trial on fresh data, and counts how often each of its tests rejects."""

from ..common import ALPHA
from ..repeats import means

# With 199 resamples, an exact test gives p <= 0.05 with a chance of just 0.05.
OPTIONS = {"n_resamples": 199, "n_jobs": 1}


def shares(settings, cases, trial):
    """A row for each case, and a column for each p-value in the dictionary `trial(name, rng)`."""

    def rejections(name, rng):
        return {test: float(pvalue <= ALPHA) for test, pvalue in trial(name, rng).items()}

    return means(settings, {name: name for name in cases}, rejections)


def summaries(table):
    """Figures such as "mean level" and "largest level", for each column of numbers."""
    numbers = table.select_dtypes("number")
    return {
        f"{word} {column}": numbers[column].agg(how)
        for word, how in (("mean", "mean"), ("smallest", "min"), ("largest", "max"))
        for column in numbers
    }
