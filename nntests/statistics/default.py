"""The default statistics: every scale from k = 1 to n/2."""

from dataclasses import dataclass

from ..inputs.problems import Pair, Samples
from .contract import Prepared
from .kl import KL
from .mi import MI
from .scales import ladder


@dataclass(frozen=True)
class AutoTwoSample:
    def prepare(self, data: Samples) -> Prepared:
        return KL(ladder(min(data.sizes))).prepare(data)


@dataclass(frozen=True)
class AutoIndependence:
    def prepare(self, data: Pair) -> Prepared:
        return MI(ladder(len(data))).prepare(data)
