"""Holds confounders fixed: exactly where they are discrete, and otherwise by regression."""
