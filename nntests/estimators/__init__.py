"""Estimates of entropy, divergence, information and causal strength."""
