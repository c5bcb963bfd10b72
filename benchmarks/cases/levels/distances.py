"""Level, power and speed of the tests under distances that are not Euclidean."""

import timeit
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import nntests as nt

from ..common import Benchmark
from .runs import OPTIONS, shares, summaries

ROWS = 100
GROUP = np.arange(ROWS) >= ROWS // 2


def edit_distances(words):
    """Levenshtein's recurrence for all pairs at once. The words are rows of one length."""
    size, length = words.shape
    last = np.arange(length + 1, dtype=np.int8)[:, None, None] * np.ones((size, size), np.int8)
    for letters in words.T:
        row = last + 1
        row[1:] = np.minimum(row[1:], last[:-1] + (words.T[:, None, :] != letters[:, None]))
        for place in range(length):
            row[place + 1] = np.minimum(row[place + 1], row[place] + 1)
        last = row
    return last[-1]


# Each generator makes rows that depend on `drive`, a number for each row that is 0 for no effect.


def with_lengths(vectors, rng):
    return vectors * rng.lognormal(0, 1, (len(vectors), 1))


def embeddings(drive, rng, columns=128):
    spreads = np.arange(1, columns + 1) ** -0.5
    noise = rng.normal(size=(len(drive), columns)) * spreads
    return with_lengths(0.2 + noise + np.outer(drive, rng.normal(size=columns) * spreads), rng)


def flat_embeddings(drive, rng, columns=384):
    noise = rng.normal(size=(len(drive), columns))
    return with_lengths(noise + np.outer(drive, rng.normal(size=columns)), rng)


def concentration(drive, rng, columns=128):
    return with_lengths(0.5 + rng.normal(size=(len(drive), columns)) * np.exp(drive)[:, None], rng)


