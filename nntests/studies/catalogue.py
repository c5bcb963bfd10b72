"""The built-in scenarios.

Each default effect gives the best baseline a power of about 0.7 at level 0.05.
"""

from ..statistics.contract import Kind
from .independence_scenarios import INDEPENDENCE
from .scenario import Scenario
from .two_sample_scenarios import TWO_SAMPLE


def scenarios(kind: Kind | None = None) -> dict[str, Scenario]:
    """The built-in scenarios by name: all of them, or those of one kind."""
    choices = {"two-sample": TWO_SAMPLE, "independence": INDEPENDENCE}
    if kind is None:
        return TWO_SAMPLE | INDEPENDENCE
    if kind not in choices:
        raise ValueError(f'kind must be "two-sample" or "independence", not {kind!r}.')
    return dict(choices[kind])
