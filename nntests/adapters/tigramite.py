"""A conditional independence test for tigramite's PCMCI."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ..extras import needs_extra
from ..inference.estimates import mutual_information
from ..inference.permutation_tests import independence_test
from ..resampling.designs import Design
from ..resampling.serial import SerialDependenceWarning
from ..statistics.lookup import StatisticLike

with needs_extra("tigramite", "This adapter"):
    from tigramite.independence_tests.independence_tests_base import CondIndTest


class NNTest(CondIndTest):
    """For `PCMCI(dataframe, cond_ind_test=NNTest())`.

    A link's value is its conditional mutual information, and its p-value is `independence_test`'s,
    with `sig_samples` permutations. Columns that `data_type` marks as discrete are categories.
    Other keywords, such as `seed`, are those of `CondIndTest`.
    """

    measure = "nntests"
    two_sided = False
    residual_based = False

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        permute: Design | None = None,
        sig_samples: int = 999,
        **options: Any,
    ) -> None:
        self._statistic, self._permute = statistic, permute
        super().__init__(**{"significance": "shuffle_test", **options}, sig_samples=sig_samples)

    def get_dependence_measure(
        self, array: np.ndarray, xyz: np.ndarray, data_type: np.ndarray | None = None
    ) -> float:
        return mutual_information(**_variables(array, xyz, data_type))

    def get_shuffle_significance(
        self,
        array: np.ndarray,
        xyz: np.ndarray,
        value: float,
        data_type: np.ndarray | None = None,
        return_null_dist: bool = False,
    ) -> Any:
        # PCMCI deals with autocorrelation itself, by conditioning on both variables' pasts.
        with warnings.catch_warnings(action="ignore", category=SerialDependenceWarning):
            result = independence_test(
                **_variables(array, xyz, data_type),
                statistic=self._statistic,
                permute=self._permute,
                n_resamples=self.sig_samples,
                rng=self.random_state,
            )
        return (result.pvalue, result.null_distribution) if return_null_dist else result.pvalue


def _variables(array: np.ndarray, xyz: np.ndarray, data_type: np.ndarray | None) -> dict[str, Any]:
    discrete = [] if data_type is None else np.flatnonzero(np.all(data_type, axis=1)).tolist()
    table = pd.DataFrame(array.T).astype(dict.fromkeys(discrete, "category"))
    x, y, given = (table.loc[:, xyz == role] for role in range(3))
    return {"x": x, "y": y, "given": given if given.shape[1] else None}
