"""The default statistic. `families` lists what it is made of."""
