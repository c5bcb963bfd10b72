"""The order of samples' rows: in their one table if they were cut from one, or else apart."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

from ..inputs.time import Clock
from ..inputs.variables import Variable
from ..statistics.data import category, sample_labels
from ..temporal.order import Order, Ordering, order_of_pair, order_of_samples


def order_in_samples(pooled: Variable, sizes: tuple[int, ...]) -> Order:
    """Samples from one table differ if its rows depend on their labels, which makes them a pair.

    The test is then exact whenever the labels are in random order, as in a randomised experiment.
    """
    labels, edges = sample_labels(sizes), itertools.accumulate(sizes, initial=0)
    parts = itertools.starmap(np.arange, itertools.pairwise(edges))
    apart = order_of_samples([Ordering(pooled.rows(rows)) for rows in parts])
    if apart is Order.RANDOM or (table := table_order(labels, pooled.own_clock())) is None:
        return apart
    values = pooled.rows(table)
    turns = Ordering(replace(category(labels[table]), clock=values.clock))
    # Labels are often random by design, so faint signs of order in them do not count.
    return order_of_pair(turns, Ordering(values)) if turns.is_plainly_ordered else Order.RANDOM


def table_order(labels: np.ndarray, clock: Clock) -> np.ndarray | None:
    """The stacked rows in the order of the table that the samples were cut from.

    It is None unless the samples take turns in it, as their row labels or their dates show.
    """
    if clock.places is not None and pd.Index(clock.places).is_unique:
        order = np.argsort(clock.places)
        order = order[clock.rows(order).order]
    elif clock.local is not None:
        # Which sample has a time first says nothing, so ties are broken at random.
        order = np.lexsort((np.random.default_rng(0).random(len(labels)), clock.times))
        if np.array_equal(np.sort(clock.times[labels == 0]), np.sort(clock.times[labels == 1])):
            return None
    else:
        return None
    return order if np.count_nonzero(np.diff(labels[order])) > labels.max() else None
