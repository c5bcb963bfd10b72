import secrets
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from scipy import stats

from nntests.inputs import variables
from nntests.inputs.points import locate
from nntests.statistics.data import Pair, Samples

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


def pytest_addoption(parser):
    parser.addoption("--entropy", type=int, default=0, help="the seed of calls that are given none")


@pytest.fixture(autouse=True)
def fixed_entropy(request, monkeypatch):
    """Calls without a seed differ from each other, but not from one run of a test to the next."""
    default_rng, name = np.random.default_rng, zlib.crc32(request.node.nodeid.encode())
    source = default_rng([name, request.config.getoption("entropy")])

    def seeded(seed=None):
        return default_rng(source.integers(2**62) if seed is None else seed)

    monkeypatch.setattr(np.random, "default_rng", seeded)
    monkeypatch.setattr(secrets, "randbelow", lambda limit: int(source.integers(limit)))


@pytest.fixture(autouse=True)
def closed_figures():
    """pyplot keeps every figure open, and warns once there are 20."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def rng():
    return np.random.default_rng(2008)


@pytest.fixture
def real_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets (docs/data.md) are not in ../shared/data")
    return folder


def assert_level(pvalues):
    """No more small p-values than chance gives 999 times in 1,000."""
    for level in (0.05, 0.5):
        assert np.sum(np.array(pvalues) <= level) <= stats.binom.ppf(0.999, len(pvalues), level)


def unscaled_samples(x, y):
    variable, sizes = variables.pooled("raise", x=x, y=y)
    return Samples(variable, locate(variable, False), sizes, tie_seed=7)


def unscaled_pair(x, y, given=None):
    x, y = variables.paired("raise", x=x, y=y)
    z = None if given is None else locate(variables.paired("raise", z=given)[0], False)
    return Pair(x, y, locate(x, False), locate(y, False), tie_seed=7, given=z)
