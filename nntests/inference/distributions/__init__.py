"""Goodness of fit to a family of distributions, by the parametric bootstrap."""
