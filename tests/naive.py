"""The formulas written plainly, as references for the fast code."""

import numpy as np
from scipy.spatial.distance import cdist, pdist
from scipy.special import digamma, gamma


def kth_other(x, k, metric="euclidean"):
    return np.sort(cdist(x, x, metric), axis=1)[:, k]


def kl(x, y, k):
    to_y = np.sort(cdist(x, y), axis=1)[:, k - 1]
    return x.shape[1] * np.mean(np.log(to_y / kth_other(x, k))) + np.log(len(y) / (len(x) - 1))


def entropy(x, k):
    n, d = x.shape
    volume = np.pi ** (d / 2) / gamma(d / 2 + 1)
    return digamma(n) - digamma(k) + np.log(volume) + d * np.mean(np.log(kth_other(x, k)))


def density_mi(x, y, k):
    return entropy(x, k) + entropy(y, k) - entropy(np.hstack([x, y]), k)


def ksg(x, y, k, z=None):
    z = np.zeros((len(x), 1)) if z is None else z
    radii = kth_other(np.hstack([x, y, z]), k, "chebyshev")

    def term(*parts):
        space = np.hstack(parts)
        return digamma((cdist(space, space, "chebyshev") < radii[:, None]).sum(axis=1))

    return digamma(k) + np.mean(term(z) - term(x, z) - term(y, z))


def gram(x, kernel, bandwidth):
    if bandwidth == "median":
        bandwidth = np.median(pdist(x)[pdist(x) > 0])
    ratio = cdist(x, x) / bandwidth
    return np.exp(-(ratio**2) / 2 if kernel == "gaussian" else -ratio)


def mmd(x, y, kernel="gaussian", bandwidth="median"):
    n, m = len(x), len(y)
    k = gram(np.vstack([x, y]), kernel, bandwidth)
    np.fill_diagonal(k, 0)
    return k[:n, :n].sum() / (n * n - n) + k[n:, n:].sum() / (m * m - m) - 2 * k[:n, n:].mean()


def energy(x, y):
    return 2 * cdist(x, y).mean() - cdist(x, x).mean() - cdist(y, y).mean()


def _centred_product(a, b):
    centring = np.eye(len(a)) - 1 / len(a)
    return np.mean((centring @ a @ centring) * b)


def hsic(x, y, kernel="gaussian", bandwidth="median"):
    return _centred_product(gram(x, kernel, bandwidth), gram(y, kernel, bandwidth))


def dcov(x, y):
    return _centred_product(cdist(x, x), cdist(y, y))
