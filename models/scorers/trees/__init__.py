"""Gradient-boosted trees on each event's recent past: anomaly detection and edge classification."""
