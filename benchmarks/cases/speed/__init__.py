"""Time and memory. Run these with nothing else on the machine."""
