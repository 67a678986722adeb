"""Sampling, as a list of steps that each chunk of a network's base goes through."""
