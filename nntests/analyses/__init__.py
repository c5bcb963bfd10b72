"""Many tests put to one question."""
