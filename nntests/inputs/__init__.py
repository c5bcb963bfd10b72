"""The one door for data: labels, missing values, categories, scaling and ties."""
