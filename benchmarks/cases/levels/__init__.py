"""The level and the power of the tests on rows that are not time series."""
