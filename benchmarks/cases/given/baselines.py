"""Other conditional tests, each a function of one column x, one column y and a matrix z."""

import numpy as np
from scipy import stats

FOLDS = 3
BOOSTING = {"objective": "l2", "num_leaves": 8, "min_data_in_leaf": 10, "num_threads": 1}


def _causal_learn(method, x, y, z):
    from causallearn.utils.cit import CIT

    return CIT(np.c_[x, y, z], method)(0, 1, list(range(2, 2 + z.shape[1])))


def fisher_z(x, y, z):
    return _causal_learn("fisherz", x, y, z)


def rcit(x, y, z):
    np.random.seed(0)  # noqa: NPY002  RCIT draws its features from the global generator.
    return _causal_learn("rcit", x, y, z)


def boosted_covariance(x, y, z):
    """The generalised covariance measure (Shah and Peters, 2020), with cross-fitted LightGBM."""
    import lightgbm

    folds, residuals = np.arange(len(z)) % FOLDS, np.array([x, y])
    for target, residual in zip((x, y), residuals, strict=True):
        for fold in range(FOLDS):
            known = lightgbm.Dataset(z[folds != fold], target[folds != fold])
            model = lightgbm.train(BOOSTING | {"verbose": -1}, known, num_boost_round=60)
            residual[folds == fold] -= model.predict(z[folds == fold], num_threads=1)
    products = residuals.prod(axis=0)
    return 2 * stats.norm.sf(abs(products.mean()) / (stats.sem(products) + 1e-300))


def logistic(x, y, z):
    """Wald's test of x in a logistic regression of y. It is run only where y is binary."""
    import statsmodels.api as sm

    return sm.Logit(y > 0, sm.add_constant(np.c_[x, z])).fit(disp=0).pvalues[1]
