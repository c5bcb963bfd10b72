"""Change points and lags."""
