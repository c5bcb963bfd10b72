"""Reads the data of every public function: labels, missing values, categories, scaling and ties."""
