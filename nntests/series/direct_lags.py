"""Tells the lags at which a source acts from those that only resemble them.

A source that remembers its past is informative at every lag near the true one. So lags are taken
one at a time, the strongest first, and each p-value is that of a lag beside the others taken.
"""

from collections.abc import Iterable

import numpy as np

from ..parallel.threads import run_tasks
from .evidence import LagEvidence
from .links import Link, for_lag_zero
from .timeline import LaggedColumn

# A p-value above this leads to no finding, so it does not need the thorough regression.
_PROMISING = 0.02
_MOST_LAGS = 8
# Threads gain nothing while Python's own work outweighs NumPy's.
THREADED_ROWS = 3000


def scan_pvalues(forward: Link, backward: Link, alpha: float) -> np.ndarray:
    """From the farthest lag of `backward` to that of `forward`."""
    level, links = alpha / (2 * forward.farthest + 1), (backward, forward)
    chosen = [_direct_lags(link, level) for link in links]
    known = backward.terms(*chosen[0]) + forward.terms(*chosen[1])
    at_once = _pvalue(for_lag_zero(forward, backward), 0, tuple(sorted(known)))
    sides = []
    for link, lags in zip(links, chosen, strict=True):
        pvalues = _beside(link, lags, range(1, link.farthest + 1))
        if at_once <= level:
            # A link within one step makes earlier lags look informative. Holding the source's
            # present fixed cures that, but can do the same harm itself, so a lag must pass both.
            promising = [lag for lag, pvalue in pvalues.items() if pvalue <= _PROMISING]
            for lag, pvalue in _beside(link, [0, *lags], promising).items():
                pvalues[lag] = max(pvalues[lag], pvalue)
        sides.append(list(pvalues.values()))
    return np.array([*sides[0][::-1], at_once, *sides[1]])


def _direct_lags(link: Link, level: float) -> list[int]:
    """Add the strongest lag while it is significant, and drop any that it makes needless."""
    chosen: list[int] = []
    untried = set(range(1, link.farthest + 1))
    while untried and len(chosen) < _MOST_LAGS:
        known = link.terms(*chosen)
        quick = _quick(link, sorted(untried), known)
        if link.farthest in quick and quick[link.farthest].pvalue <= level:
            # The last lag must not take the credit for one beyond it.
            beyond = link.farthest + 1
            if beyond not in chosen:
                quick |= _quick(link, [beyond], known)
        ranked = sorted(quick, key=lambda lag: -quick[lag].statistic)
        passing = (k for k in ranked if quick[k].pvalue <= level >= _pvalue(link, k, known))
        if (best := next(passing, None)) is None:
            break
        untried.discard(best)
        earlier = _beside(link, [*chosen, best], chosen)
        chosen.append(best)
        while earlier and max(earlier.values()) > level:
            chosen.remove(max(earlier, key=earlier.__getitem__))
            earlier = _beside(link, chosen, chosen[:-1])
    return chosen


def _quick(link: Link, lags: list[int], known: tuple[LaggedColumn, ...]) -> dict[int, LagEvidence]:
    threaded = len(link.history.timeline) >= THREADED_ROWS
    found = run_tasks(lambda lag: link.evidence(lag, known, False), lags, "tests", threaded)
    return dict(zip(lags, found, strict=True))


def _beside(link: Link, chosen: list[int], lags: Iterable[int]) -> dict[int, float]:
    """Each lag's p-value, given the chosen lags other than itself."""
    return {lag: _pvalue(link, lag, link.terms(*set(chosen) - {lag})) for lag in lags}


def _pvalue(link: Link, lag: int, known: tuple[LaggedColumn, ...]) -> float:
    quick = link.evidence(lag, known, False).pvalue
    return quick if quick > _PROMISING else max(quick, link.evidence(lag, known, True).pvalue)
