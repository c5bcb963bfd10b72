"""A source of data sets for a power study."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..statistics.contract import Kind

Generator = Callable[..., tuple[Any, Any]]


@dataclass(frozen=True)
class Scenario:
    """A source of data sets (x, y) for a power study, with its default settings.

    Parameters
    ----------
    generate : callable
        `generate(n, rng)` returns x and y. If it also has a parameter named `dimension` or
        `effect`, a study can vary that.
    kind : {"two-sample", "independence"}, optional
        Which question is asked of x and y. It is needed to run a statistic that answers both, and
        to draw from the null without `generate_null`.
    name : str, default "custom"
        Its label in a `PowerTable`.
    n : int, default 100
        The number of rows.
    dimension : int, optional
        The number of columns, which is passed to `generate`.
    effect : float, optional
        The size of the effect, which is passed to `generate`.
    generate_null : callable, optional
        Like `generate`, but with the null true. By default x and y come from separate draws: y's
        distribution twice over, or both margins without their link.

    Examples
    --------
    >>> import nntests as nt
    >>> def wider(n, rng, effect):
    ...     return rng.normal(size=n), rng.normal(0, effect, n)
    >>> scenario = nt.Scenario(wider, "two-sample", effect=5.0)
    >>> nt.power("auto", scenario, runs=5, n_resamples=99, rng=0, n_jobs=1)["power"].tolist()
    [1.0]
    """

    generate: Generator
    kind: Kind | None = None
    name: str = "custom"
    n: int = 100
    dimension: int | None = None
    effect: float | None = None
    generate_null: Generator | None = None

    def __post_init__(self) -> None:
        if self.kind not in ("two-sample", "independence", None):
            raise ValueError(f'kind must be "two-sample" or "independence", not {self.kind!r}.')
        parameters = inspect.signature(self.generate).parameters
        for setting, value in self._settings().items():
            if setting not in parameters:
                raise ValueError(
                    f"{setting}={value} was given, but {self.name!r} has no {setting}."
                )
        if not isinstance(self.n, int | np.integer) or self.n < 2:
            raise ValueError(f"n must be an integer of at least 2, not {self.n!r}.")

    def _settings(self) -> dict[str, Any]:
        settings = {"dimension": self.dimension, "effect": self.effect}
        return {name: value for name, value in settings.items() if value is not None}

    def at(self, **settings: Any) -> Self:
        """Copy the scenario with other settings.

        Parameters
        ----------
        **settings
            Another `n`, `dimension` or `effect`. None keeps the old value.

        Returns
        -------
        Scenario
            The copy.

        Examples
        --------
        >>> import nntests as nt
        >>> nt.scenarios()["circle"].at(n=30, effect=None).n
        30
        """
        return replace(self, **{name: v for name, v in settings.items() if v is not None})

    def sample(self, rng: Any = None, *, null: bool = False) -> tuple[Any, Any]:
        """Draw one data set.

        Parameters
        ----------
        rng : int, SeedSequence or Generator, optional
            A seed or generator.
        null : bool, default False
            Whether to draw under the null, and not under the alternative.

        Returns
        -------
        tuple
            x and y.

        Examples
        --------
        >>> import nntests as nt
        >>> x, y = nt.scenarios()["circle"].at(n=30).sample(rng=0)
        >>> len(x), len(y)
        (30, 30)
        """
        rng = np.random.default_rng(rng)
        if not null:
            return self._draw(self.generate, rng)
        if self.generate_null:
            return self._draw(self.generate_null, rng)
        if self.kind is None:
            raise ValueError(f"{self.name!r} has no null: give its Scenario a kind.")
        first, second = self._draw(self.generate, rng), self._draw(self.generate, rng)
        if self.kind == "independence":
            return first[0], _unlabelled(second[1])
        return first[1][: len(first[0])], second[1]

    def _draw(self, generate: Generator, rng: np.random.Generator) -> tuple[Any, Any]:
        data = generate(self.n, rng=rng, **self._settings())
        if len(data) != 2:
            raise ValueError(f"{self.name!r} must return x and y, but gave {len(data)} things.")
        return data[0], data[1]


def _unlabelled(data: Any) -> Any:
    return data.to_numpy() if hasattr(data, "reset_index") else data
