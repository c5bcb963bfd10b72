"""The power of the default tests, beside that of their rivals."""
