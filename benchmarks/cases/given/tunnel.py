"""Questions about the light tunnel (Gamella, Peters and Bühlmann, 2025), whose graph is known.

Its colours and polarisers were set at random. Each function names x, y and the confounders.
"""

from functools import cache, partial

import pandas as pd

from ..common import DATA

FILE = DATA / "light-tunnel" / "uniform_reference.csv.gz"
COLOURS = ["red", "green", "blue"]
SENSORS = [f"{band}_{place}" for place in (1, 2, 3) for band in ("ir", "vis")]


@cache
def table():
    return pd.read_csv(FILE)


def unlinked(rng):
    """The light passes the first four sensors before it reaches the polarisers."""
    return f"pol_{rng.integers(1, 3)}", rng.choice(SENSORS[:4]), COLOURS


def colour(rng):
    sensor, *others = rng.choice(SENSORS, 3, replace=False)
    return rng.choice(COLOURS), sensor, others


def polariser(rng):
    return f"pol_{rng.integers(1, 3)}", rng.choice(SENSORS[4:]), COLOURS


def draw(question, n, rng):
    rows = table().sample(n, random_state=rng, ignore_index=True)
    return tuple(rows[columns] for columns in question(rng))


QUESTIONS = {
    "null: a polariser and a sensor before it, given the colours": unlinked,
    "a polariser and a sensor behind it, given the colours": polariser,
    "a colour and a sensor, given two other sensors": colour,
}
CASES = {
    f"{name}, n = {n}": partial(draw, question, n)
    for name, question in QUESTIONS.items()
    for n in (100, 500)
}
