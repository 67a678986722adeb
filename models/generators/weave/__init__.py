"""Weave."""
