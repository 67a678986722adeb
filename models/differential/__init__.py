"""Differential privacy: noisy measurements of a log. docs/differential-privacy.md has the proofs."""
