"""Draws arrangements, combines scales and makes the p-value."""
