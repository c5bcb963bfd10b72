"""What the default statistic adds for strata, clusters, discrete confounders and one tail."""
