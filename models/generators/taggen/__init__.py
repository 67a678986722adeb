"""TagGen."""
