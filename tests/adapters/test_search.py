"""The test that the adapters share."""

import pytest

import nntests as nt
from nntests.adapters.search import SearchTest


@pytest.mark.parametrize(("given", "used"), [(None, "dcov"), ("discrete", "dcov"), ("any", "auto")])
def test_a_search_uses_its_statistic_where_that_is_valid_and_else_the_default(rng, given, used):
    x, y, z = rng.normal(size=(3, 60))
    z = {None: None, "discrete": z > 0, "any": z}[given]
    found = SearchTest(None, statistic="dcov")(x, y, z, rng=0)
    expected = nt.independence_test(x, y, given=z, statistic=used, rng=0)
    assert (found.method, found.pvalue) == (expected.method, expected.pvalue)


def test_a_search_does_not_hide_a_wrong_statistic_behind_the_default(rng):
    with pytest.raises(ValueError, match="measures a difference"):
        SearchTest(None, statistic="mmd")(*rng.normal(size=(3, 60)))
