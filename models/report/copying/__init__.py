"""How much of a log a network gives away."""
