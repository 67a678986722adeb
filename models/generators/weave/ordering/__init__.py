"""Ordering: which event takes each timestamp."""
