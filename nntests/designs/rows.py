"""The rows that a regression uses under a design, and how they are related."""

from typing import NamedTuple

import numpy as np

from ..inputs.groups import group_codes
from ..inputs.variables import NanPolicy, Variable
from ..results.left_out import MISSING_ID, LeftOut, incomplete, tally
from ..temporal.contrasts import stretches_of
from .plans import Clusters, Permute, Within, movable_rows


class Related(NamedTuple):
    """The rows that are `kept`, and the number of each one's stratum or cluster."""

    kept: np.ndarray
    left_out: LeftOut
    strata: np.ndarray | None = None
    clusters: np.ndarray | None = None


def related_rows(
    design: Permute, data: Variable, nan_policy: NanPolicy, labels: np.ndarray | None = None
) -> Related:
    """Dated rows come in order of time, within the samples that `labels` number."""
    if not isinstance(design, Within | Clusters):
        kept = data.own_clock().order
        if labels is not None:
            kept = np.concatenate(stretches_of(labels, data.own_clock()))
        return Related(kept, incomplete(data))
    ((name, ids),) = vars(design).items()
    codes = group_codes(name, ids, data.origins, nan_policy)
    kept, left_out = np.flatnonzero(codes >= 0), {MISSING_ID: int(np.sum(codes < 0))}
    if isinstance(design, Within):  # A row that is alone is fitted exactly by its stratum.
        kept, left_out = movable_rows(codes, None)
        if not len(kept):
            raise ValueError("No stratum has two rows; check the strata of permute=.")
    left_out = tally(incomplete(data), left_out)
    codes = np.unique(codes[kept], return_inverse=True)[1]
    if isinstance(design, Clusters):
        return Related(kept, left_out, clusters=codes)
    return Related(kept, left_out, strata=codes)
