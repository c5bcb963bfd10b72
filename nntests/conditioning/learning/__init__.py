"""The regression of one column on the confounders."""
