"""Statistics and estimators: what is computed, and by which algorithm."""
