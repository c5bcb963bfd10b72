"""Tests that allow for confounders."""
