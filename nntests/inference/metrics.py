"""`metric=`: reads a test's data, and places its rows in the space of the user's distances."""

import inspect
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..designs.plans import Design
from ..inputs.checks import check_name
from ..inputs.errors import OptionError
from ..inputs.variables import NanPolicy, Variable, paired
from ..numerics import metrics
from ..numerics.coordinates import embedded
from ..numerics.metric_space import MetricSpace
from ..results.significance import TestResult
from ..statistics.alternatives import SIGNS
from ..statistics.contract import Statistic, capabilities
from .precomputed import Grouped, for_its_rows, split_matrix, square_matrix

MetricLike = str | metrics.Distance | None


@dataclass(frozen=True)
class Metric:
    """A name, a function, or None for the usual scaled columns; and any precomputed `matrix`."""

    choice: MetricLike
    nan_policy: NanPolicy
    matrix: np.ndarray | None = None

    @classmethod
    def checked(cls, choice: Any, statistic: Statistic, nan_policy: NanPolicy) -> Self:
        if choice is None:
            return cls(None, nan_policy)
        if isinstance(choice, str):
            choice = choice.lower()
            check_name("metric", choice, [*metrics.NAMES, "precomputed"])
            choice = metrics.SYNONYMS.get(choice, choice)
        else:
            _check_function(choice)
        _check_statistic(statistic)
        if nan_policy not in ("raise", "omit", "propagate"):
            raise ValueError(
                "A metric measures only complete rows, so nan_policy must be "
                f'"raise", "omit" or "propagate", not {nan_policy!r}.'
            )
        return cls(choice, nan_policy)

    def __str__(self) -> str:
        if not callable(self.choice):
            return self.choice or "scaled"
        function = getattr(self.choice, "func", self.choice)
        return getattr(function, "__name__", type(function).__name__)

    @property
    def is_precomputed(self) -> bool:
        return self.choice == "precomputed"

    def of_samples(
        self, samples: dict[Any, Any], given: Any, permute: Design | None
    ) -> tuple[Self, Grouped]:
        """Keep the precomputed matrix, and put each sample's row numbers in its place."""
        matrix, grouped = split_matrix(Grouped(samples, given, permute), self.nan_policy)
        return replace(self, matrix=matrix), grouped

    def of_two_samples(
        self, samples: dict[Any, Any], given: Any, permute: Design | None
    ) -> tuple[Self, Grouped]:
        """The same, where a matrix's labels must name two samples."""
        metric, grouped = self.of_samples(samples, given, permute)
        if len(grouped.samples) != 2:
            raise ValueError(
                f"The matrix must hold two samples, not {len(grouped.samples)}; for more, use "
                'k_sample_test(D, labels, metric="precomputed").'
            )
        if list(grouped.samples) == list(samples):
            return metric, grouped
        named = {f"sample {label!r}": rows for label, rows in grouped.samples.items()}
        return metric, grouped._replace(samples=named)

    def applied(self, variable: Variable, names: list[str], rng: np.random.Generator) -> Variable:
        """`names` are those of the arguments that the variable's rows come from.

        Distances never see the samples' labels, which keeps the test exact.
        """
        if self.choice is None:
            return variable

        def row_name(row: int) -> str:
            places = [
                f"row {label!r} of {name}"
                for name, origin in zip(names, variable.origins, strict=True)
                for label in origin.index[origin.complete].tolist()
            ]
            return places[row]

        if self.matrix is not None:
            numbers = variable.values[:, 0]
            space = metrics.in_range(MetricSpace.of_matrix(self.matrix, numbers, rng))
        elif isinstance(self.choice, str):
            _check_columns(variable, self.choice, names)
            space = metrics.named_space(variable, self.choice, row_name, rng)
        else:
            space = metrics.function_space(variable, self.choice, row_name, rng)
        return replace(embedded(space, variable.origins), clock=variable.clock)


def metrics_of_pair(choice: Any, statistic: Statistic, nan_policy: NanPolicy) -> list[Metric]:
    """For x and for y."""
    choices = choice if isinstance(choice, tuple | list) else [choice] * 2
    if len(choices) != 2:
        raise ValueError(f"metric must be one metric, or a pair for x and y, not {choice!r}.")
    return [Metric.checked(each, statistic, nan_policy) for each in choices]


def paired_under(
    pair: list[Metric], nan_policy: NanPolicy, x: Any, y: Any, given: Any, rng: np.random.Generator
) -> list[Variable]:
    """Like `paired`, for x, y and perhaps the confounders, which have no metric."""
    data, sides = {"x": x, "y": y}, dict(zip("xy", pair, strict=True))
    if given is not None:
        data["given"] = given
    for name, metric in sides.items():
        if metric.is_precomputed:
            matrix, data[name] = square_matrix(name, data[name])
            sides[name] = replace(metric, matrix=matrix)
    matrices = [name for name, metric in sides.items() if metric.is_precomputed]
    for name in data.keys() - matrices if matrices else ():
        data[name] = for_its_rows(data[matrices[0]], name, data[name])
    return [
        sides[name].applied(variable, [name], rng) if name in sides else variable
        for name, variable in zip(data, paired(nan_policy, True, **data), strict=True)
    ]


def with_metrics(result: TestResult, *used: Metric) -> TestResult:
    """The result, with any metrics named in its `method`."""
    if all(metric.choice is None for metric in used):
        return result
    names = " and ".join(dict.fromkeys(map(str, used)))
    return replace(result, method=f"{result.method}, {names} distances")


def _check_function(function: Any) -> None:
    wanted = "metric must be a name, such as 'cosine' or 'precomputed', or a function of two rows"
    if isinstance(function, tuple | list):
        raise TypeError(f"{wanted}. Only independence_test takes a pair of them.")
    if not callable(function):
        raise TypeError(f"{wanted}, not {type(function).__name__}.")
    try:
        inspect.signature(function).bind(0, 0)
    except ValueError:  # A compiled function may have no signature.
        pass
    except TypeError:
        raise TypeError(
            f"{wanted}. If yours gives a whole matrix, pass its result as the data, with "
            'metric="precomputed".'
        ) from None


def _check_statistic(statistic: Statistic) -> None:
    if not capabilities(statistic).metric:
        raise OptionError(
            "The statistic {name} works on the columns' values, and cannot use a metric; leave "
            "the metric out, or use {the_default}, or one of energy, mmd, kl, dcov, hsic, mi, ksg.",
            name=repr(statistic),
        )
    if SIGNS[side := getattr(statistic, "alternative", None)]:
        raise OptionError(
            "{alternative}{side!r} cannot be used with a metric, because distances have no "
            "direction; leave one of them out.",
            side=side,
        )


def _check_columns(variable: Variable, metric: str, names: list[str]) -> None:
    """Most likely the metric was meant for the other variable, and would see nothing in this."""
    if len(variable.names) > 1 or variable.categorical[0]:
        return
    is_measured = metric in metrics.OF_PRESENCE and len(np.unique(variable.values)) > 2
    if is_measured or metric in metrics.OF_PROFILES:
        fault = f"The metric {metric!r} compares rows of several columns, but {names[0]} has one"
        if len(names) > 1:
            raise ValueError(f"{fault}; leave the metric out.")
        raise OptionError("{fault}; for one variable alone, pass {one_metric}.", fault=fault)
