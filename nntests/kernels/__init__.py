"""Numba loops over plain arrays, and the threads that run them."""
