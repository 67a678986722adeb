"""The user's own SQL queries: `sandbox` runs them, `tables` gives them a log, and `judging` compares."""
