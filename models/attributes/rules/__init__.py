"""Rules between columns: how they are found in a log, measured, and kept in a network."""
