"""Causal strength and direction."""
