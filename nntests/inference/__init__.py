"""The public tests and estimates."""
