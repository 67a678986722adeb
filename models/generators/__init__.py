"""Generators: models that are fitted on a log and sample networks like it."""
