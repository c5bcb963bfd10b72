"""One interface to SciPy's families of univariate distributions, classic or new."""

import itertools
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import elementwise

from ...inputs.checks import check_name
from ...inputs.errors import OptionError
from .kinds import is_discrete

# These classes have their own names for a location and a scale.
_CLASSIC = {"Normal": stats.norm, "Uniform": stats.uniform, "Logistic": stats.logistic}
_ALIASES = {"mu": "loc", "sigma": "scale"}
_REFUSED = {
    "vonmises": "it is circular; centre the angles on zero, and pass scipy.stats.vonmises_line",
    "poisson_binom": "its parameter is a vector; call it with that vector",
}
# SciPy evaluates these by numerical integration, one value at a time.
_SLOW = {"genhyperbolic", "geninvgauss", "levy_stable", "studentized_range", "vonmises_line"}
_TRIAL_SHAPES = (-3.0, -1.0, -0.3, -0.05, 0.1, 0.3, 0.6, 1.0, 1.5, 2.0, 4.0, 10.0, 40.0)


class Family:
    """A family in standard form, and the parameters that are `known`.

    The methods take `shapes` as (sample, shape), and other arrays as (sample, value).
    """

    def __init__(self, distribution: Any, known: Mapping[str, float]) -> None:
        if isinstance(distribution, type) and distribution.__name__ in _CLASSIC:
            distribution = _CLASSIC[distribution.__name__]
            known = {_ALIASES.get(name, name): value for name, value in known.items()}
        self._source, self._classic = distribution, not isinstance(distribution, type)
        self.discrete = is_discrete(distribution)
        self.is_normal = type(distribution) is type(stats.norm)
        if self._classic:
            self.name = distribution.name
            self.shape_names = (distribution.shapes or "").replace(",", " ").split()
        else:
            self.name = distribution.__name__
            # The newer classes have no public list of their parameters.
            forms = distribution._parameterizations
            self.shape_names = list(forms[0].parameters) if forms else []
        if self.name in _REFUSED:
            raise ValueError(f"distribution {self.name} cannot be fitted: {_REFUSED[self.name]}.")
        integrated = getattr(type(distribution), "_cdf", None) is stats.rv_continuous._cdf
        self.slow = integrated or self.name in _SLOW
        self.names = [*self.shape_names, "loc"]
        if not self.discrete:
            self.names.append("scale")
        for name, value in known.items():
            check_name(f"parameter of {self.name} called", name, self.names)
            least, kind = (0, "positive") if name == "scale" else (-np.inf, "finite")
            if not (isinstance(value, Real) and least < float(value) < np.inf):
                raise OptionError(
                    "{known_params}[{name!r}] must be a {kind} number, not {value!r}.",
                    name=name,
                    kind=kind,
                    value=value,
                )
        self.known = ({"loc": 0.0, "scale": 1.0} if self.discrete else {}) | dict(known)
        self.free = [name for name in self.names if name not in self.known]
        is_fixed = self._classic and not (self.shape_names or self.discrete)
        self._ends = distribution.support() if is_fixed else None

    def _call(self, classic: str, new: str, shapes: np.ndarray, *values: np.ndarray) -> Any:
        columns = shapes.T[..., None]
        if self._classic:
            return getattr(self._source, classic)(*values, *columns)
        member = self._source(**dict(zip(self.shape_names, columns, strict=True)))
        return getattr(member, new)(*values)

    def _is_inside(self, values: np.ndarray, ends: tuple[float, float] | None) -> bool:
        """Whether the formula alone will do. SciPy's checks around it take several times longer."""
        return bool(self._ends and ends and ends[0] < values.min() and values.max() < ends[1])

    def cdf(self, shapes: np.ndarray, values: np.ndarray) -> np.ndarray:
        if self._is_inside(values, self._ends):
            return np.reshape(self._source._cdf(values.ravel()), values.shape)
        return self._call("cdf", "cdf", shapes, np.floor(values) if self.discrete else values)

    def ppf(self, shapes: np.ndarray, levels: np.ndarray) -> np.ndarray:
        if not self._classic or type(self._source)._ppf is not stats.rv_continuous._ppf:
            if self._is_inside(levels, (0, 1)):
                return np.reshape(self._source._ppf(levels.ravel()), levels.shape)
            return self._call("ppf", "icdf", shapes, levels)

        # SciPy's fallback solves for one value at a time.
        def excess(values: np.ndarray, levels: np.ndarray, *columns: np.ndarray) -> np.ndarray:
            return self._source.cdf(np.sinh(values), *columns) - levels

        args = (levels, *shapes.T[..., None])
        bracket = elementwise.bracket_root(excess, -1.0, 1.0, args=args, maxiter=10).bracket
        return np.sinh(elementwise.find_root(excess, bracket, args=args).x)

    def support(self, shapes: np.ndarray) -> np.ndarray:
        """(sample, end). It is NaN where the shapes are not allowed."""
        ends = self._ends or self._call("support", "support", shapes)
        return np.hstack([np.broadcast_to(end, (len(shapes), 1)) for end in ends]).astype(float)

    def draw(
        self, shape: np.ndarray, size: tuple[int, int], rng: np.random.Generator
    ) -> np.ndarray:
        if not self._classic:
            member = self._source(**dict(zip(self.shape_names, shape, strict=True)))
            return np.asarray(member.sample(size, rng=rng), dtype=float)
        if self.discrete:  # NumPy's samplers want whole numbers as integers.
            whole = [int(value) if value % 1 == 0 else value for value in shape]
            return self._source.rvs(*whole, size=size, random_state=rng).astype(float)
        if type(self._source)._rvs is stats.rv_continuous._rvs:
            return self.ppf(shape[None], rng.random(size))
        return self._source.rvs(*shape, size=size, random_state=rng)

    def trial_shapes(self, x: np.ndarray) -> np.ndarray:
        """Allowed shapes from which to start a fit to the sorted sample `x`."""
        values = set(_TRIAL_SHAPES)
        if "scale" in self.known and "loc" in self.known:
            # Then only the shapes can carry the size of the data.
            z = (x - self.known["loc"]) / self.known["scale"]
            mean = abs(z.mean()) + 0.1 / len(z)
            sizes = [self.known[name] for name in self.shape_names if self.known.get(name)]
            values |= {mean, 1 / (1 + mean), 0.9 * z[0], 1.1 * z[-1]}
            values |= {share for size in sizes for share in (mean / size, size / (size + mean))}
        options = [
            [self.known[name]] if name in self.known else sorted(values - {0})
            for name in self.shape_names
        ]
        shapes = np.array(list(itertools.islice(itertools.product(*options), 10**6)), dtype=float)
        shapes = shapes[~np.isnan(self.support(shapes)).any(axis=1)]
        if not len(shapes):
            raise OptionError(
                "No {name} distribution was found that has those {known_params}; check them "
                "against SciPy's limits on {shapes}.",
                name=self.name,
                shapes=", ".join(self.shape_names),
            )
        self._refuse_whole_numbers(shapes)
        return shapes

    def _refuse_whole_numbers(self, shapes: np.ndarray) -> None:
        whole = []
        for position, name in enumerate(self.shape_names):
            between = shapes + 0.01 * (np.arange(shapes.shape[1]) == position)
            with warnings.catch_warnings(record=True) as complaints:  # As for Erlang's shape.
                warnings.simplefilter("always")
                refused = np.isnan(self.support(between)).any(axis=1).all()
            if name in self.free and (refused or complaints):
                whole.append(name)
        if whole:
            raise OptionError(
                "{name} takes whole numbers for {whole}, which cannot be fitted; give {them} in "
                "{known_params}.",
                name=self.name,
                whole=" and ".join(whole),
                them="them" if whole[1:] else "it",
            )
