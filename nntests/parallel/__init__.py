"""Threads within one call, and joblib's workers for many calls."""
