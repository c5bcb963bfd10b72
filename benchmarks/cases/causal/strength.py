"""Errors of uniform MI and capacity, beside the binned baselines."""

from functools import cache, partial

import numpy as np
from scipy import stats
from scipy.special import digamma

import nntests as nt

from ..common import Benchmark
from ..repeats import means

OUTPUTS = np.linspace(-8, 9, 1701)


def transitions(centres, sd):
    densities = stats.norm.pdf(OUTPUTS, np.asarray(centres)[:, None], sd)
    return densities / densities.sum(axis=1, keepdims=True)


def uniform_truth(centres, sd):
    rows = transitions(centres, sd)
    return stats.entropy(rows.mean(axis=0)) - stats.entropy(rows, axis=1).mean()


def gaussian(variance, n, rng):
    x = rng.beta(1.5, 1.5, n)
    return x, x + rng.normal(0, np.sqrt(variance), n)


def hinge(n, rng):
    x = rng.random(n) * np.where(rng.random(n) < 0.7, 0.6, 1)
    return x, 4 * np.maximum(x - 0.6, 0) + rng.normal(0, 0.3, n)


def discrete(n, rng):
    x = 1 * (rng.random(n) < 0.1)
    return x, 2 * x + rng.normal(size=n)


def independent(n, rng):
    return rng.normal(size=(2, n))


def capacity_truth(centres, sd):
    return nt.blahut_arimoto(transitions(centres, sd))[0]


# The neighbour estimate, and the binned one.
MEASURES = {
    "uniform MI": (
        nt.uniform_mutual_information,
        partial(nt.binned_mutual_information, uniform=True),
    ),
    "capacity": (nt.capacity, nt.binned_capacity),
    "free capacity": (
        partial(nt.capacity, max_variance=None),
        partial(nt.binned_capacity, max_variance=None),
    ),
}


@cache
def channels():
    """By name, a draw of x and y, the measure's two estimators, and its true value."""
    grid = np.linspace(0.0025, 0.9975, 200)
    cases = []
    for variance in (0.09, 0.36, 1):
        truth = uniform_truth(grid, np.sqrt(variance))
        cases.append((f"Gaussian {variance}", partial(gaussian, variance), "uniform MI", truth))
    for variance in (0.36, 1, 2.25):
        truth = np.log1p(1 / (16 * variance)) / 2
        cases.append((f"Gaussian {variance}", partial(gaussian, variance), "capacity", truth))
    cases += [
        ("hinge", hinge, "uniform MI", uniform_truth(4 * np.maximum(grid - 0.6, 0), 0.3)),
        ("hinge", hinge, "free capacity", capacity_truth(np.linspace(0, 1.6, 17), 0.3)),
        ("discrete", discrete, "uniform MI", uniform_truth([0, 2], 1)),
        ("discrete", discrete, "capacity", capacity_truth([0, 2], 1)),
        *(("independent", independent, measure, 0.0) for measure in MEASURES),
    ]
    return {
        f"{name}, {measure}": (draw, MEASURES[measure], truth)
        for name, draw, measure, truth in cases
    }


def _errors(case, rng):
    (draw, estimators, truth), row = case, {}
    for n in (250, 2000):
        data = draw(n, rng)
        row[f"ours_{n}"], row[f"binned_{n}"] = (float(f(*data)) - truth for f in estimators)
    return {"truth": truth, **row}


def errors(settings):
    return means(settings, channels(), _errors)


def sent(channel, x, rng):
    """The outputs of a discrete channel, which has a row of probabilities for each input."""
    return (rng.random((len(x), 1)) > np.cumsum(channel, axis=1)[x, :-1]).sum(axis=1)


