"""Extends a two-sample statistic to any number of samples."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..inputs.errors import OptionError
from .alternatives import SIGNS, Alternative
from .contract import Prepared, Statistic, capabilities, numbered, side_by_side
from .data import Samples
from .functions import FunctionStatistic


def for_samples(
    statistic: Statistic, names: Sequence[Hashable], alternative: Alternative
) -> Statistic:
    if len(names) == 2:
        return statistic
    able = capabilities(statistic)
    if SIGNS[alternative] and not (able.k_samples and isinstance(statistic, FunctionStatistic)):
        raise OptionError(
            "{alternative}{side!r} compares two samples, not {count}; "
            "leave it out{or_a_signed_function_of_samples}.",
            side=alternative,
            count=len(names),
        )
    return statistic if able.k_samples else _EachAgainstTheRest(statistic, names)


@dataclass(frozen=True, repr=False)
class _EachAgainstTheRest:
    statistic: Statistic
    names: Sequence[Hashable]

    def __repr__(self) -> str:
        return repr(self.statistic)

    def prepare(self, data: Samples) -> Prepared:
        return side_by_side([self._one(data, sample) for sample in range(len(data.sizes))])

    def _one(self, data: Samples, sample: int) -> Prepared:
        size, order = data.sizes[sample], np.argsort(data.labels != sample, kind="stable")
        prepared = self.statistic.prepare(replace(data, sizes=(size, len(order) - size)))
        components = prepared.components or numbered(prepared.evaluate(order[None]).size)

        def evaluate(batch: np.ndarray) -> np.ndarray:
            values = prepared.evaluate(batch.take(order, axis=1))
            return values[:, : len(components)] if prepared.reports else values

        return Prepared(
            evaluate,
            [
                replace(c, name=f"{self.names[sample]} against the rest: {c.name}")
                for c in components
            ],
        )
