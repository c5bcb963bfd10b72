"""Extends a two-sample statistic to any number of samples."""

import inspect
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..inputs.problems import Samples
from .contract import Prepared, Statistic, numbered, side_by_side
from .custom import FunctionStatistic
from .default import Auto
from .tails import SIGNS, Alternative


def for_samples(
    statistic: Statistic, names: Sequence[Hashable], alternative: Alternative
) -> Statistic:
    if len(names) == 2:
        return statistic
    if isinstance(statistic, FunctionStatistic):
        parameters = inspect.signature(statistic.function).parameters.values()
        if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
            return statistic
    if SIGNS[alternative]:
        raise ValueError(
            f"alternative={alternative!r} compares two samples, not {len(names)}; leave it out, "
            "or pass as statistic a function of *samples that has a sign."
        )
    return statistic if isinstance(statistic, Auto) else _EachAgainstTheRest(statistic, names)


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
