"""Learn from a timestamped edge log and make a synthetic one that behaves like it."""
