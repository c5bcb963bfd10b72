"""Power studies: many tests on many simulated data sets."""
