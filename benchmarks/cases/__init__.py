"""The benchmarks of `run.py`."""
