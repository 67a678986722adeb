"""Wiring: which two nodes each tie joins."""
