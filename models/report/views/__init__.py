"""Logs prepared for measuring: on one clock, with their nodes paired, indexed and binned."""
