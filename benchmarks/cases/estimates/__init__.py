"""Estimates of information, association and drift."""
