"""Ranks, distances, neighbours and smoothing, which know nothing of tests."""
