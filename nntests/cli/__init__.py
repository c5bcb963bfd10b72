"""The `nntests` command."""
