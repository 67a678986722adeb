"""How close a network is to a log, and how much of it is copied."""
