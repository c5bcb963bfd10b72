"""The arrangements that a design allows."""

import numpy as np
import pytest

import nntests as nt
from nntests.inputs.variables import pooled
from nntests.resampling.schemes import Blocks, Dealt, Pieces, Shuffle

SCHEMES = {
    "strata": (Shuffle(np.array([1, 0, 1, 0, 0])), 12),
    "blocks": (Blocks(np.array([0, 1, 2, 0, 1, 2]), Shuffle(np.zeros(3))), 6),
}


@pytest.mark.parametrize(("scheme", "count"), SCHEMES.values(), ids=SCHEMES)
def test_the_arrangements_are_a_group_and_are_those_that_are_drawn(rng, scheme, count):
    listed = np.array(list(scheme.arrangements()))
    drawn = np.empty((200, scheme.size), dtype=np.int32)
    scheme.draw(drawn, rng.integers(2**64, size=len(drawn), dtype=np.uint64))
    assert len(listed) == scheme.count(100) == count
    assert listed[0].tolist() == list(range(scheme.size))
    products = {tuple(first[second]) for first in listed for second in listed}
    assert set(map(tuple, listed)) == products == set(map(tuple, drawn))


@pytest.mark.parametrize("pieces", [2, 3])
def test_pieces_keep_neighbours_together_except_at_the_cuts(rng, pieces):
    scheme, drawn = Pieces(11, pieces), np.empty((3000, 11), dtype=np.int32)
    scheme.draw(drawn, rng.integers(2**64, size=len(drawn), dtype=np.uint64))
    listed = np.array(list(scheme.arrangements()))
    assert len(listed) == scheme.count(1000)
    assert listed[0].tolist() == list(range(11))
    assert set(map(tuple, listed)) == set(map(tuple, drawn))
    assert (np.sort(listed) == np.arange(11)).all()
    assert np.sum(np.abs(np.diff(listed)) != 1, axis=1).max() == pieces


def test_dealt_blocks_give_each_sample_its_share_of_every_sample():
    scheme, drawn = Dealt([np.arange(43), np.arange(43, 129)], 4), np.empty((20, 129), np.int32)
    scheme.draw(drawn, np.arange(20, dtype=np.uint64))
    assert (np.sort(drawn) == np.arange(129)).all()
    assert np.sum(drawn[:, :43] < 43, axis=1) == pytest.approx(43 / 3, abs=3)
    assert np.mean(np.diff(drawn) == 1) > 0.7
    assert len(np.unique(drawn, axis=0)) == 20


def test_a_design_rearranges_rows_only_within_their_strata(rng):
    strata, (data, _) = rng.integers(0, 4, 40), pooled("raise", x=rng.normal(size=40))
    drawn = np.empty((5, 40), dtype=np.int32)
    nt.Within(strata).plan(data, None, "raise").scheme.draw(drawn, np.arange(5, dtype=np.uint64))
    assert (strata[drawn] == strata).all()
