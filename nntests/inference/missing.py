"""`nan_policy="propagate"`, as in `scipy.stats`: missing values give a NaN result."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ..inputs.variables import MissingValuesError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def propagates(
    undefined: Callable[[], Result],
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @functools.wraps(function)
        def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            try:
                return function(*args, **kwargs)
            except MissingValuesError:
                if kwargs.get("nan_policy") == "propagate":
                    return undefined()
                raise

        return call

    return decorate
