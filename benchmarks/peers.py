"""The calls that speed.py times us against. Each imports its library on first use."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

RESAMPLES = 999


def dcor_energy(x, y, n_jobs=1):
    import dcor

    return dcor.homogeneity.energy_test(x, y, num_resamples=RESAMPLES, n_jobs=n_jobs)


def dcor_energy_all_cores(x, y):
    return dcor_energy(x, y, -1)


def dcor_covariance(x, y, n_jobs=1):
    import dcor

    return dcor.independence.distance_covariance_test(x, y, num_resamples=RESAMPLES, n_jobs=n_jobs)


def dcor_covariance_all_cores(x, y):
    return dcor_covariance(x, y, -1)


def hyppo_mmd(x, y, workers=1):
    from hyppo.ksample import MMD

    # With auto=True it would approximate the null instead of permuting.
    return MMD().test(x, y, reps=RESAMPLES, workers=workers, auto=False)


def hyppo_mmd_all_cores(x, y):
    return hyppo_mmd(x, y, -1)


def hyppo_hsic(x, y, workers=1):
    from hyppo.independence import Hsic

    return Hsic().test(x[:, None], y[:, None], reps=RESAMPLES, workers=workers, auto=False)


def hyppo_hsic_all_cores(x, y):
    return hyppo_hsic(x, y, -1)


def gaussian_gram(x):
    distances = pdist(x.reshape(len(x), -1))
    return np.exp(-(squareform(distances / np.median(distances)) ** 2) / 2)


def numpy_mmd(x, y):
    """One matrix product for all permutations."""
    gram = gaussian_gram(np.vstack([x, y]))
    contrast = np.r_[np.full(len(x), 1 / len(x)), np.full(len(y), -1 / len(y))]
    rows = np.vstack([contrast, np.random.default_rng(0).permuted([contrast] * RESAMPLES, axis=1)])
    values = np.einsum("bi,bi->b", rows @ gram, rows)
    return np.mean(values >= values[0])


def numpy_hsic(x, y):
    left, right, rng = gaussian_gram(x), gaussian_gram(y), np.random.default_rng(0)
    left += left.mean() - left.mean(axis=0) - left.mean(axis=1)[:, None]
    orders = [np.arange(len(x)), *(rng.permutation(len(x)) for _ in range(RESAMPLES))]
    values = np.array([np.vdot(left, right[order].take(order, axis=1)) for order in orders])
    return np.mean(values >= values[0])


def infomeasure_test(x, y):
    import infomeasure

    estimator = infomeasure.estimator(x, y, measure="mi", approach="ksg", k=4)
    return estimator.statistical_test(n_tests=RESAMPLES, method="permutation_test")


def infomeasure_estimate(x, y):
    import infomeasure

    return infomeasure.mutual_information(x, y, approach="ksg", k=4)


def sklearn_estimate(x, y):
    from sklearn.feature_selection import mutual_info_regression

    return mutual_info_regression(x[:, None], y, n_neighbors=4, n_jobs=-1)
