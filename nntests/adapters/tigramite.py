"""A conditional independence test for tigramite's PCMCI."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..conditioning.regression import akaike_criterion
from ..designs.plans import Design, Independent, Permute, Serial, on_subsets
from ..extras import needs_extra
from ..inference.estimates import mutual_information
from ..inputs.frames import dated
from ..inputs.time import Clock
from ..inputs.variables import Origin, paired
from ..statistics.lookup import StatisticLike
from .search import SearchTest

with needs_extra("tigramite", "This adapter"):
    from tigramite.independence_tests.independence_tests_base import CondIndTest


class NNTest(CondIndTest):
    """`independence_test` for tigramite, as in `PCMCI(dataframe, cond_ind_test=NNTest())`.

    A link's value is its conditional mutual information. Its p-value is `independence_test`'s with
    `extrapolate=True`, so any alpha can be reached. Columns that `data_type` marks as discrete are
    categories. A time step that a bootstrap has drawn several times counts once.

    Parameters
    ----------
    statistic : str, Statistic or callable, default "auto"
        It is used wherever it is valid, and the default where the confounders need a regression.
    permute : Within, Clusters, Serial or Independent, optional
        By default a test allows for any autocorrelation that its conditions leave in both series.
        Ids have one value for each time step of the data, with several data sets stacked in order.
    sig_samples : int, default 999
        The number of permutations.
    sig_blocklength : int, optional
        Short for `permute=Serial(sig_blocklength)`.
    learner : scikit-learn regressor, optional
        For the tests that have confounders, as in `independence_test`.
    **options
        Those of tigramite's `CondIndTest`, such as `seed`.

    Examples
    --------
    Variable 0 drives variable 1 one step later.

    >>> import numpy as np
    >>> from tigramite.data_processing import DataFrame
    >>> from tigramite.pcmci import PCMCI
    >>> from nntests.adapters.tigramite import NNTest
    >>> data = np.random.default_rng(0).normal(size=(150, 2))
    >>> data[1:, 1] += 2 * data[:-1, 0]
    >>> search = PCMCI(DataFrame(data), cond_ind_test=NNTest(sig_samples=199, seed=0))
    >>> pvalues = search.run_pcmci(tau_min=1, tau_max=1)["p_matrix"]
    >>> np.argwhere(pvalues < 0.001).tolist()  # (cause, effect, lag)
    [[0, 1, 1]]
    """

    measure = "nntests"
    two_sided = False
    residual_based = False

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        permute: Design | None = None,
        sig_samples: int = 999,
        sig_blocklength: int | None = None,
        learner: Any = None,
        **options: Any,
    ) -> None:
        if sig_blocklength is not None and permute is not None:
            raise ValueError("sig_blocklength and permute both say how rows move; pass only one.")
        own = statistic, permute, sig_samples, sig_blocklength, learner
        if options.get("significance") == "fixed_thres" and own != ("auto", None, 999, None, None):
            raise ValueError(
                'significance="fixed_thres" runs no test, so statistic, permute, sig_samples, '
                "sig_blocklength and learner would have no effect; leave them out."
            )
        self._permute = permute if sig_blocklength is None else Serial(sig_blocklength)
        self._test = SearchTest(learner, statistic=statistic, n_resamples=sig_samples)
        options = {"significance": "shuffle_test", "sig_blocklength": sig_blocklength, **options}
        super().__init__(**options, sig_samples=sig_samples)

    def get_dependence_measure(
        self, array: np.ndarray, xyz: np.ndarray, data_type: np.ndarray | None = None
    ) -> float:
        """The conditional mutual information in nats. tigramite calls this for each link."""
        return mutual_information(**self._each_step_once(array, xyz, data_type)[0], estimator="ksg")

    def get_shuffle_significance(
        self,
        array: np.ndarray,
        xyz: np.ndarray,
        value: float,
        data_type: np.ndarray | None = None,
        return_null_dist: bool = False,
    ) -> Any:
        """The p-value, and the null distribution if asked for. tigramite calls this too."""
        variables, steps = self._each_step_once(array, xyz, data_type)
        # For tigramite the rows are always steps in time.
        variables["x"] = dated("x", variables["x"], Clock(steps, dated=True))
        result = self._test(**variables, permute=self._design(steps), rng=self.random_state)
        return (result.pvalue, result.null_distribution) if return_null_dist else result.pvalue

    def get_model_selection_criterion(
        self, j: int, parents: Sequence[tuple[int, int]], tau_max: int = 0
    ) -> float:
        """Akaike's criterion for predicting variable `j`, by which `pc_alpha=None` chooses."""
        array, xyz, data_type = self.dataframe.construct_array(
            X=[(j, 0)], Y=[(j, 0)], Z=parents, tau_max=tau_max, mask_type=self.mask_type
        )
        _, y, given = self._each_step_once(array, xyz, data_type)[0].values()
        return akaike_criterion(
            *paired("raise", y=y, given=np.zeros(len(y)) if given is None else given)
        )

    def _each_step_once(
        self, array: np.ndarray, xyz: np.ndarray, data_type: np.ndarray | None
    ) -> tuple[dict[str, Any], np.ndarray]:
        """The variables and their time steps. Copies of a row would be its nearest neighbours."""
        steps, rows = np.unique(self._steps(array.shape[1]), return_index=True)
        return _variables(array[:, rows], xyz, data_type), steps

    def _steps(self, rows: int) -> np.ndarray:
        """The time steps that lags and masks have left in the current test."""
        used = getattr(self.dataframe, "use_indices_dataset_dict", None)
        if not used or sum(map(len, used.values())) != rows:
            return np.arange(rows)
        lengths = self.dataframe.T
        starts = dict(zip(lengths, np.cumsum([0, *lengths.values()]), strict=False))
        return np.concatenate([starts[key] + np.asarray(used[key], dtype=int) for key in used])

    def _design(self, steps: np.ndarray) -> Permute:
        """For those time steps."""
        if isinstance(self._permute, Independent | Serial | None) or self.dataframe is None:
            return self._permute
        total = sum(self.dataframe.T.values())
        origin = Origin(pd.RangeIndex(total), False, np.ones(total, dtype=bool))
        return on_subsets(self._permute, (origin,), "raise")(steps)


def _variables(array: np.ndarray, xyz: np.ndarray, data_type: np.ndarray | None) -> dict[str, Any]:
    discrete = [] if data_type is None else np.flatnonzero(np.all(data_type, axis=1)).tolist()
    table = pd.DataFrame(array.T).astype(dict.fromkeys(discrete, "category"))
    x, y, given = (table.loc[:, xyz == role] for role in range(3))
    return {"x": x, "y": y, "given": given if given.shape[1] else None}
