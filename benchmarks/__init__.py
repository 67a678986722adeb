"""Timings and quality measurements. Run each from the repository root: python -m benchmarks.NAME"""
