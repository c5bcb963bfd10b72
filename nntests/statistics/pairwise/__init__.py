"""Bandwidths, low-rank factors and tiling, for the statistics that compare all pairs of rows."""
