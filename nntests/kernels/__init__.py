"""Numba loops over plain arrays, each file named for what it computes."""
