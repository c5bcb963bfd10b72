"""Runs a trial many times on each case."""

from itertools import product

from .common import rows_of


def repeated(settings, cases, trial):
    """A row for each run of each case, or several if the trial gives a list.

    `trial` takes a value of the dictionary `cases` and a generator, and gives its figures by name.
    """

    def rows(job):
        name, run = job
        found = trial(cases[name], settings.rng(name, run))
        return [{"case": name, **row} for row in (found if isinstance(found, list) else [found])]

    return rows_of(rows, product(settings.chosen(cases), range(settings.runs)))


def means(settings, cases, trial, by=()):
    """The mean figures of each case, and of each value of the figures named in `by`."""
    return repeated(settings, cases, trial).groupby(["case", *by], sort=False).mean().reset_index()
