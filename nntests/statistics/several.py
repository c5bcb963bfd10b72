"""Extends a two-sample statistic to any number of samples."""

import inspect
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..inputs.problems import Samples
from .contract import Component, Prepared, Statistic, side_by_side
from .custom import FunctionStatistic
from .default import Auto


def for_samples(statistic: Statistic, names: Sequence[Hashable]) -> Statistic:
    if len(names) == 2 or isinstance(statistic, Auto):
        return statistic
    if isinstance(statistic, FunctionStatistic):
        parameters = inspect.signature(statistic.function).parameters.values()
        if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
            return statistic
    return _EachAgainstTheRest(statistic, names)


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
        components = prepared.components or [
            Component(f"component {place}") for place in range(prepared.evaluate(order[None]).size)
        ]
        return Prepared(
            lambda batch: prepared.evaluate(batch.take(order, axis=1)),
            [
                replace(c, name=f"{self.names[sample]} against the rest: {c.name}")
                for c in components
            ],
        )
