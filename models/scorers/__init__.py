"""Downstream models, and the study of whether synthetic data helps them."""