def topics(drive, rng, columns=64):
    chances = softmax(np.outer(drive, np.resize([1, -1], 12)), axis=1)
    topic = (rng.random((len(drive), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    centres = rng.normal(size=(12, columns))
    return with_lengths(centres[topic] + rng.normal(size=(len(drive), columns)), rng)


def species(drive, rng, columns=100):
    habitat = rng.normal(size=(len(drive), 2)) @ rng.normal(0, 0.7, (2, columns))
    odds = rng.normal(-1.5, 1, columns) + habitat + np.outer(drive, np.arange(columns) < 10)
    return rng.random(odds.shape) < expit(odds)


def counts(drive, rng, columns=60):
    logs = rng.normal(1, 1, columns) + rng.normal(0, 1, (len(drive), columns))
    return rng.poisson(np.exp(logs + np.outer(drive, rng.choice([-1, 0, 0, 1], columns))))


def uneven_counts(drive, rng, columns=60):
    noise = rng.normal(size=(len(drive), columns)) * np.exp(drive)[:, None]
    shares = softmax(rng.normal(0, 1, columns) + noise, axis=1)
    return rng.multinomial(500, shares)


def gradient(drive, rng, columns=60):
    place = drive + rng.normal(size=len(drive))
    return rng.poisson(0.1 + 5 * np.exp(-((place[:, None] - np.linspace(-3, 3, columns)) ** 2)))


def recombinants(drive, rng, columns=30):
    """Each site has the same distribution whatever the drive, which only unlinks the two halves."""
    founders, first = rng.integers(4, size=(3, columns)), rng.integers(3, size=len(drive))
    second = np.where(rng.random(len(drive)) < drive, rng.integers(3, size=len(drive)), first)
    sites = np.where(np.arange(columns) < columns // 2, founders[first], founders[second])
    return np.where(rng.random(sites.shape) < 0.4, rng.integers(4, size=sites.shape), sites)


def motifs(drive, rng, length=16):
    words, motif = rng.integers(4, size=(len(drive), length)), rng.integers(4, size=7)
    for word in np.flatnonzero(rng.random(len(drive)) < drive):
        start = rng.integers(length - len(motif) + 1)
        words[word, start : start + len(motif)] = motif
    return edit_distances(words)


def samples(generate, size, rng, effect):
    rows = generate(size * effect * GROUP, rng)
    return rows[~GROUP], rows[GROUP]


def longer_vectors(rng, effect):
    x, y = samples(embeddings, 0.2, rng, effect)
    return x, 3 * y


def linked(first, second, size, rng, effect, link=np.positive):
    shared, other = rng.normal(size=(2, ROWS))
    drive = shared if effect else other
    y = second(size * drive, rng) if second else drive
    return first(size * link(shared), rng), y


SAMPLES = {
    "cosine: a shift, and longer vectors in y": ("cosine", longer_vectors),
    "cosine: a shift in 384 equal columns": ("cosine", partial(samples, flat_embeddings, 0.085)),
    "cosine: concentration": ("cosine", partial(samples, concentration, 0.12)),
    "cosine: shares of topics": ("cosine", partial(samples, topics, 0.9)),
    "Jaccard: ten species": ("jaccard", partial(samples, species, 1.0)),
    "Bray-Curtis: abundances": ("braycurtis", partial(samples, counts, 0.25)),
    "Bray-Curtis: dispersion": ("braycurtis", partial(samples, uneven_counts, 0.12)),
    "Hamming: recombination": ("hamming", partial(samples, recombinants, 0.6)),
    "edit distance: a motif": ("precomputed", partial(samples, motifs, 0.35)),
}
PAIRS = {
    "cosine and cosine": ("cosine", partial(linked, embeddings, embeddings, 0.22)),
    "cosine and a number, U-shaped": (
        ("cosine", None),
        partial(linked, embeddings, None, 0.25, link=np.abs),
    ),
    "Bray-Curtis and a gradient": (("braycurtis", None), partial(linked, gradient, None, 0.3)),
    "Jaccard and Bray-Curtis": (("jaccard", "braycurtis"), partial(linked, species, counts, 0.8)),
    "edit distance and a number": (("precomputed", None), partial(linked, motifs, None, 0.45)),
}
OF_SAMPLES = {"default": "auto", "Energy": "energy", "MMD": "mmd", "KL": "kl"}
OF_PAIRS = {"default": "auto", "DistanceCovariance": "dcov", "HSIC": "hsic", "KSG": "ksg"}
TIMED = {
    "cosine, 128 columns": ("cosine", embeddings, (1000, 10_000, 100_000)),
    "Bray-Curtis, 60 columns": ("braycurtis", counts, (1000, 5000)),
}


def pvalues(case, rng, effect=1, statistics=None):
    """Of the given statistics or of all that apply, and of the default without a metric."""
    metric, draw = (SAMPLES | PAIRS)[case]
    if case in SAMPLES:
        test, statistics = nt.two_sample_test, statistics or OF_SAMPLES
    else:
        test, statistics = nt.independence_test, statistics or OF_PAIRS
    test = partial(test, *draw(rng, effect), rng=rng, **OPTIONS)
    found = {name: test(statistic=key, metric=metric).pvalue for name, key in statistics.items()}
    if "precomputed" not in metric:
        found["no metric"] = test().pvalue
    return found


def speed(settings):
    found = []
    for case in settings.chosen(TIMED):
        metric, generate, sizes = TIMED[case]
        for size in (ROWS,) if settings.quick else (ROWS, *sizes):
            x, y = np.split(generate(np.zeros(size), settings.rng(case)), 2)
            test = partial(nt.two_sample_test, x, y, metric=metric, rng=0, progress=False)
            if size == ROWS:
                test()  # Compiles the kernels.
            seconds = min(timeit.repeat(test, number=1, repeat=settings.runs))
            found.append({"case": case, "rows": size, "seconds": seconds})
    return pd.DataFrame(found)


def rejections(about, cases, **options):
    measure = partial(shares, cases=cases, trial=partial(pvalues, **options))
    return Benchmark(about, measure, 200, figures=summaries)


BENCHMARKS = {
    "distance-samples": rejections("Power on two samples with a metric.", SAMPLES),
    "distance-pairs": rejections("Power on two variables with metrics.", PAIRS),
    "distance-level": rejections(
        "The level with a metric.", SAMPLES | PAIRS, effect=0, statistics={"default": "auto"}
    ),
    "distance-speed": Benchmark("Seconds of a test with a metric.", speed, 1, timed=True),
}
