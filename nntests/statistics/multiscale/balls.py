"""Sums of permuted responses over each row's nearest rows."""

from typing import NamedTuple

import numpy as np

from ...kernels.multiscale.neighbourhood_sums import BLOCK, add_ball_squares, add_closeness
from ...kernels.simd import WIDTH
from ...numerics.float32 import aligned


class Squares(NamedTuple):
    """Balls' squared sums, merged over the rows: (group, response, k, lane) each.

    `maxima` begin at the k of the spots, and `weighted` has that k alone.
    """

    sums: np.ndarray
    maxima: np.ndarray
    weighted: np.ndarray


class Balls:
    """Each row with its k nearest `neighbours`, for every k in `ks`.

    Spots are looked for from `ks[spot]` on. Responses are (group, response, row, lane), as
    `Responses.gathered` gives them.
    """

    def __init__(
        self, neighbours: np.ndarray, ks: np.ndarray, spot: int = 0, weights: np.ndarray | float = 1
    ) -> None:
        self.ks, self._spot, (self.size, count) = ks, spot, neighbours.shape
        rows = self.size + -self.size % BLOCK
        self._members = np.zeros((rows // BLOCK, count + 1, BLOCK), dtype=np.uint32)
        for place in range(BLOCK):
            own = np.arange(place, self.size, BLOCK)
            members = self._members[: len(own), :, place]
            members[:, 0], members[:, 1:] = own, neighbours[place::BLOCK]
        self._members *= WIDTH
        self._weights = np.zeros(rows, dtype=np.float32)
        self._weights[: self.size] = weights

    def squares(self, responses: np.ndarray) -> tuple[Squares, np.ndarray]:
        """These, and the responses of cells of `BLOCK` consecutive rows."""
        count = len(self.ks)
        out = aligned(*responses.shape[:2], 2 * count - self._spot + 1, WIDTH)
        out.fill(0)
        cells = aligned(*responses.shape[:2], len(self._members), WIDTH)
        add_ball_squares(out, cells, self._members, self.ks, self._spot, self._weights, responses)
        return Squares(out[:, :, :count], out[:, :, count:-1], out[:, :, -1:]), cells

    def closeness(self, responses: np.ndarray, k: int, c: float) -> np.ndarray:
        """For each permutation, the sum of c / (c + d²) over each row's k neighbours.

        d is the distance between the two rows' responses.
        """
        sums = np.zeros(len(responses) * WIDTH)
        add_closeness(sums, self._members, k, responses, np.float32(c))
        # Each spare place in the last block has itself as its neighbours.
        return c * sums - k * (-self.size % BLOCK)
