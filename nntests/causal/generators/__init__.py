"""Simulated cause-effect pairs. A family takes a size and a generator. The cause comes first."""

from collections.abc import Callable

from numpy.random import Generator

from . import held_out, noise_models, published, records
from .parts import Pair

Family = Callable[[int, Generator], Pair]


def _named(*families: Family) -> dict[str, Family]:
    return {family.__name__.replace("_", "-"): family for family in families}


FITTED = _named(
    noise_models.linear, noise_models.additive, noise_models.location_scale,
    noise_models.multiplicative, noise_models.post_nonlinear, noise_models.general,
    noise_models.confounded, noise_models.measured, noise_models.skewed,
    noise_models.nearly_normal, noise_models.low_noise, noise_models.polynomial,
    noise_models.network, noise_models.textbook,
    published.sim, published.sim_c, published.sim_ln, published.sim_g, published.an,
    published.an_s, published.ls, published.ls_s, published.mn_u,
    records.discrete_cause, records.discrete_effect, records.both_discrete, records.limited_cause,
    records.limited_effect, records.rescaled_cause, records.rescaled_effect, records.power_law,
    records.designed, records.several_causes, records.groups, records.sharp_discrete_cause,
    records.sharp_discrete_effect,
)  # fmt: skip
HELD_OUT = _named(
    held_out.kinetics, held_out.waiting, held_out.marks, held_out.broken_line,
    held_out.heavy_tails, held_out.chain, held_out.bottleneck, held_out.selected,
)  # fmt: skip
FAMILIES = FITTED | HELD_OUT
