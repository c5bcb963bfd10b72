"""The default estimates: find the few summaries that carry the information, and measure those."""