def axiom_values(measure, rng, n):
    def of(channel, shares=None):
        x = rng.choice(len(channel), n, p=shares)
        return measure(x, sent(channel, x, rng)).value

    x, noise = rng.beta(1.5, 1.5, (2, n)), rng.normal(0, 0.3, (3, n))
    y, clean, blurred = x + noise[:2], np.eye(2), np.array([[0.9, 0.1], [0.1, 0.9]])
    parts = [measure(x[i], y[i]).value for i in range(2)]
    # The first link uses two of eight symbols, and the second tells only the first from the rest.
    last = clean[[0] + [1] * 7]
    return {
        "0: independent": measure(x[0], y[1]).value,
        "1(a): x to y": parts[0],
        "1(a): x to y plus noise": measure(x[0], y[0] + noise[2]).value,
        "1(b): a chain that uses two of eight symbols": of(np.eye(8)[:2] @ last),
        "1(b): its last link, which tells one symbol from the rest": of(last),
        "2: the sum of two channels": sum(parts),
        "2: both at once": measure(x.T, y.T).value,
        "3(a): a bit that is flipped one time in ten": of(blurred),
        "3(a): the same, with seven inputs for one value": of(blurred[[0] + [1] * 7]),
        "3(b): a bit that is never flipped": of(clean),
        "4: four outputs, one input each": of(np.eye(4), [0.55, 0.25, 0.15, 0.05]),
        "4: four outputs, five inputs for one": of(np.eye(4)[[0, 1, 2, 3, 3, 3, 3, 3]]),
    }


def axioms(settings):
    def trial(measure, rng):
        values = axiom_values(measure, rng, 150 if settings.quick else 2000)
        return [{"channel": channel, "value": value} for channel, value in values.items()]

    measures = {"uniform MI": nt.uniform_mutual_information, "capacity": nt.capacity}
    table = means(settings, measures, trial, by=["channel"])
    return table.pivot_table("value", "channel", "case", sort=False).reset_index()


def equation_18(x, y, k=5):
    """As Gao et al. print it."""
    sizes, gaps = np.bincount(x), np.abs(y[:, None] - y)
    np.fill_diagonal(gaps, np.inf)
    weights = (len(x) / (len(sizes) * sizes))[x]
    radii = np.partition(np.where(x[:, None] == x, gaps, np.inf), k - 1)[:, [k - 1]]
    return np.mean(
        weights * (digamma(k) + np.log(len(x) / (sizes[x] * ((gaps < radii) @ weights))))
    )


def _with_categories(case, rng):
    sizes, shift = case
    x = np.repeat([0, 1], sizes)
    y = shift * x + rng.normal(size=len(x))
    return {
        "truth": uniform_truth([0, shift], 1) if shift < 20 else np.log(2),
        "as_printed": equation_18(x, y),
        "ours": nt.uniform_mutual_information(x, y).value,
    }


def categories(settings):
    cases = {
        f"{first} and {second} rows, a shift of {shift}": ((first, second), shift)
        for first, second in ((250, 250), (450, 50))
        for shift in (0, 2, 20)
    }
    return means(settings, cases, _with_categories)


def dremi(settings):
    def trial(pair_of, rng):
        row = {}
        for n in (100,) if settings.quick else (100, 1000, 10_000):
            pair = pair_of(*rng.normal(size=(2, n)))
            row |= {f"cut_{n}": nt.dremi(*pair), f"whole_{n}": nt.dremi(*pair, trim=0)}
        return row

    cases = {
        "independent log-normal": lambda x, noise: np.exp([x, noise]),
        "independent normal": lambda x, noise: (x, noise),
        "normal, y = x + noise": lambda x, noise: (x, x + noise),
    }
    return means(settings, cases, trial)


def _interval(case, rng):
    (draw, (measure, _), truth), n = case
    low, high = measure(*draw(n, rng), confidence_level=0.95).confidence_interval
    return {"covers": low < truth < high, "width": high - low}


def intervals(settings):
    sizes = {
        "Gaussian 0.09, uniform MI": [1000],
        "hinge, uniform MI": [1000],
        "discrete, uniform MI": [1000],
        "Gaussian 0.36, capacity": [1000],
        "discrete, capacity": [1000],
        "hinge, free capacity": [200, 2000],
    }
    cases = {f"{name}, {n:,} rows": (channels()[name], n) for name in sizes for n in sizes[name]}
    return means(settings, cases, _interval)


BENCHMARKS = {
    "strength-errors": Benchmark("Errors of causal strength, beside binning.", errors, 30),
    "strength-axioms": Benchmark("The five axioms of causal strength.", axioms, 20),
    "strength-categories": Benchmark("Uniform MI with a discrete cause.", categories, 50),
    "strength-dremi": Benchmark("DREMI with and without a link.", dremi, 20),
    "strength-intervals": Benchmark("Coverage of the intervals of strength.", intervals, 50),
}
