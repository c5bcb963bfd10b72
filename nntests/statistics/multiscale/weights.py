"""The components' weights, which `benchmarks/fitting/weights.py` derives.

A weight is a share of the test's level, in per cent. What is worth looking for depends on the
data's form, so there are six settings. They are told apart without the labels or the pairing, which
keeps the test exact. A component with a weight of zero is left out.
"""

import math

SETTINGS = [(kind, width) for kind in ("labels", "pair") for width in ("one", "few", "many")]
_FINEST = 256

# fmt: off
WEIGHTS: dict[str, tuple[float, ...]] = {
    #                                labels            pair
    #                                one   few  many   one   few  many
    "trend":                       (32.5, 11.6, 38.9, 18.1, 10.7, 35.9),
    "trend, one column":           ( 6.1,    0,    0,    0,    0,    0),
    "shape, degree 2":             (10.7,    0,  5.5,  7.6,  2.7,  4.7),
    "shape, degree 2, one column": ( 6.1,  3.1,  4.3,    0,    0,  1.8),
    "shape, degree 4":             ( 2.7,  3.2,  6.1,  8.8,  2.7,  1.7),
    "shape, degree 4, one column": ( 5.8,  2.5,    5,    0,    0,  1.2),
    "shape, degree 8":             (   0,    0,    0,  3.4,  2.1,    2),
    "shape, degree 8, one column": ( 5.6,  1.2,    0,    0,    0,    0),
    "curve, degree 2":             (   0,    0,    0, 10.5,  3.6,    2),
    "curve, degree 2, one column": (   0,    0,    0,    0,    0,    0),
    "curve, degree 4":             (   0,    0,    0,  5.6,  3.8,  4.2),
    "curve, degree 4, one column": (   0,    0,    0,    0,  3.2,  1.8),
    "curve, degree 8, one column": (   0,    0,    0,    0,  2.1,  2.6),
    "shared spread":               (   0,    0,    0,  2.6,    2,  3.8),
    "decorrelated trend":          (   0, 23.4,   19,    0, 24.3, 17.8),
    "covariance":                  (   0,    1,    1,    0,  2.6,  1.6),
    "cells":                       ( 3.8,  3.8,  3.8,  3.8,  3.8,  3.8),
    "spread":                      ( 4.1,  1.7,  4.2,  4.6,  4.7,  4.3),
    "period":                      ( 3.5,  1.7,    0,  2.4,  0.2,    1),
    "density":                     ( 3.6,  7.8,  1.2,    0,  4.1,  2.8),
    "ripples, 2 lobes":            ( 4.5,  4.8,    0,    0,  1.8,    0),
    "ripples, 4 lobes":            ( 6.9, 11.5,    0,  3.8,  4.1,    0),
    "ripples, 8 lobes":            ( 1.9,  2.7,    0,  0.8,  0.6,  1.6),
    "products":                    (   0,  2.1,  1.9,    0,  3.9,  4.9),
    "products and spread":         (   0,    0,    0,    0,  5.1,  1.2),
    "k=n/2":                       ( 2.9,  4.9,    1,  3.5,  1.2,  0.5),
    "k=n/4":                       (10.3,  5.5,  1.7,  3.9,  1.1,  0.7),
    "k=n/8":                       ( 4.2,  2.3,  2.2,  2.6,  1.3,  2.1),
    "k=n/16":                      ( 2.3,  2.8,  1.4,  2.1,  1.6,  0.6),
    "k=n/32":                      ( 1.5,  1.6,    1,  1.3,  1.9,  0.4),
    "k=n/64":                      ( 1.6,    2,  0.8,  1.5,  1.4,  0.6),
    "k=n/128":                     ( 2.2,  2.8,  1.9,    2,  1.9,  0.8),
    "k=n/256":                     ( 2.2,  5.8,  2.3,  1.8,    2,  0.9),
    "smaller k":                   ( 1.5,  1.6,  2.9,  1.5,  0.6,  1.4),
    "dense spots":                 (   0,    4,  2.8,    0,    0,    0),
    "one spot":                    ( 4.7,  2.6,    0,  1.9,  0.7,    0),
    "close pairs":                 (   0,    0,    0,  9.9,    5,    0),
    "shared ripples":              (   0,    0,    0,  3.1,    0,    0),
}
# fmt: on


def scale_of(k: int, size: int) -> str:
    """The row of the table for k neighbours among `size` rows."""
    parts = max(2, 2 ** round(math.log2(size / (k + 1))))
    return f"k=n/{parts}" if parts <= _FINEST else "smaller k"
