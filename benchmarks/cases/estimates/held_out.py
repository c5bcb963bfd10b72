"""Ten tasks with a known mutual information, fixed before the estimator was designed.

Each draws n rows of x and y, and returns them with the truth in nats.
"""

import numpy as np
import pandas as pd
from scipy import integrate, stats
from scipy.special import entr, expit


def normal_pairs(rng, n, correlations):
    rho = np.array(correlations)
    x, noise = rng.normal(size=(2, n, len(rho)))
    return x, rho * x + np.sqrt(1 - rho**2) * noise, -np.log(1 - rho**2).sum() / 2


def padded(values, width, rng):
    return np.c_[values, rng.normal(size=(len(values), width - np.c_[values].shape[1]))]


def additive(signal, spread):
    """I(s; s + normal noise), for the law of s that these draws stand for."""
    grid = np.linspace(signal.min() - 6 * spread, signal.max() + 6 * spread, 2000)
    density = stats.norm.pdf(grid[:, None], signal, spread).mean(axis=1)
    return integrate.trapezoid(entr(density), grid) - stats.norm(0, spread).entropy()


def rotated_pairs(rng, n):
    x, y, truth = normal_pairs(rng, n, [0.9, 0.7, 0.5, 0.3])
    first, second = stats.ortho_group.rvs(12, size=2, random_state=rng)
    return padded(x, 12, rng) @ first, padded(y, 12, rng) @ second, truth


def log_normal_pairs(rng, n):
    x, y, truth = normal_pairs(rng, n, [0.95, 0.6])
    return np.exp(2 * padded(x, 8, rng)), np.exp(padded(y, 4, rng)), truth


def friedman(rng, n):
    x = rng.random((n, 10))
    mean = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + x[:, 3:5] @ [10, 5]
    return x, mean + 2 * rng.normal(size=n), additive(mean, 2)


def product(rng, n):
    x = rng.normal(size=(n, 6))
    return x, x[:, 0] * x[:, 1] + 0.5 * rng.normal(size=n), additive(x[:, 0] * x[:, 1], 0.5)


def wave_among_noise(rng, n):
    x = rng.uniform(-1, 1, (n, 20))
    mean = np.sin(6 * x[:, 7])
    return x, padded(mean + 0.3 * rng.normal(size=n), 3, rng), additive(mean, 0.3)


def changing_spread(rng, n):
    x = rng.normal(size=(n, 10))
    spreads = np.exp(x[:, :4].sum(axis=1) / 3)
    y = spreads * rng.normal(size=n)
    marginal = [
        stats.norm.pdf(part[:, None], 0, spreads[:2000]).mean(axis=1)
        for part in np.array_split(y, 20)
    ]
    return x, y, np.mean(stats.norm.logpdf(y, 0, spreads) - np.log(np.concatenate(marginal)))


def logistic_label(rng, n):
    x = rng.normal(size=(n, 15))
    chance = expit(x[:, :6].sum(axis=1))
    truth = np.log(2) - np.mean(entr(chance) + entr(1 - chance))
    return x, np.where(rng.random(n) < chance, "yes", "no"), truth


def many_levels(rng, n):
    means, level = rng.normal(size=500), rng.integers(0, 500, n)
    x = pd.DataFrame(rng.normal(size=(n, 2))).assign(level=pd.Categorical(level))
    return x, means[level] + rng.normal(size=n), additive(means, 1)


def gamma_poisson(rng, n):
    rate = rng.exponential(5, n)
    counts = np.arange(400)
    chances = stats.geom.pmf(counts + 1, 1 / 6)
    posterior = stats.gamma(counts + 1, scale=5 / 6).entropy()
    return padded(rate, 5, rng), rng.poisson(rate), 1 + np.log(5) - chances @ posterior


def dirichlet(rng, n):
    """Two parts of a composition against two others; the fifth part is small."""
    shares = rng.dirichlet([2, 2, 2, 2, 1], n)
    truth = 2 * stats.dirichlet([2, 2, 5]).entropy() - stats.dirichlet([2, 2, 2, 2, 1]).entropy()
    return shares[:, :2], shares[:, 2:4], truth


HELD_OUT = {
    "four normal pairs, rotated in 12 + 12 columns": rotated_pairs,
    "two log-normal pairs in 8 + 4 columns": log_normal_pairs,
    "Friedman's function of 10 columns": friedman,
    "a product of two columns among 6": product,
    "a wave in one column among 20": wave_among_noise,
    "a spread that depends on 4 columns among 10": changing_spread,
    "a label that depends on 6 columns among 15": logistic_label,
    "a category with 500 levels": many_levels,
    "a count whose rate is one column among 5": gamma_poisson,
    "parts of a composition": dirichlet,
}
